from verifleet_agent.kit import DRIFT, PORTION, Trial, charge_cache, verifier


@verifier(
    claim="Children that claim more memory.min than their parent has are together protected no further than "
    "the parent",
    needs=["memory.hierarchy=v2", "has.memory.min"],
    control="give the parent all that they claim",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.min",
)
def verify(trial: Trial) -> None:
    parent, *children = trial.scratch.forbid_swap().tree("parent", "parent/a", "parent/b", enable="memory")
    trial.load(2 * PORTION)
    parent.write("memory.min", "max" if trial.control else PORTION * 3 // 2)
    for child in children:
        child.write("memory.min", 2 * PORTION)
        charge_cache(trial, child, PORTION)
    before = [child.usage for child in children]

    trial.scratch.squeeze(trial.scratch.usage - PORTION // 2)

    trial.expect_range(
        "lost_together",
        sum(before) - sum(child.usage for child in children),
        "bytes",
        least=PORTION // 2 - DRIFT,
    )
