from verifleet_agent.kit import SLACK, Trial, verifier
from verifleet_agent.verifiers.memory._peaks import spike


@verifier(
    claim="On v1, writing to memory.max_usage_in_bytes resets it for every reader",
    needs=["memory.hierarchy=v1"],
    control="write to the parent's file instead",
    source="Documentation/admin-guide/cgroup-v1/memory.rst, Brief summary of control files; "
    "mem_cgroup_reset()",
)
def verify(trial: Trial) -> None:
    leaf = trial.scratch.enable("memory").child("leaf")
    load = spike(trial, leaf, "memory.usage_in_bytes")
    trial.expect_range("peak_before", leaf.number("memory.max_usage_in_bytes"), "bytes", least=load)

    (trial.scratch if trial.control else leaf).write("memory.max_usage_in_bytes", 0)

    trial.expect_range("peak_after", leaf.number("memory.max_usage_in_bytes"), "bytes", most=SLACK)
