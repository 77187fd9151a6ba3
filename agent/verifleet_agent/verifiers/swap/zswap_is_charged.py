from functools import partial

from verifleet_agent.kit import SLACK, Trial, verifier
from verifleet_agent.verifiers.swap._zswap import LOAD_FOR_ZSWAP, compress, zswapping_tree


@verifier(
    claim="A subtree's compressed pages count in memory.zswap.current, memory.current and memory.stat, until "
    "they are freed",
    needs=[
        "memory.hierarchy=v2",
        "swap.bytes>=128MiB",
        "sysctl.vm.swappiness>0",
        "has.memory.zswap.max",
        "disposable",
        "root",
        "!container",
    ],
    control="keep them out of zswap",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.zswap.current and memory.stat",
)
def verify(trial: Trial) -> None:
    parent, child = zswapping_tree(trial)
    child.write("memory.zswap.max", 0 if trial.control else "max")

    worker = compress(trial, child)

    pool, load = partial(parent.number, "memory.zswap.current"), LOAD_FOR_ZSWAP
    trial.expect_soon("pool", pool, "bytes", least=load // 8, most=load * 3 // 4)
    trial.expect_soon(
        "zswapped",
        partial(parent.number, "memory.stat", "zswapped"),
        "bytes",
        least=load // 2,
        most=load + SLACK,
    )
    trial.expect_range(
        "zswap", parent.number("memory.stat", "zswap"), "bytes", least=load // 8, most=load * 3 // 4
    )
    trial.expect_range(
        "usage_beyond_pages",
        child.usage - child.number("memory.stat", "anon"),
        "bytes",
        least=pool() * 3 // 4,
    )
    worker.stop()
    trial.expect_soon("pool_after_exit", pool, "bytes", most=load // 16)
