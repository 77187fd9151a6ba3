from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.memory._statistics import Statistics, require_accounting


@verifier(
    claim="The per-CPU data of new cgroups is charged to their parent, and is part of kernel in memory.stat",
    needs=["memory.hierarchy=v2"],
    control="do the work outside the subtree",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.stat",
)
def verify(trial: Trial) -> None:
    require_accounting("kmem")
    stats = Statistics(trial)
    before = stats.of("percpu"), stats.of("kernel")

    stats.home.tree(*map(str, range(30)), enable="memory")

    stats.expect("percpu", before[0] + 30 * 1000)
    stats.expect("kernel", before[1] + stats.of("percpu") - before[0])
