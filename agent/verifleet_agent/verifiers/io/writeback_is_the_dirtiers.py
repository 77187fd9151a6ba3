import os

from verifleet_agent.kit import PORTION, Trial, loads, verifier
from verifleet_agent.verifiers.io._disk import written


@verifier(
    claim="Writeback counts in io.stat of the cgroup that dirtied the pages, not of the one that asks for it",
    needs=["io.hierarchy=v2", "memory.hierarchy=v2"],
    control="dirty them in the other cgroup",
    source="Documentation/admin-guide/cgroup-v2.rst, Writeback",
)
def verify(trial: Trial) -> None:
    dirtier, syncer = trial.scratch.enable("memory").tree("dirtier", "syncer", enable="io")
    load = trial.load(PORTION // 4)
    writer, other = trial.spawn(syncer if trial.control else dirtier), trial.spawn(syncer)
    file = writer.call(loads.uncached_file, load, ("ext4", "xfs"))  # an inode is its first writer's

    writer.call(loads.dirty, file)
    other.call(os.fsync, other.call(os.open, f"/proc/{writer.pid}/fd/{file}", os.O_RDONLY))

    trial.expect_range("by_dirtier", written(dirtier), "bytes", least=load)
    trial.expect_range("by_syncer", written(syncer), "bytes", most=load // 2)
