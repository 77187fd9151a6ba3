from functools import partial

from verifleet_agent.kit import DRIFT, PORTION, SLACK, Cgroup, Trial, charge_anonymous, charge_cache, verifier
from verifleet_agent.verifiers.memory._statistics import Statistics


@verifier(
    claim="memory.numa_stat divides a subtree's anonymous memory and page cache among the nodes, in bytes",
    needs=["memory.hierarchy=v2", "has.memory.numa_stat"],
    control="do the work outside the subtree",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.numa_stat",
)
def verify(trial: Trial) -> None:
    stats, load = Statistics(trial), trial.load(PORTION)
    charge_anonymous(trial, stats.home, load)
    charge_cache(trial, stats.home, load // 2)

    for key, due in (("anon", load), ("file", load // 2)):
        trial.expect_soon(
            key, partial(on_all_nodes, stats.top, key), "bytes", least=due - DRIFT, most=due + SLACK
        )


def on_all_nodes(cgroup: Cgroup, key: str) -> int:
    return sum(map(int, cgroup.fields("memory.numa_stat", key).values()))
