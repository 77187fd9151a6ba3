from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.memory._bells import bell, rang
from verifleet_agent.verifiers.memory._ooms import run_out


@verifier(
    claim="On v1, an OOM is told to listeners on memory.oom_control in the cgroup that is at its limit and "
    "below it, and not beside it",
    needs=["memory.hierarchy=v1", "!config.PREEMPT_RT", "sysctl.vm.panic_on_oom!=2"],
    control="put the limit on the child",
    source="Documentation/admin-guide/cgroup-v1/memory.rst, OOM Control",
)
def verify(trial: Trial) -> None:
    trial.scratch.write("memory.oom_control", 0)  # a parent may have passed down "wait, and do not kill"
    cgroups = parent, leaf, _ = trial.scratch.tree("parent", "parent/leaf", "sibling", enable="memory")
    leaf.write("memory.swappiness", 0)
    bells = [bell(cgroup, "memory.oom_control", "") for cgroup in cgroups]

    run_out(trial, leaf if trial.control else parent, leaf)

    for name, eventfd, due in zip(("at_the_limit", "below", "beside"), bells, (True, True, False)):
        trial.expect_equal(name, rang(eventfd), due)
