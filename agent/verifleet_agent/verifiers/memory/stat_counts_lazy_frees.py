import mmap

from verifleet_agent.kit import PAGE, PORTION, Trial, loads, verifier
from verifleet_agent.verifiers.memory._statistics import Statistics


@verifier(
    claim="Pages given up with MADV_FREE are reclaimed without swap, and memory.stat counts both steps",
    needs=["memory.hierarchy=v2"],
    control="do the work outside the subtree",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.stat",
)
def verify(trial: Trial) -> None:
    stats, pages = Statistics(trial), trial.load(PORTION // 2) // PAGE
    trial.spawn(stats.home.forbid_swap()).call(free_lazily, PORTION // 2)
    stats.expect("pglazyfree", pages * 3 // 4, pages, "pages")

    stats.home.squeeze(0)

    stats.expect("pglazyfreed", pages // 2, pages, "pages")


def free_lazily(size: int) -> None:
    memory = loads.small_pages(size)
    loads.write_to(memory)
    memory.madvise(mmap.MADV_FREE)
