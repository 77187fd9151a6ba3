from verifleet_agent.kit import Trial, eventually, loads, verifier


@verifier(
    claim="pids.peak keeps the highest number of tasks after they have ended",
    needs=["pids.hierarchy=v2", "has.pids.peak"],
    control="read pids.current in its place",
    source="Documentation/admin-guide/cgroup-v2.rst, pids.peak",
)
def verify(trial: Trial) -> None:
    leaf = trial.scratch
    worker = trial.spawn(leaf)
    for _ in range(2):
        worker.call(loads.fork_sleeper)
    trial.require(leaf.number("pids.current") == 3, "the processes were not counted")
    worker.stop()
    trial.require(eventually(lambda: leaf.number("pids.current") == 0), "the processes did not end")

    trial.expect_equal("peak", leaf.number("pids.current" if trial.control else "pids.peak"), 3, "tasks")
