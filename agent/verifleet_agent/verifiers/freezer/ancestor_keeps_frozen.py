from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.freezer._observe import freeze, frozen, runs


@verifier(
    claim="A cgroup below a frozen ancestor stays frozen whatever it writes to its own cgroup.freeze",
    needs=["has.cgroup.freeze"],
    control="thaw the ancestor",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.freeze",
)
def verify(trial: Trial) -> None:
    top, _, leaf = trial.scratch.tree("top", "top/middle", "top/middle/leaf")
    worker = trial.spawn(leaf)
    freeze(trial, top)
    trial.expect_equal("own_setting", leaf.number("cgroup.freeze"), 0)

    leaf.write("cgroup.freeze", 1)
    leaf.write("cgroup.freeze", 0)
    if trial.control:
        top.write("cgroup.freeze", 0)

    trial.expect_equal("runs", runs(trial, worker), False)
    trial.expect_equal("frozen", frozen(leaf), 1)
