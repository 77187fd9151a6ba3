from verifleet_agent.kit import DRIFT, PAGE, PORTION, Blocked, Cgroup, Trial, loads, verifier
from verifleet_agent.verifiers.memory._statistics import Statistics


@verifier(
    claim="Page cache that was read once is inactive_file in memory.stat; reading it again makes it "
    "active_file, which pgactivate counts",
    needs=["memory.hierarchy=v2"],
    control="do the work outside the subtree",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.stat; mm/swap.c, folio_mark_accessed()",
)
def verify(trial: Trial) -> None:
    generations = Cgroup("/sys/kernel/mm/lru_gen")
    if generations.has("enabled") and int(generations.read("enabled"), 16):
        raise Blocked(
            "the multi-generational LRU is on, under which a second read activates nothing",
            "Write n to /sys/kernel/mm/lru_gen/enabled",
        )
    stats, load = Statistics(trial), trial.load(PORTION)
    file = loads.uncached_file(load)
    worker = trial.spawn(stats.home)

    worker.call(loads.read_through, file)
    stats.expect("inactive_file", load * 3 // 4, load + DRIFT, name="inactive_after_one_read")

    worker.call(loads.read_through, file)
    stats.expect("active_file", load * 3 // 4, load + DRIFT)
    stats.expect("pgactivate", load // PAGE // 2, (load + DRIFT) // PAGE, "pages")
