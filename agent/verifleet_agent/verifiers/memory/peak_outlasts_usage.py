from verifleet_agent.kit import SLACK, Trial, verifier
from verifleet_agent.verifiers.memory._peaks import spike


@verifier(
    claim="memory.peak keeps the highest usage after that memory has been freed",
    needs=["memory.hierarchy=v2", "has.memory.peak"],
    control="put the load in a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.peak",
)
def verify(trial: Trial) -> None:
    parent = trial.scratch.enable("memory")
    leaf, sibling = parent.child("leaf"), parent.child("sibling")
    load = spike(trial, sibling if trial.control else leaf, "memory.current")

    trial.expect_range("peak", leaf.number("memory.peak"), "bytes", least=load, most=load + SLACK)
