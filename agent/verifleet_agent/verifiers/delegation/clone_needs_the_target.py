from verifleet_agent.kit import Trial, attempt, loads, verifier
from verifleet_agent.verifiers.delegation._delegating import hand_over, user_in


@verifier(
    claim="clone3() into a cgroup takes write access to its cgroup.procs, even with access to the common "
    "ancestor",
    needs=["core.hierarchy=v2", "root"],
    control="delegate the target too",
    source="clone(2), CLONE_INTO_CGROUP",
)
def verify(trial: Trial) -> None:
    top, own, foreign = trial.scratch.tree("top", "top/own", "top/foreign")
    hand_over(top, own, *[foreign] * trial.control)
    user = user_in(trial, top)

    trial.expect_equal("into_own", attempt(user.call, loads.clone_into, own.path), "ok")
    trial.expect_equal("into_foreign", attempt(user.call, loads.clone_into, foreign.path), "EACCES")
