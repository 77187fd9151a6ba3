from verifleet_agent.kit import Trial, attempt, loads, verifier
from verifleet_agent.verifiers.delegation._delegating import insider_of


@verifier(
    claim="Under nsdelegate, a move or a clone that leaves or enters the writer's cgroup namespace gives "
    "ENOENT",
    needs=["core.hierarchy=v2", "cgroup.options=nsdelegate"],
    control="do not make the namespace",
    source="Documentation/admin-guide/cgroup-v2.rst, Delegation Containment",
)
def verify(trial: Trial) -> None:
    top, inside, outside = trial.scratch.tree("top", "top/inside", "outside")
    insider, stranger = insider_of(trial, top, confined=not trial.control), trial.spawn(outside)

    trial.expect_equal("within", attempt(insider.call, inside.add, 0), "ok")
    trial.expect_equal("pull", attempt(insider.call, inside.add, stranger.pid), "ENOENT")
    trial.expect_equal("clone", attempt(insider.call, loads.clone_into, outside.path), "ENOENT")
    trial.expect_equal("push", attempt(insider.call, outside.add, 0), "ENOENT")
