from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.memory._peaks import survive_child


@verifier(
    claim="On v1, recreating a child cgroup does not reset memory.max_usage_in_bytes of its parent or "
    "grandparent",
    needs=["memory.hierarchy=v1"],
    control="recreate the parent too",
    source="Documentation/admin-guide/cgroup-v1/memory.rst, Hierarchy support",
)
def verify(trial: Trial) -> None:
    survive_child(trial, "memory.max_usage_in_bytes")
