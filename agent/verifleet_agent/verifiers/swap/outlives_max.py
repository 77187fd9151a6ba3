from verifleet_agent.kit import LOAD, SLACK, Trial, loads, verifier
from verifleet_agent.verifiers.swap._room import require_room, swapping_leaf


@verifier(
    claim="With swap allowed, a process outgrows memory.max and lives, and the excess shows in "
    "memory.swap.current",
    needs=[
        "memory.hierarchy=v2",
        "swap.bytes>=128MiB",
        "has.memory.swap.max",
        "sysctl.vm.swappiness>0",
        "sysctl.vm.panic_on_oom!=2",
    ],
    control="set memory.swap.max to 0",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.max and memory.swap.max",
)
def verify(trial: Trial) -> None:
    load = trial.load(LOAD)
    leaf = swapping_leaf(trial, load // 2)
    limit = trial.record("limit", load * 3 // 4, "bytes")
    leaf.limit_resident(limit)
    leaf.write("memory.swap.max", 0 if trial.control else 2 * load)

    fate = trial.spawn(leaf).fate(loads.touch, load)
    trial.require(leaf.number("memory.events", "max") > 0, "the load never reached the limit")
    if fate == "killed":
        require_room(leaf, load // 2)

    trial.expect_equal("worker", fate, "survived")
    trial.expect_range("usage", leaf.number("memory.current"), "bytes", most=limit)
    trial.expect_range("swapped", leaf.number("memory.swap.current"), "bytes", least=load - limit - SLACK)
