from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.memory._protection import limit_by_parent


@verifier(
    claim="memory.low protects no more than the parent's does",
    needs=["memory.hierarchy=v2", "has.memory.low"],
    control="protect the parent wholly, and its rival not at all",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.low",
)
def verify(trial: Trial) -> None:
    limit_by_parent(trial, "memory.low")
