from verifleet_agent.kit import Trial, attempt, loads, verifier


@verifier(
    claim="Threads count towards pids.max as processes do, and move with their process",
    needs=["pids.hierarchy=v2"],
    control="raise the limit",
    source="Documentation/admin-guide/cgroup-v2.rst, PID",
)
def verify(trial: Trial) -> None:
    leaf, other = trial.scratch.tree("leaf", "other", enable="pids")
    leaf.write("pids.max", 10 if trial.control else 3)
    worker = trial.spawn(leaf)

    answers = [attempt(worker.call, loads.start_thread) for _ in range(3)]

    trial.expect_equal("threads", " ".join(answers), "ok ok EAGAIN")
    other.add(worker.pid)
    trial.expect_equal("left_behind", leaf.number("pids.current"), 0, "tasks")
    trial.expect_equal("moved", other.number("pids.current"), 3, "tasks")
