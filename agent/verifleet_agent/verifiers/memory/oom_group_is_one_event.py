from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.memory._ooms import run_out


@verifier(
    claim="oom_group_kill in memory.events counts a group kill once, however many die",
    needs=["memory.hierarchy=v2", "has.memory.oom.group", "sysctl.vm.panic_on_oom!=2"],
    control="leave memory.oom.group at 0",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.events",
)
def verify(trial: Trial) -> None:
    leaf = trial.scratch
    trial.expect_equal("at_first", leaf.number("memory.events", "oom_group_kill"), 0)
    leaf.write("memory.oom.group", 0 if trial.control else 1)
    trial.spawn(leaf)

    run_out(trial, leaf, leaf)

    trial.expect_equal("group_kills", leaf.number("memory.events", "oom_group_kill"), 1)
