from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.freezer._delay import expect_frozen_only_afterwards


@verifier(
    claim="frozen stays 0 while a member is still at work in the kernel, even if the cgroup has an empty "
    "child",
    needs=["has.cgroup.freeze"],
    control="let that process finish first",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.freeze; cgroup_propagate_frozen()",
)
def verify(trial: Trial) -> None:
    trial.scratch.child("empty")
    expect_frozen_only_afterwards(trial, trial.scratch, trial.scratch)
