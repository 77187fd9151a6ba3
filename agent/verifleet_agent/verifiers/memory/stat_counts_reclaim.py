from verifleet_agent.kit import PAGE, PORTION, Trial, eventually, loads, verifier
from verifleet_agent.verifiers.memory._statistics import Statistics


@verifier(
    claim="memory.stat counts the pages that reclaim scanned and took, and those that were then read again",
    needs=["memory.hierarchy=v2"],
    control="do the work outside the subtree",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.stat",
)
def verify(trial: Trial) -> None:
    stats, pages = Statistics(trial), trial.load(PORTION) // PAGE
    file = loads.uncached_file(PORTION)
    worker = trial.spawn(stats.home.forbid_swap())
    worker.call(loads.read_through, file)
    # Reclaim keeps records of evictions in proportion to this figure, which lags until it is read.
    trial.require(
        eventually(lambda: stats.home.number("memory.stat", "file") > PORTION // 2), "nothing is cached"
    )

    stats.home.squeeze(stats.home.usage - PORTION // 2)  # more would take the record of evictions too
    worker.call(loads.read_through, file)

    stats.expect("pgsteal", pages * 3 // 8, pages * 5 // 4, "pages")
    stats.expect("pgscan", pages * 3 // 8, None, "pages")
    stats.expect("workingset_refault_file", pages // 4, pages * 5 // 4, "pages")
