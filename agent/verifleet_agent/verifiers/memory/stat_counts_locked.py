import ctypes

from verifleet_agent.kit import DRIFT, Blocked, Trial, attempt, loads, verifier
from verifleet_agent.verifiers.memory._statistics import Statistics


@verifier(
    claim="Memory that mlock() holds is unevictable in memory.stat",
    needs=["memory.hierarchy=v2"],
    control="do the work outside the subtree",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.stat",
)
def verify(trial: Trial) -> None:
    stats, load = Statistics(trial), trial.load(4 << 20)

    if attempt(trial.spawn(stats.home).call, lock, load) != "ok":
        raise Blocked("this login may not lock 4 MiB", "Raise its `ulimit -l`")

    stats.expect("unevictable", load // 2, load + DRIFT)


def lock(size: int) -> None:
    loads.libc("mlock", ctypes.byref(ctypes.c_char.from_buffer(loads.small_pages(size))), size)
