from verifleet_agent.kit import SLACK, Trial, verifier
from verifleet_agent.verifiers.memory._peaks import spike


@verifier(
    claim="memory.peak keeps the highest usage after that memory has been freed",
    needs=["memory.hierarchy=v2", "has.memory.peak"],
    control="read memory.current in its place",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.peak",
)
def verify(trial: Trial) -> None:
    load = spike(trial, trial.scratch, "memory.current")

    peak = trial.scratch.number("memory.current" if trial.control else "memory.peak")
    trial.expect_range("peak", peak, "bytes", least=load, most=load + SLACK)
