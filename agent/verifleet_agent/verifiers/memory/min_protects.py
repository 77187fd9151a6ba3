from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.memory._protection import protect


@verifier(
    claim="Reclaim passes over a cgroup that is within its memory.min, and takes from an unprotected one",
    needs=["memory.hierarchy=v2", "has.memory.min"],
    control="protect the other one",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.min",
)
def verify(trial: Trial) -> None:
    protect(trial, "memory.min")
