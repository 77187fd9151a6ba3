from verifleet_agent.kit import LOAD, Trial, loads, verifier


@verifier(
    claim="Without swap, a process that outgrows memory.max is OOM-killed, and memory.events counts it",
    needs=["memory.hierarchy=v2", "sysctl.vm.panic_on_oom!=2"],
    control="set the limit above the load",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.max",
)
def verify(trial: Trial) -> None:
    load = trial.load(LOAD)
    leaf = trial.scratch.limit_memory(
        trial.record("limit", 2 * load if trial.control else load // 2, "bytes")
    )
    worker = trial.spawn(leaf)
    trial.expect_equal("under_limit", worker.fate(loads.touch, load // 4), "survived")

    trial.expect_equal("over_limit", worker.fate(loads.touch, load * 3 // 4), "killed")
    trial.expect_range("max_events", leaf.number("memory.events", "max"), least=1)
    trial.expect_range("oom_kills", leaf.number("memory.events", "oom_kill"), least=1)
