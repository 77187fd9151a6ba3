from verifleet_agent.kit import PORTION, SLACK, Trial, charge_anonymous, verifier
from verifleet_agent.verifiers.swap._room import swapped, swapping_tree


@verifier(
    claim="Memory that a removed cgroup left behind is charged to its parent's memory.swap.current when it "
    "is swapped out",
    needs=["memory.hierarchy=v2", "swap.bytes>=128MiB", "sysctl.vm.swappiness>0", "has.memory.swap.current"],
    control="forbid swap in the parent",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.swap.current",
)
def verify(trial: Trial) -> None:
    parent, child = swapping_tree(trial)
    worker = charge_anonymous(trial, child, PORTION)
    trial.scratch.child("elsewhere").add(worker.pid)
    child.remove_fully("memory")

    (parent.forbid_swap() if trial.control else parent).squeeze(PORTION // 2)

    trial.expect_range("swapped", swapped(parent), "bytes", least=PORTION // 4, most=PORTION + SLACK)
