from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.memory._charges import stay_on_move


@verifier(
    claim="Memory stays charged to the cgroup where it was touched when its process moves away",
    needs=["memory.hierarchy=v2"],
    control="move the process before it touches the memory",
    source="Documentation/admin-guide/cgroup-v2.rst, Memory Ownership",
)
def verify(trial: Trial) -> None:
    stay_on_move(trial, "memory.current")
