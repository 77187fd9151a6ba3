from verifleet_agent.kit import LIGHT_LOAD, Trial, loads, verifier


@verifier(
    claim="A process that outgrows memory.max and memory.swap.max together is killed, and "
    "memory.swap.events counts the refusals",
    needs=["memory.hierarchy=v2", "swap.bytes>=128MiB", "has.memory.swap.events"],
    control="allow enough swap for the whole load",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.swap.max and memory.swap.events",
)
def verify(trial: Trial) -> None:
    leaf, load = trial.scratch, trial.load(LIGHT_LOAD)
    leaf.write("memory.max", trial.record("limit", load // 2, "bytes"))
    leaf.write(
        "memory.swap.max", trial.record("swap_limit", 2 * load if trial.control else load // 8, "bytes")
    )

    trial.expect_equal("worker", trial.spawn(leaf).fate(loads.touch, load), "killed")
    trial.expect_range("swap_max_events", leaf.number("memory.swap.events", "max"), least=1)
