from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.memory._charges import stay_on_move


@verifier(
    claim="On v1, by default, memory stays charged to the cgroup where it was touched when its process "
    "moves away",
    needs=["memory.hierarchy=v1"],
    control="move the process before it touches the memory",
    source="Documentation/admin-guide/cgroup-v1/memory.rst, Task migration",
)
def verify(trial: Trial) -> None:
    stay_on_move(trial, "memory.usage_in_bytes")
