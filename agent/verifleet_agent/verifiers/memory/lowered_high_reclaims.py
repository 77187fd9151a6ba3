from verifleet_agent.kit import PORTION, SLACK, Trial, charge_anonymous, charge_cache, verifier


@verifier(
    claim="Lowering memory.high evicts page cache in the write, and kills nobody even where the rest cannot "
    "be reclaimed",
    needs=["memory.hierarchy=v2"],
    control="lower a sibling's",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.high",
)
def verify(trial: Trial) -> None:
    leaf, sibling = trial.scratch.forbid_swap().tree("leaf", "sibling", enable="memory")
    trial.load(2 * PORTION)
    holder = charge_anonymous(trial, leaf, PORTION)
    charge_cache(trial, leaf, PORTION).stop()

    (sibling if trial.control else leaf).squeeze(PORTION // 2)

    trial.expect_range("usage", leaf.usage, "bytes", least=PORTION, most=PORTION + SLACK)
    trial.expect_equal("holder", holder.fate(), "survived")
