from verifleet_agent.kit import PORTION, Trial, listen, loads, verifier
from verifleet_agent.verifiers.swap._room import push_out, swapped, swapping_tree


@verifier(
    claim="memory.swap.high does not stop swapping, but a subtree that is over it is held back when it "
    "allocates, and counts and announces high events",
    needs=["memory.hierarchy=v2", "swap.bytes>=128MiB", "sysctl.vm.swappiness>0", "has.memory.swap.high"],
    control="set no threshold",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.swap.high",
)
def verify(trial: Trial) -> None:
    parent, child = swapping_tree(trial)
    worker = trial.spawn(child)
    parent.write("memory.swap.high", "max" if trial.control else PORTION // 16)
    (listener,) = listen("memory.swap.events", parent)
    push_out(trial, child)
    trial.expect_range("swapped", swapped(parent), "bytes", least=PORTION // 4)

    worker.start(loads.touch_small_pages, PORTION // 2)

    trial.expect_equal("held_back", worker.gets_held(), True)
    trial.expect_range("high_events", parent.number("memory.swap.events", "high"), least=1)
    trial.expect_notice("high_heard", listener)
