from verifleet_agent.kit import Blocked, Cgroup, Trial, attempt, verifier
from verifleet_agent.verifiers.memory._ooms import run_out


@verifier(
    claim="A group kill passes over a process whose oom_score_adj is -1000",
    needs=["memory.hierarchy=v2", "has.memory.oom.group", "sysctl.vm.panic_on_oom!=2", "root"],
    control="set it to -999",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.oom.group",
)
def verify(trial: Trial) -> None:
    trial.scratch.write("memory.oom.group", 1)
    protected, ordinary = trial.spawn(trial.scratch), trial.spawn(trial.scratch)
    if (
        attempt(Cgroup(f"/proc/{protected.pid}").write, "oom_score_adj", -999 if trial.control else -1000)
        != "ok"
    ):
        raise Blocked("this login may not lower oom_score_adj", "Give it CAP_SYS_RESOURCE")

    run_out(trial, trial.scratch, trial.scratch)

    trial.expect_equal("ordinary", ordinary.fate(), "killed")
    trial.expect_equal("protected", protected.fate(), "survived")
