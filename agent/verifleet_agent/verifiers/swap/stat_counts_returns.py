from functools import partial

from verifleet_agent.kit import PAGE, SLACK, Trial, verifier
from verifleet_agent.verifiers.swap._returns import SIZE, read_back, swap_out
from verifleet_agent.verifiers.swap._room import swapping_tree


@verifier(
    claim="Pages that a subtree reads back from swap are refaults in memory.stat, and swapcached until "
    "their process ends",
    needs=["memory.hierarchy=v2", "swap.bytes>=128MiB", "sysctl.vm.swappiness>0", "has.memory.swap.current"],
    control="leave them in swap",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.stat",
)
def verify(trial: Trial) -> None:
    parent, child = swapping_tree(trial)
    count = partial(parent.number, "memory.stat")
    count("swapcached")
    worker = swap_out(trial, child)

    if not trial.control:
        worker.call(read_back)

    cached, most = partial(count, "swapcached"), SIZE + SLACK
    trial.expect_soon("swapcached", cached, "bytes", least=SIZE // 2, most=most)
    trial.expect_soon(
        "refaults",
        partial(count, "workingset_refault_anon"),
        "pages",
        least=SIZE // PAGE // 4,
        most=most // PAGE,
    )
    worker.stop()
    trial.expect_soon("swapcached_after_exit", cached, "bytes", most=SIZE // 4)
