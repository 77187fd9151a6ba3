from verifleet_agent.kit import LIGHT_LOAD, Trial, loads, verifier


@verifier(
    claim="Time that a process spends reclaiming at memory.max shows in memory.pressure",
    needs=["memory.hierarchy=v2", "has.memory.pressure", "sysctl.vm.panic_on_oom!=2"],
    control="set the limit above the load",
    source="Documentation/accounting/psi.rst",
)
def verify(trial: Trial) -> None:
    load = trial.load(LIGHT_LOAD)
    leaf = trial.scratch.limit_memory(
        trial.record("limit", 2 * load if trial.control else load // 2, "bytes")
    )
    file, before = loads.uncached_file(load), leaf.stalled("memory")

    trial.spawn(leaf).call(loads.read_through, file)
    hits = trial.record("max_events", leaf.number("memory.events", "max"))
    trial.require(hits > 0 or trial.control, "the load never reached the limit")

    trial.expect_range("stalled", leaf.stalled("memory") - before, "us", least=1)
