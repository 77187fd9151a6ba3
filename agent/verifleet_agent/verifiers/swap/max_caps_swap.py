from verifleet_agent.kit import LIGHT_LOAD, Trial, loads, verifier
from verifleet_agent.verifiers.swap._room import push_out, require_room, swapping_leaf


@verifier(
    claim="A process that outgrows memory.max and memory.swap.max together is killed, and "
    "memory.swap.events counts the refusals",
    needs=[
        "memory.hierarchy=v2",
        "swap.bytes>=128MiB",
        "has.memory.swap.events",
        "sysctl.vm.swappiness>0",
        "sysctl.vm.panic_on_oom!=2",
    ],
    control="allow enough swap for the whole load",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.swap.max and memory.swap.events",
)
def verify(trial: Trial) -> None:
    load = trial.load(LIGHT_LOAD)
    leaf = swapping_leaf(trial, load).limit_resident(trial.record("limit", load // 2, "bytes"))
    leaf.write(
        "memory.swap.max", trial.record("swap_limit", 2 * load if trial.control else load // 8, "bytes")
    )

    fate = push_out(trial, leaf, load // 4).fate(loads.touch, load * 3 // 4)
    if not leaf.number("memory.swap.events", "max"):
        require_room(leaf, load)

    trial.expect_equal("worker", fate, "killed")
    trial.expect_range("swap_max_events", leaf.number("memory.swap.events", "max"), least=1)
