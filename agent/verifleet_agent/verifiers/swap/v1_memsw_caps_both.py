from verifleet_agent.kit import LOAD, Trial, loads, verifier


@verifier(
    claim="On v1, memory.memsw.limit_in_bytes caps memory and swap together: a process swaps below it and "
    "is killed at it",
    needs=["memory.hierarchy=v1", "swap.bytes>=128MiB", "has.memory.memsw.limit_in_bytes"],
    control="set the combined limit above the load",
    source="Documentation/admin-guide/cgroup-v1/memory.rst, Swap Extension",
)
def verify(trial: Trial) -> None:
    leaf, load = trial.scratch, trial.load(LOAD)
    combined = trial.record("combined_limit", 2 * load if trial.control else load * 3 // 4, "bytes")
    leaf.write("memory.limit_in_bytes", trial.record("limit", load * 3 // 8, "bytes"))
    leaf.write("memory.memsw.limit_in_bytes", combined)
    leaf.write("memory.swappiness", 60)
    leaf.write("memory.oom_control", 0)
    worker = trial.spawn(leaf)

    trial.expect_equal("between_limits", worker.fate(loads.touch, load // 2), "survived")
    trial.expect_equal("over_both", worker.fate(loads.touch, load // 2), "killed")
    trial.expect_range("oom_kills", leaf.number("memory.oom_control", "oom_kill"), least=1)
