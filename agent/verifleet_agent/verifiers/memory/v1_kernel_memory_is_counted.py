from functools import partial

from verifleet_agent.kit import PAGE, SLACK, Trial, verifier
from verifleet_agent.verifiers.memory._charges import touch_far_apart
from verifleet_agent.verifiers.memory._statistics import Statistics, require_accounting

TABLES = 1000


@verifier(
    claim="On v1, a subtree's page tables count in memory.kmem.usage_in_bytes and in the whole usage, until "
    "their process ends",
    needs=["memory.hierarchy=v1", "has.memory.kmem.usage_in_bytes"],
    control="do the work outside the subtree",
    source="Documentation/admin-guide/cgroup-v1/memory.rst, Kernel Memory Extension",
)
def verify(trial: Trial) -> None:
    require_accounting("kmem")
    stats, load = Statistics(trial), trial.load(TABLES * PAGE)
    kernels = partial(stats.top.number, "memory.kmem.usage_in_bytes")
    worker = trial.spawn(stats.home)

    worker.call(touch_far_apart, TABLES)

    trial.expect_range("kernel", kernels(), "bytes", least=load * 9 // 10, most=load + SLACK)
    trial.expect_range("usage", stats.top.usage, "bytes", least=load * 9 // 10)
    worker.stop()
    trial.expect_soon("kernel_after_exit", kernels, "bytes", most=load // 2)
