from verifleet_agent.kit import Trial, attempt, loads, verifier
from verifleet_agent.verifiers.delegation._delegating import hand_over, user_in


@verifier(
    claim="Between two delegated subtrees a user can neither push, pull nor clone a process: each gives "
    "EACCES",
    needs=["core.hierarchy=v2", "root"],
    control="delegate their common ancestor too",
    source="Documentation/admin-guide/cgroup-v2.rst, Delegation Containment",
)
def verify(trial: Trial) -> None:
    left, home, right, away = trial.scratch.tree("left", "left/home", "right", "right/away")
    hand_over(left, home, right, away, *[trial.scratch] * trial.control)
    user, other = user_in(trial, home), user_in(trial, away)

    trial.expect_equal("pull", attempt(user.call, home.add, other.pid), "EACCES")
    trial.expect_equal("clone", attempt(user.call, loads.clone_into, away.path), "EACCES")
    trial.expect_equal("push", attempt(user.call, away.add, 0), "EACCES")
    trial.expect_equal("within", attempt(user.call, left.add, 0), "ok")
