from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.freezer._delay import expect_frozen_only_afterwards


@verifier(
    claim="frozen stays 0 in an empty parent while one of its children has not frozen, though another has",
    needs=["has.cgroup.freeze"],
    control="let the slow process finish first",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.freeze",
)
def verify(trial: Trial) -> None:
    quick, slow = trial.scratch.tree("quick", "slow")
    trial.spawn(quick)
    expect_frozen_only_afterwards(trial, trial.scratch, slow)
