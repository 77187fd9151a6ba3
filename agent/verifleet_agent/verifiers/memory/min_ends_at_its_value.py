from verifleet_agent.kit import DRIFT, PORTION, Trial, charge_cache, verifier


@verifier(
    claim="Under any pressure a cgroup keeps all that it has within memory.min, and loses what it has above",
    needs=["memory.hierarchy=v2", "has.memory.min"],
    control="use memory.low",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.min",
)
def verify(trial: Trial) -> None:
    within, above = trial.scratch.forbid_swap().tree("within", "above", enable="memory")
    trial.load(2 * PORTION)
    for cgroup in (within, above):
        charge_cache(trial, cgroup, PORTION)
    before = trial.record("usage_before", within.usage, "bytes")
    within.write("memory.low" if trial.control else "memory.min", before + DRIFT)
    above.write("memory.min", PORTION * 3 // 4)

    trial.scratch.squeeze(0)

    trial.expect_range("within", within.usage, "bytes", least=before - DRIFT)
    trial.expect_range("above", above.usage, "bytes", most=PORTION * 3 // 4 + DRIFT)
