from verifleet_agent.kit import DRIFT, PORTION, Trial, eventually, verifier
from verifleet_agent.verifiers.swap._room import push_out, swapped, swapping_tree


@verifier(
    claim="memory.swap.peak keeps a subtree's highest use of swap after that has been freed",
    needs=["memory.hierarchy=v2", "swap.bytes>=128MiB", "sysctl.vm.swappiness>0", "has.memory.swap.peak"],
    control="forbid swap",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.swap.peak",
)
def verify(trial: Trial) -> None:
    parent, child = swapping_tree(trial)
    worker = push_out(trial, child.forbid_swap() if trial.control else child)
    most = trial.record("swapped", swapped(parent), "bytes")
    worker.stop()
    trial.require(eventually(lambda: swapped(parent) < DRIFT), "the swap was not freed")

    trial.expect_range(
        "peak", parent.number("memory.swap.peak"), "bytes", least=max(most, PORTION // 4), most=most + DRIFT
    )
