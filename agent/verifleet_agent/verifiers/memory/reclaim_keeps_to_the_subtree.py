from verifleet_agent.kit import DRIFT, PORTION, Trial, attempt, charge_cache, verifier


@verifier(
    claim="memory.reclaim takes about what was asked for from a cgroup's descendants, nothing from beside "
    "it, and raises no event",
    needs=["memory.hierarchy=v2", "has.memory.reclaim"],
    control="ask the sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.reclaim",
)
def verify(trial: Trial) -> None:
    parent, leaf, sibling = trial.scratch.forbid_swap().tree(
        "parent", "parent/leaf", "sibling", enable="memory"
    )
    trial.load(3 * PORTION)
    charge_cache(trial, leaf, 2 * PORTION)
    charge_cache(trial, sibling, PORTION)
    before = leaf.usage, sibling.usage

    answer = attempt((sibling if trial.control else parent).write, "memory.reclaim", PORTION // 2)

    trial.expect_equal("request", answer, "ok")
    trial.expect_range(
        "leaf_lost", before[0] - leaf.usage, "bytes", least=PORTION // 2 - DRIFT, most=PORTION * 3 // 2
    )
    trial.expect_range("sibling_lost", before[1] - sibling.usage, "bytes", most=DRIFT)
    trial.expect_equal(
        "events", sum(parent.number("memory.events", key) for key in ("high", "max", "oom")), 0
    )
