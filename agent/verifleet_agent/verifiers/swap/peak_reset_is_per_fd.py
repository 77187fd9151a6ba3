import os

from verifleet_agent.kit import DRIFT, PORTION, Trial, eventually, verifier
from verifleet_agent.verifiers.swap._room import push_out, swapped, swapping_tree


@verifier(
    claim="Writing to memory.swap.peak resets it for that descriptor alone, and leaves memory.peak as it is",
    needs=[
        "memory.hierarchy=v2",
        "swap.bytes>=128MiB",
        "sysctl.vm.swappiness>0",
        "has.memory.swap.peak",
        "has.memory.peak.reset",
    ],
    control="reset memory.peak",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.swap.peak",
)
def verify(trial: Trial) -> None:
    _, child = swapping_tree(trial)
    of_swap, of_memory = (
        os.open(f"{child.path}/{name}", os.O_RDWR) for name in ("memory.swap.peak", "memory.peak")
    )
    push_out(trial, child).stop()
    trial.require(eventually(lambda: swapped(child) < DRIFT), "the swap was not freed")

    os.write(of_memory if trial.control else of_swap, b"reset\n")

    trial.expect_range("reset_descriptor", int(os.pread(of_swap, 64, 0)), "bytes", most=DRIFT)
    trial.expect_range("fresh_descriptor", child.number("memory.swap.peak"), "bytes", least=PORTION // 4)
    trial.expect_range("memory_peak", int(os.pread(of_memory, 64, 0)), "bytes", least=PORTION // 2)
