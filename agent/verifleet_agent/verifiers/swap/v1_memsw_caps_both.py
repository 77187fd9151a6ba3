from verifleet_agent.kit import LOAD, Trial, loads, verifier
from verifleet_agent.verifiers.swap._room import require_room


@verifier(
    claim="On v1, memory.memsw.limit_in_bytes caps memory and swap together: a process swaps below it and "
    "is killed at it",
    needs=[
        "memory.hierarchy=v1",
        "swap.bytes>=128MiB",
        "has.memory.memsw.limit_in_bytes",
        "sysctl.vm.panic_on_oom!=2",
    ],
    control="set the combined limit above the load",
    source="Documentation/admin-guide/cgroup-v1/memory.rst, Swap Extension",
)
def verify(trial: Trial) -> None:
    leaf, load = trial.scratch, trial.load(LOAD)
    combined = trial.record("combined_limit", 2 * load if trial.control else load * 3 // 4, "bytes")
    require_room(leaf, load)
    leaf.limit_resident(trial.record("limit", load * 3 // 8, "bytes"))
    leaf.write("memory.memsw.limit_in_bytes", combined)
    leaf.write("memory.swappiness", 60)
    leaf.write("memory.oom_control", 0)
    worker = trial.spawn(leaf)

    between = worker.fate(loads.touch, load // 2)
    if between == "killed":
        require_room(leaf, load)
    trial.expect_equal("between_limits", between, "survived")
    trial.expect_equal("over_both", worker.fate(loads.touch, load // 2), "killed")
    trial.expect_range("oom_kills", leaf.number("memory.oom_control", "oom_kill"), least=1)
