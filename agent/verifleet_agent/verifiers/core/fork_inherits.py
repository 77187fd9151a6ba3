from verifleet_agent.kit import Trial, loads, verifier


@verifier(
    claim="A child is born in its parent's cgroup, and does not follow when the parent moves later",
    needs=["core.hierarchy=v2"],
    control="move the parent before both forks",
    source="Documentation/admin-guide/cgroup-v2.rst, Organizing Processes and Threads",
)
def verify(trial: Trial) -> None:
    old, new = trial.scratch.child("old"), trial.scratch.child("new")
    parent = trial.spawn(new if trial.control else old)

    elder = parent.call(loads.fork_sleeper)
    new.add(parent.pid)
    younger = parent.call(loads.fork_sleeper)

    trial.expect_equal("forked_before_move", trial.scratch.locate(elder), "old")
    trial.expect_equal("forked_after_move", trial.scratch.locate(younger), "new")
