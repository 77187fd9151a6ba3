from verifleet_agent.kit import LOAD, SLACK, Trial, loads, verifier


@verifier(
    claim="With swap allowed, a process outgrows memory.max and lives, and the excess shows in "
    "memory.swap.current",
    needs=["memory.hierarchy=v2", "swap.bytes>=128MiB", "has.memory.swap.max"],
    control="set memory.swap.max to 0",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.max and memory.swap.max",
)
def verify(trial: Trial) -> None:
    leaf, load = trial.scratch, trial.load(LOAD)
    limit = trial.record("limit", load * 3 // 4, "bytes")
    leaf.write("memory.max", limit)
    leaf.write("memory.swap.max", 0 if trial.control else 2 * load)

    fate = trial.spawn(leaf).fate(loads.touch, load)
    trial.require(leaf.number("memory.events", "max") > 0, "the load never reached the limit")

    trial.expect_equal("worker", fate, "survived")
    trial.expect_range("usage", leaf.number("memory.current"), "bytes", most=limit)
    trial.expect_range("swapped", leaf.number("memory.swap.current"), "bytes", least=load - limit - SLACK)
