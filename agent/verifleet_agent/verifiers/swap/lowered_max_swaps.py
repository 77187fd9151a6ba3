from verifleet_agent.kit import PORTION, Trial, charge_anonymous, verifier
from verifleet_agent.verifiers.swap._room import require_room, swapped, swapping_tree


@verifier(
    claim="Lowering an ancestor's memory.max below what an idle process holds swaps the excess out, and "
    "kills nobody",
    needs=[
        "memory.hierarchy=v2",
        "swap.bytes>=128MiB",
        "has.memory.swap.current",
        "sysctl.vm.swappiness>0",
        "sysctl.vm.panic_on_oom!=2",
    ],
    control="forbid swap",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.max",
)
def verify(trial: Trial) -> None:
    parent, child = swapping_tree(trial)
    worker = charge_anonymous(trial, child.forbid_swap() if trial.control else child, PORTION)

    parent.limit_resident(PORTION // 2)

    if (fate := worker.fate()) == "killed":
        require_room(parent, PORTION)
    trial.expect_equal("process", fate, "survived")
    trial.expect_range("usage", parent.usage, "bytes", most=PORTION // 2)
    trial.expect_range("swapped", swapped(child), "bytes", least=PORTION // 4)
