from verifleet_agent.kit import Trial, loads, verifier


@verifier(
    claim="On v1, tasks moves one thread, and cgroup.procs its whole process",
    needs=["pids.hierarchy=v1"],
    control="write the thread's id to cgroup.procs",
    source="Documentation/admin-guide/cgroup-v1/cgroups.rst, Attaching processes",
)
def verify(trial: Trial) -> None:
    home, target = trial.scratch.tree("home", "target")
    worker = trial.spawn(home)
    thread = worker.call(loads.start_thread)

    target.write("cgroup.procs" if trial.control else "tasks", thread)
    trial.expect_equal("moved_alone", target.threads() == [thread], True)

    target.add(thread)
    trial.expect_equal("moved_together", len(target.threads()), 2, "threads")
    trial.expect_equal("processes", len(target.members()), 1, "processes")
