from functools import partial

from verifleet_agent.kit import DRIFT, PORTION, SLACK, Trial, loads, verifier
from verifleet_agent.verifiers.swap._room import require_room


@verifier(
    claim="On v1, what a subtree has swapped out is in memory.stat and still in memory.memsw.usage_in_bytes, "
    "whose peak outlasts the process",
    needs=[
        "memory.hierarchy=v1",
        "swap.bytes>=128MiB",
        "has.memory.memsw.limit_in_bytes",
        "sysctl.vm.panic_on_oom!=2",
    ],
    control="set the limit above the load",
    source="Documentation/admin-guide/cgroup-v1/memory.rst, Swap Extension, and stat file",
)
def verify(trial: Trial) -> None:
    parent, leaf = trial.scratch.tree("parent", "parent/leaf", enable="memory")
    load, both = trial.load(2 * PORTION), partial(parent.number, "memory.memsw.usage_in_bytes")
    require_room(leaf, load)
    leaf.limit_resident(2 * load if trial.control else load * 3 // 4).write("memory.swappiness", 60)
    worker = trial.spawn(leaf)

    worker.call(loads.touch_small_pages, load)

    swapped = partial(parent.number, "memory.stat", "total_swap")
    trial.expect_soon("swapped", swapped, "bytes", least=load // 4 - DRIFT, most=load + SLACK)
    trial.expect_range("together", both(), "bytes", least=load, most=load + SLACK)
    worker.stop()
    trial.expect_soon("after_exit", both, "bytes", most=load // 2)
    peak = parent.number("memory.memsw.max_usage_in_bytes")
    trial.expect_range("peak", peak, "bytes", least=load, most=load + SLACK)
