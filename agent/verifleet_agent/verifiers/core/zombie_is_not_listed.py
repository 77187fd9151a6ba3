from verifleet_agent.kit import Trial, attempt, loads, verifier


@verifier(
    claim="A zombie is not in cgroup.procs and cannot be moved, though /proc still names its cgroup",
    needs=["core.hierarchy=v2"],
    control="keep the process alive",
    source="Documentation/admin-guide/cgroup-v2.rst, Organizing Processes and Threads",
)
def verify(trial: Trial) -> None:
    home, target = trial.scratch.tree("home", "target")
    worker = trial.spawn(home)
    if not trial.control:
        worker.start(loads.leave)
        worker.await_end()

    trial.expect_soon("listed", lambda: len(home.members()), "processes", most=0)
    attempt(target.add, worker.pid)
    trial.expect_equal("proc_cgroup", trial.scratch.locate(worker.pid), "home")
    trial.expect_equal("target_populated", target.number("cgroup.events", "populated"), 0)
