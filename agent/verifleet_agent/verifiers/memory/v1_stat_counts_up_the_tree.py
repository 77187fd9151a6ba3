from functools import partial

from verifleet_agent.kit import DRIFT, PORTION, SLACK, Trial, charge_anonymous, charge_cache, verifier
from verifleet_agent.verifiers.memory._statistics import Statistics


@verifier(
    claim="On v1, rss and cache in memory.stat are a cgroup's own, and total_rss and total_cache its "
    "subtree's",
    needs=["memory.hierarchy=v1"],
    control="do the work outside the subtree",
    source="Documentation/admin-guide/cgroup-v1/memory.rst, stat file",
)
def verify(trial: Trial) -> None:
    stats, load = Statistics(trial), trial.load(PORTION)
    charge_anonymous(trial, stats.home, load)
    charge_cache(trial, stats.home, load // 2)

    for key, due in (("rss", load), ("cache", load // 2)):
        stats.expect(f"total_{key}", due - DRIFT, due + SLACK)
        stats.expect(key, 0, 0)
        trial.expect_soon(
            f"own_{key}", partial(stats.home.number, "memory.stat", key), "bytes", least=due - DRIFT
        )
