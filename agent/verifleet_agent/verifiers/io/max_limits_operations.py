from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.io._disk import Disk, expect_40_reads_80_writes, require_faster


@verifier(
    claim="riops and wiops in io.max each hold their direction to that many operations a second",
    needs=["io.hierarchy=v2", "io.device", "has.io.max"],
    control="swap the two limits",
    source="Documentation/admin-guide/cgroup-v2.rst, io.max",
)
def verify(trial: Trial) -> None:
    disk, (reads, writes) = Disk(trial), (80, 40) if trial.control else (40, 80)
    require_faster(trial, disk, read=40, write=80)
    trial.scratch.write("io.max", f"{disk.number} riops={reads} wiops={writes}")
    expect_40_reads_80_writes(trial, disk, trial.scratch)
