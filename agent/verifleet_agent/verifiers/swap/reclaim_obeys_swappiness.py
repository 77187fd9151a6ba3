from verifleet_agent.kit import PORTION, Blocked, Trial, attempt, charge_anonymous, verifier
from verifleet_agent.verifiers.swap._room import swapped, swapping_tree


@verifier(
    claim="memory.reclaim swaps nothing with swappiness=0, swaps with swappiness=200, and refuses a higher "
    "value with EINVAL",
    needs=["memory.hierarchy=v2", "swap.bytes>=128MiB", "sysctl.vm.swappiness>0", "has.memory.reclaim"],
    control="leave the argument out",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.reclaim",
)
def verify(trial: Trial) -> None:
    _, child = swapping_tree(trial)
    if attempt(child.write, "memory.reclaim", "0 swappiness=60") == "EINVAL":
        raise Blocked("memory.reclaim takes no swappiness on this kernel", "Boot Linux 6.11 or later")
    charge_anonymous(trial, child, PORTION // 2)

    attempt(child.write, "memory.reclaim", PORTION // 4 if trial.control else f"{PORTION // 4} swappiness=0")
    trial.expect_equal("swapped_at_0", swapped(child), 0, "bytes")
    attempt(child.write, "memory.reclaim", f"{PORTION // 4} swappiness=200")
    trial.expect_range("swapped_at_200", swapped(child), "bytes", least=PORTION // 8)
    trial.expect_equal("at_201", attempt(child.write, "memory.reclaim", "4096 swappiness=201"), "EINVAL")
