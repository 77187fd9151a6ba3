import os

from verifleet_agent.kit import LOAD, SLACK, Cgroup, Trial, eventually, loads, verifier


@verifier(
    claim="memory.current - (file - shmem) rises with a sibling process's anonymous memory and tmpfs but "
    "not its clean page cache, while memory.current rises with all three and the observer's resident "
    "set with none",
    needs=["memory.hierarchy=v2", "sysctl.vm.panic_on_oom!=2"],
    control="fill tmpfs in place of reading a file",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.current and memory.stat",
)
def verify(trial: Trial) -> None:
    load = trial.load(LOAD)
    limit = trial.record("limit", 2 * load, "bytes")
    trial.scratch.enable("memory")
    cache, what = (
        (loads.fill_tmpfs, load) if trial.control else (loads.read_through, loads.uncached_file(load))
    )
    for kind, statistic, stimulus, argument, due in (
        ("anonymous", "anon", loads.touch, load, load),
        ("tmpfs", "shmem", loads.fill_tmpfs, load, load),
        ("cache", "file", cache, what, 0),
    ):
        leaf = trial.scratch.child(kind).limit_memory(limit)
        trial.require(leaf.number("memory.current") == 0, f"the leaf for {kind} was already charged")
        observer, sibling = trial.spawn(leaf), trial.spawn(leaf)
        observer.call(os.getpid)
        before = leaf.number("memory.current"), unreclaimable(leaf), observer.resident

        sibling.call(stimulus, argument)
        trial.require(reaches(leaf, statistic, load - SLACK // 4), f"the {kind} load did not land")

        current = leaf.number("memory.current") - before[0]
        figure = unreclaimable(leaf) - before[1]
        trial.expect_range(f"{kind}_current_rise", current, "bytes", least=load - SLACK)
        trial.expect_range(f"{kind}_unreclaimable_rise", figure, "bytes", least=due - SLACK, most=due + SLACK)
        trial.expect_range(f"{kind}_observer_rss_rise", observer.resident - before[2], "bytes", most=SLACK)
        sibling.stop()


def unreclaimable(leaf: Cgroup) -> int:
    cache = leaf.number("memory.stat", "file") - leaf.number("memory.stat", "shmem")
    return leaf.number("memory.current") - cache


def reaches(leaf: Cgroup, key: str, least: int) -> bool:
    """memory.stat may lag by two seconds."""
    return eventually(lambda: leaf.number("memory.stat", key) >= least, 5)
