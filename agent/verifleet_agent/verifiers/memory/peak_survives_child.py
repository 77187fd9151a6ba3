from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.memory._peaks import survive_child


@verifier(
    claim="Recreating a child cgroup does not reset memory.peak of its parent or grandparent",
    needs=["memory.hierarchy=v2", "has.memory.peak"],
    control="recreate the parent too",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.peak",
)
def verify(trial: Trial) -> None:
    survive_child(trial, "memory.peak")
