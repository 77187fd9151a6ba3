from verifleet_agent.kit import DRIFT, PAGE, PORTION, Trial, loads, verifier


@verifier(
    claim="Under a steady demand for page cache, usage rises to memory.max and no further",
    needs=["memory.hierarchy=v2", "has.memory.peak", "sysctl.vm.panic_on_oom!=2"],
    control="set a limit that is a quarter higher",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.max",
)
def verify(trial: Trial) -> None:
    load = trial.load(2 * PORTION)
    leaf, file = (
        trial.scratch.limit_memory(PORTION * 5 // 4 if trial.control else PORTION),
        loads.uncached_file(load),
    )

    trial.spawn(leaf).call(loads.read_through, file)

    # A few allocations cannot wait for reclaim, and are charged over the limit.
    trial.expect_range(
        "peak", leaf.number("memory.peak"), "bytes", least=PORTION - DRIFT, most=PORTION + 32 * PAGE
    )
    trial.expect_equal("ooms", leaf.number("memory.events", "oom"), 0)
