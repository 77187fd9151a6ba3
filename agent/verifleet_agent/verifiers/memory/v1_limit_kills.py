from verifleet_agent.kit import LIGHT_LOAD, Trial, loads, verifier


@verifier(
    claim="On v1, without swap, a process that outgrows memory.limit_in_bytes is OOM-killed and counted",
    needs=["memory.hierarchy=v1", "sysctl.vm.panic_on_oom!=2"],
    control="set the limit above the load",
    source="Documentation/admin-guide/cgroup-v1/memory.rst, OOM Control",
)
def verify(trial: Trial) -> None:
    load = trial.load(LIGHT_LOAD)
    leaf = trial.scratch.limit_memory(
        trial.record("limit", 2 * load if trial.control else load // 2, "bytes")
    )
    leaf.write("memory.oom_control", 0)  # a parent may have passed down "wait, and do not kill"

    trial.expect_equal("over_limit", trial.spawn(leaf).fate(loads.touch, load), "killed")
    trial.expect_range("oom_kills", leaf.number("memory.oom_control", "oom_kill"), least=1)
