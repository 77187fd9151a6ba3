from verifleet_agent.kit import Trial, verifier


@verifier(
    claim="Moving a process within a subtree does not raise the subtree's pids.peak",
    needs=["has.pids.peak"],
    control="bring in a second process instead",
    source="Documentation/admin-guide/cgroup-v2.rst, pids.peak; pids_can_attach()",
)
def verify(trial: Trial) -> None:
    parent, first, second = trial.scratch.tree("parent", "parent/first", "parent/second", enable="pids")
    worker = trial.spawn(first)
    trial.require(parent.number("pids.peak") == 1, "the first process was not counted once")

    second.add(trial.spawn().pid if trial.control else worker.pid)

    trial.expect_equal("peak_after_move", parent.number("pids.peak"), 1, "tasks")
