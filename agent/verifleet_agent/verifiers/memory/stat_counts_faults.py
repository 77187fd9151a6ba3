import mmap
import resource

from verifleet_agent.kit import PAGE, PORTION, Trial, loads, verifier
from verifleet_agent.verifiers.memory._statistics import Statistics


@verifier(
    claim="pgfault in memory.stat counts page faults, and pgmajfault those that had to read a file",
    needs=["memory.hierarchy=v2"],
    control="do the work outside the subtree",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.stat",
)
def verify(trial: Trial) -> None:
    stats, pages = Statistics(trial), trial.load(PORTION) // PAGE
    file = loads.uncached_file(PORTION // 4)
    worker = trial.spawn(stats.home)

    worker.call(loads.touch_small_pages, PORTION)
    worker.call(fault_in, file)

    usage = worker.call(resource.getrusage, resource.RUSAGE_SELF)
    trial.require(usage.ru_majflt >= pages // 8, "the file was not read page by page")
    stats.expect("pgfault", pages * 9 // 10, usage.ru_minflt + usage.ru_majflt + 200, "faults")
    stats.expect("pgmajfault", usage.ru_majflt // 2, usage.ru_majflt + 20, "faults")


def fault_in(fd: int) -> None:
    memory = loads.hold(mmap.mmap(fd, 0, prot=mmap.PROT_READ))
    memory.madvise(mmap.MADV_RANDOM)
    memory[::PAGE]
