from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.freezer._delay import expect_frozen_only_afterwards


@verifier(
    claim="frozen stays 0 while a descendant has not frozen, even if the cgroup's own process has",
    needs=["has.cgroup.freeze"],
    control="let the slow process finish first",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.freeze; cgroup_update_frozen()",
)
def verify(trial: Trial) -> None:
    trial.spawn(trial.scratch)
    expect_frozen_only_afterwards(trial, trial.scratch, trial.scratch.child("slow"))
