from verifleet_agent.kit import DRIFT, PORTION, Cgroup, Trial, charge_cache, loads, verifier


@verifier(
    claim="When only memory within memory.min is left to reclaim, the OOM killer is called",
    needs=["memory.hierarchy=v2", "has.memory.min", "sysctl.vm.panic_on_oom!=2"],
    control="use memory.low",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.min",
)
def verify(trial: Trial) -> None:
    guarded, other = trial.scratch.tree("guarded", "other", enable="memory")
    trial.scratch.limit_memory(trial.load(2 * PORTION) * 3 // 4)
    guarded.write("memory.low" if trial.control else "memory.min", "max")
    charge_cache(trial, guarded, PORTION)
    hog = trial.spawn(other)
    Cgroup(f"/proc/{hog.pid}").write("oom_score_adj", 1000)

    trial.expect_equal("hog", hog.fate(loads.touch_small_pages, PORTION), "killed")
    trial.expect_range("guarded", guarded.usage, "bytes", least=PORTION - DRIFT)
