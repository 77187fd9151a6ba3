import os
import re

from verifleet_agent.kit import PORTION, Blocked, Cgroup, Trial, loads, verifier
from verifleet_agent.verifiers.memory._statistics import Statistics

SETTING = "/sys/kernel/mm/transparent_hugepage/shmem_enabled"


@verifier(
    claim="shmem_thp in memory.stat is the transparent huge pages of a subtree's tmpfs files, until those "
    "are freed",
    needs=["memory.hierarchy=v2", "kernel.version>=5.13", "disposable", "root", "!container"],
    control="do the work outside the subtree",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.stat",
)
def verify(trial: Trial) -> None:
    if not os.path.exists(SETTING):
        raise Blocked("tmpfs has no huge pages", "Boot a kernel built with CONFIG_TRANSPARENT_HUGEPAGE=y")
    with open(SETTING) as file:
        trial.host.write(SETTING, "always", back=re.findall(r"\[(\w+)\]", file.read())[0])
    stats, before = Statistics(trial), on_the_host()
    worker = trial.spawn(stats.home)

    worker.call(loads.fill_tmpfs, trial.load(PORTION))

    huge = trial.record("allocated", on_the_host() - before, "bytes")
    if huge < PORTION // 2:
        raise Blocked("the file got no transparent huge pages", "Free some memory, with pages of 4 KiB")
    stats.expect("shmem_thp", PORTION // 2, max(huge, PORTION))
    worker.call(loads.release)
    stats.expect("shmem_thp", 0, 0, name="shmem_thp_after_release")


def on_the_host() -> int:
    """Not by /proc/meminfo, which shows the very counter that is under test."""
    size = Cgroup(os.path.dirname(SETTING)).number("hpage_pmd_size")
    return size * Cgroup("/proc").number("vmstat", "thp_file_alloc")
