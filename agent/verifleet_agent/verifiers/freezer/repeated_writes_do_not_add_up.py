from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.freezer._observe import freeze, frozen, runs, wakes


@verifier(
    claim="One write to cgroup.freeze thaws a subtree that was frozen twice, and one freezes it after two "
    "thaws",
    needs=["has.cgroup.freeze"],
    control="freeze the child the second time",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.freeze",
)
def verify(trial: Trial) -> None:
    parent, child = trial.scratch.tree("parent", "parent/child")
    worker = trial.spawn(child)
    freeze(trial, parent)
    (child if trial.control else parent).write("cgroup.freeze", 1)
    trial.expect_equal("after_two_freezes", frozen(child), 1)

    parent.write("cgroup.freeze", 0)
    trial.expect_soon("after_one_thaw", lambda: frozen(child), most=0)
    trial.expect_equal("runs", not frozen(child) and wakes(worker), True)

    parent.write("cgroup.freeze", 0)
    parent.write("cgroup.freeze", 1)
    trial.expect_equal("after_one_freeze", trial.soon(lambda: frozen(child), 20), True)
    trial.expect_equal("runs_then", runs(trial, worker), False)
