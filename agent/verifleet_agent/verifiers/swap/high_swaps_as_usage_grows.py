from verifleet_agent.kit import PAGE, PORTION, Trial, eventually, loads, verifier
from verifleet_agent.verifiers.swap._room import swapped, swapping_tree


@verifier(
    claim="A process that grows past an ancestor's memory.high has anonymous memory swapped out",
    needs=["memory.hierarchy=v2", "swap.bytes>=128MiB", "sysctl.vm.swappiness>0", "has.memory.swap.current"],
    control="forbid swap",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.high",
)
def verify(trial: Trial) -> None:
    parent, child = swapping_tree(trial)
    parent.write("memory.high", PORTION // 2)
    worker = trial.spawn(child.forbid_swap() if trial.control else child)

    worker.start(loads.touch_small_pages, PORTION)
    reclaimed = eventually(lambda: not worker.busy or parent.number("memory.events", "high") > 100)
    trial.require(reclaimed, "the load never reached the threshold")

    trial.expect_soon("swapped", lambda: swapped(parent), "bytes", least=64 * PAGE)
