from verifleet_agent.kit import LIGHT_LOAD, Trial, loads, verifier


@verifier(
    claim="At memory.max, clean page cache is evicted and nothing is killed",
    needs=["memory.hierarchy=v2", "sysctl.vm.panic_on_oom!=2"],
    control="put the same amount in tmpfs, which cannot be evicted",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.max",
)
def verify(trial: Trial) -> None:
    load = trial.load(LIGHT_LOAD)
    leaf = trial.scratch.limit_memory(trial.record("limit", load // 2, "bytes"))
    file = loads.uncached_file(load)
    worker = trial.spawn(leaf)

    fate = worker.fate(loads.fill_tmpfs, load) if trial.control else worker.fate(loads.read_through, file)
    hits = trial.record("max_events", leaf.number("memory.events", "max"))
    trial.require(hits > 0, "the load never reached the limit")

    trial.expect_equal("worker", fate, "survived")
    trial.expect_range("usage", leaf.number("memory.current"), "bytes", most=load // 2)
