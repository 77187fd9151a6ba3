from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.memory._ooms import run_out


@verifier(
    claim="When a group kill ends one process, oom_kill in memory.events is 1",
    needs=["memory.hierarchy=v2", "has.memory.oom.group", "sysctl.vm.panic_on_oom!=2"],
    control="add two idle processes",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.events; oom_kill_process()",
)
def verify(trial: Trial) -> None:
    leaf = trial.scratch
    leaf.write("memory.oom.group", 1)
    for _ in range(2 * trial.control):
        trial.spawn(leaf)

    run_out(trial, leaf, leaf)

    trial.expect_equal("oom_kills", leaf.number("memory.events", "oom_kill"), 1)
