from verifleet_agent.kit import Trial, attempt, loads, verifier


@verifier(
    claim="pids.max can be set below pids.current, even to 0: that kills nobody and stops forks until it is "
    "raised",
    needs=["pids.hierarchy=v2"],
    control="leave the limit alone",
    source="Documentation/admin-guide/cgroup-v2.rst, PID",
)
def verify(trial: Trial) -> None:
    worker = trial.spawn(trial.scratch)
    worker.call(loads.fork_sleeper)

    for limit, due in ((0, "EAGAIN"), (1, "EAGAIN"), (2, "EAGAIN"), (3, "ok")):
        trial.expect_equal(
            f"set_{limit}", attempt(trial.scratch.write, "pids.max", "max" if trial.control else limit), "ok"
        )
        trial.expect_equal(f"fork_at_{limit}", attempt(worker.call, loads.fork_sleeper), due)
    trial.expect_equal("members", len(trial.scratch.members()), 3, "processes")
