from verifleet_agent.kit import PAGE, PORTION, Trial, answer_to, verifier
from verifleet_agent.verifiers.swap._room import push_out, swapped, swapping_tree


@verifier(
    claim="A parent's memory.swap.max is used up by its child, and not passed; lowering it afterwards is "
    "allowed and kills nobody",
    needs=["memory.hierarchy=v2", "swap.bytes>=128MiB", "sysctl.vm.swappiness>0", "has.memory.swap.max"],
    control="set no limit",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.swap.max",
)
def verify(trial: Trial) -> None:
    parent, child = swapping_tree(trial)
    limit = trial.record("swap_limit", PORTION // 4, "bytes")
    parent.write("memory.swap.max", "max" if trial.control else limit)

    worker = push_out(trial, child)

    trial.expect_range("swapped", swapped(parent), "bytes", least=limit - 4 * PAGE, most=limit)
    trial.expect_equal("lowered", answer_to(parent, "memory.swap.max", 0), "0")
    trial.expect_equal("worker", worker.fate(), "survived")
