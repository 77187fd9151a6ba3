from verifleet_agent.kit import PORTION, Trial, listen, verifier
from verifleet_agent.verifiers.swap._room import push_out, swapping_tree


@verifier(
    claim="A refusal at memory.swap.max is a max and a fail event in memory.swap.events, also of ancestors, "
    "and poll() hears of it",
    needs=[
        "memory.hierarchy=v2",
        "swap.bytes>=128MiB",
        "sysctl.vm.swappiness>0",
        "has.memory.swap.events",
        "cgroup.options!=memory_localevents",
    ],
    control="set no limit",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.swap.events",
)
def verify(trial: Trial) -> None:
    parent, child = swapping_tree(trial)
    child.write("memory.swap.max", "max" if trial.control else PORTION // 4)
    listeners = listen("memory.swap.events", child, parent)

    push_out(trial, child)

    for name, cgroup, listener in zip(("child", "parent"), (child, parent), listeners):
        for key in ("max", "fail"):
            trial.expect_range(f"{name}_{key}", cgroup.number("memory.swap.events", key), least=1)
        trial.expect_notice(f"{name}_hears", listener)
    trial.expect_equal("high", child.number("memory.swap.events", "high"), 0)
