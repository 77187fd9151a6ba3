from verifleet_agent.kit import Trial, eventually, loads, verifier


@verifier(
    claim="pids.peak keeps the highest number of tasks after they have ended",
    needs=["pids.hierarchy=v2", "has.pids.peak"],
    control="run the processes in a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, pids.peak",
)
def verify(trial: Trial) -> None:
    parent = trial.scratch.enable("pids")
    leaf = parent.child("leaf")
    used = parent.child("sibling") if trial.control else leaf
    worker = trial.spawn(used)
    for _ in range(2):
        worker.call(loads.fork_sleeper)
    trial.require(used.number("pids.current") == 3, "the processes were not counted")
    worker.stop()
    trial.require(eventually(lambda: used.number("pids.current") == 0), "the processes did not end")

    trial.expect_equal("peak", leaf.number("pids.peak"), 3, "tasks")
