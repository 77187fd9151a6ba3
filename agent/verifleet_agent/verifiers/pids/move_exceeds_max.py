from verifleet_agent.kit import Trial, attempt, loads, verifier


@verifier(
    claim="Moving processes in is not limited by pids.max, so pids.current can exceed it",
    needs=["pids.hierarchy=v2"],
    control="try to get there by forking inside",
    source="Documentation/admin-guide/cgroup-v2.rst, PID",
)
def verify(trial: Trial) -> None:
    leaf = trial.scratch
    leaf.write("pids.max", trial.record("limit", 1, "tasks"))
    first = trial.spawn(leaf)

    answer = (
        attempt(first.call, loads.fork_sleeper) if trial.control else attempt(leaf.add, trial.spawn().pid)
    )

    trial.expect_equal("second_process", answer, "ok")
    trial.expect_equal("current", leaf.number("pids.current"), 2, "tasks")
