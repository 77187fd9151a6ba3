from verifleet_agent.kit import LIGHT_LOAD, Trial, loads, verifier


@verifier(
    claim="A parent's memory.max kills in an unlimited child; the OOM is the parent's event and the kill "
    "the child's",
    needs=["memory.hierarchy=v2", "has.memory.events.local", "sysctl.vm.panic_on_oom!=2"],
    control="put the limit on the child",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.events.local",
)
def verify(trial: Trial) -> None:
    parent = trial.scratch.enable("memory")
    child = parent.child("child")
    load = trial.load(LIGHT_LOAD)
    (child if trial.control else parent).limit_memory(load // 2)

    trial.expect_equal("worker", trial.spawn(child).fate(loads.touch, load), "killed")
    trial.expect_range("parent_ooms", parent.number("memory.events.local", "oom"), least=1)
    trial.expect_equal("child_ooms", child.number("memory.events.local", "oom"), 0)
    trial.expect_range("child_oom_kills", child.number("memory.events.local", "oom_kill"), least=1)
