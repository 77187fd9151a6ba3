from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.io._disk import BLOCK, Disk, expect_40_reads_80_writes, require_faster


@verifier(
    claim="On v1, blkio.throttle.read_bps_device and write_bps_device each hold their direction to that many "
    "bytes a second",
    needs=["io.hierarchy=v1", "io.device", "has.blkio.throttle.read_bps_device"],
    control="swap the two limits",
    source="Documentation/admin-guide/cgroup-v1/blkio-controller.rst",
)
def verify(trial: Trial) -> None:
    disk, (reads, writes) = Disk(trial), (80, 40) if trial.control else (40, 80)
    require_faster(trial, disk, read=40, write=80)
    trial.scratch.write("blkio.throttle.read_bps_device", f"{disk.number} {reads * BLOCK}")
    trial.scratch.write("blkio.throttle.write_bps_device", f"{disk.number} {writes * BLOCK}")
    expect_40_reads_80_writes(trial, disk, trial.scratch)
