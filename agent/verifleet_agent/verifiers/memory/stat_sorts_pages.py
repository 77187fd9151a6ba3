import mmap

from verifleet_agent.kit import DRIFT, PAGE, PORTION, Trial, loads, verifier
from verifleet_agent.verifiers.memory._statistics import Statistics


@verifier(
    claim="memory.stat counts a subtree's anonymous memory, page cache, tmpfs and mapped files apart, in "
    "bytes",
    needs=["memory.hierarchy=v2"],
    control="do the work outside the subtree",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.stat",
)
def verify(trial: Trial) -> None:
    stats, unit = Statistics(trial), trial.load(2 * PORTION) // 8
    file = loads.uncached_file(unit)
    worker = trial.spawn(stats.home)

    worker.call(loads.touch_small_pages, 4 * unit)
    worker.call(loads.fill_tmpfs, 2 * unit)
    worker.call(map_file, file)

    for key, due in (("anon", 4 * unit), ("shmem", 2 * unit), ("file", 3 * unit), ("file_mapped", unit)):
        stats.expect(key, due - DRIFT // 2, due + DRIFT)
    worker.call(loads.release)
    for key in ("anon", "shmem", "file_mapped"):
        stats.expect(key, 0, DRIFT, name=f"{key}_after_release")


def map_file(fd: int) -> None:
    loads.hold(mmap.mmap(fd, 0, prot=mmap.PROT_READ))[::PAGE]
