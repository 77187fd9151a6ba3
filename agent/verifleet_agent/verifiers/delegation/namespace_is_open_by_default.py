from verifleet_agent.kit import Trial, attempt, verifier
from verifleet_agent.verifiers.delegation._delegating import insider_of


@verifier(
    claim="Without nsdelegate a cgroup namespace is no boundary: its root's files can be written, and its "
    "processes can leave",
    needs=["core.hierarchy=v2", "disposable", "root", "!container"],
    control="mount with nsdelegate",
    source="Documentation/admin-guide/cgroup-v2.rst, Mounting, and Migration and setns(2)",
)
def verify(trial: Trial) -> None:
    top, outside = trial.scratch.tree("top", "outside")
    trial.host.mount_option("nsdelegate", trial.control)
    insider = insider_of(trial, top)

    trial.expect_equal("own_limit", attempt(insider.call, top.write, "cgroup.max.depth", 1), "ok")
    trial.expect_equal("leave", attempt(insider.call, outside.add, 0), "ok")
