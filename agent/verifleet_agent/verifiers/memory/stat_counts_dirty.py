import os

from verifleet_agent.kit import DRIFT, PORTION, Trial, best_of, loads, verifier
from verifleet_agent.verifiers.memory._statistics import Statistics


@verifier(
    claim="file_dirty in memory.stat counts what was written until it is on the disk",
    needs=["memory.hierarchy=v2"],
    control="do the work outside the subtree",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.stat",
)
def verify(trial: Trial) -> None:
    stats, load = Statistics(trial), trial.load(PORTION // 4)
    file = loads.uncached_file(load, loads.WRITEBACK_FILESYSTEMS)
    worker = trial.spawn(stats.home)

    def waiting() -> int:
        """Pages that are on their way to the disk must not pass for dirty ones."""
        dirty, being_written = stats.top.numbers("memory.stat", "file_dirty", "file_writeback")
        return dirty - being_written

    def dirty_after_writing() -> int:
        """The host may write it back at any time."""
        worker.call(loads.dirty, file)
        trial.soon(lambda: waiting() >= load // 2, 0 if trial.control else 2.5)
        return waiting()

    trial.expect_range(
        "dirty", best_of(dirty_after_writing, load // 2), "bytes", least=load // 2, most=load + DRIFT
    )
    os.fsync(file)
    stats.expect("file_dirty", 0, DRIFT, name="dirty_after_sync")
    stats.expect("file_writeback", 0, DRIFT)
