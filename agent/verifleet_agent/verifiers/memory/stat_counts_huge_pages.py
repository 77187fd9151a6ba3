import mmap

from verifleet_agent.kit import PORTION, SLACK, Blocked, Cgroup, Trial, attempt, loads, verifier
from verifleet_agent.verifiers.memory._statistics import Statistics


@verifier(
    claim="anon_thp in memory.stat is the transparent huge pages that /proc shows for its process",
    # Older kernels show a counter only in steps of 32, which here is more than the load.
    needs=["memory.hierarchy=v2", "kernel.version>=5.13"],
    control="do the work outside the subtree",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.stat",
)
def verify(trial: Trial) -> None:
    stats = Statistics(trial)
    worker = trial.spawn(stats.home)

    attempt(worker.call, touch_huge_pages, trial.load(PORTION))

    process = Cgroup(f"/proc/{worker.pid}")
    huge = trial.record("in_proc", 1024 * process.number("smaps_rollup", "AnonHugePages:"), "bytes")
    if huge < PORTION // 2:
        raise Blocked(
            "the load got no transparent huge pages", "Set transparent_hugepage=madvise, with pages of 4 KiB"
        )
    stats.expect("anon_thp", huge // 2, huge + SLACK)
    stats.expect("thp_fault_alloc", 1, PORTION >> 20, "pages")


def touch_huge_pages(size: int) -> None:
    memory = loads.hold(mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE))
    memory.madvise(mmap.MADV_HUGEPAGE)
    loads.write_to(memory)
