from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.freezer._delay import expect_frozen_only_afterwards


@verifier(
    claim="frozen stays 0 while a member is still at work in the kernel, though the others have stopped",
    needs=["has.cgroup.freeze"],
    control="let that process finish first",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.freeze",
)
def verify(trial: Trial) -> None:
    trial.spawn(trial.scratch)
    expect_frozen_only_afterwards(trial, trial.scratch, trial.scratch)
