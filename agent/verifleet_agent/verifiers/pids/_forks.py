"""What the verifiers of pids.max share. Its files are the same on both hierarchies."""

from verifleet_agent.kit import Trial, attempt, loads


def stop_at_limit(trial: Trial) -> None:
    """The control raises the limit."""
    leaf = trial.scratch
    leaf.write("pids.max", trial.record("limit", 20 if trial.control else 3, "tasks"))
    worker = trial.spawn(leaf)

    answers = [attempt(worker.call, loads.fork_sleeper) for _ in range(4)]

    trial.expect_equal("forks", " ".join(answers), "ok ok EAGAIN EAGAIN")
    trial.expect_equal("current", leaf.number("pids.current"), 3, "tasks")
    trial.expect_equal("max_events", leaf.number("pids.events", "max"), 2)


def bind_from_ancestor(trial: Trial) -> None:
    """The control puts the limit on one child."""
    top, _, left, right = trial.scratch.tree("top", "top/a", "top/a/left", "top/right", enable="pids")
    left.write("pids.max", 10)
    (left if trial.control else top).write("pids.max", 3)
    first, second = trial.spawn(left), trial.spawn(right)

    answers = [attempt(worker.call, loads.fork_sleeper) for worker in (first, second, first)]

    trial.expect_equal("forks", " ".join(answers), "ok EAGAIN EAGAIN")
    for name, cgroup, due in (("top", top, 3), ("left", left, 2), ("right", right, 1)):
        trial.expect_equal(name, cgroup.number("pids.current"), due, "tasks")
