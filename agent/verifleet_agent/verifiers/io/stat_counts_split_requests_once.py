import mmap
import os

from verifleet_agent.kit import Blocked, Trial, verifier
from verifleet_agent.verifiers.io._disk import Disk, counted

SIZE = 1 << 20


@verifier(
    claim="io.stat counts the bytes of a read once, though it is split to fit the disk",
    needs=["io.hierarchy=v2", "io.device", "disposable", "root", "!container"],
    control="read twice",
    source="Documentation/admin-guide/cgroup-v2.rst, io.stat",
)
def verify(trial: Trial) -> None:
    disk, leaf = Disk(trial), trial.scratch.enable("io").child("leaf")
    trial.host.write(f"{disk.sysfs.path}/queue/max_sectors_kb", 64)
    worker, before = trial.spawn(leaf), disk.reads_so_far()

    for _ in range(2 if trial.control else 1):
        trial.require(worker.call(read_at_once, disk.fd) == SIZE, "the read was cut short")

    if trial.record("requests", disk.reads_so_far() - before) < 2:
        raise Blocked("the disk takes a read whole, as a RAM disk does", "Name another as io_device")
    trial.expect_equal("counted", counted(leaf, disk, "rbytes"), f"rbytes={SIZE}")


def read_at_once(fd: int) -> int:
    return os.preadv(fd, [mmap.mmap(-1, SIZE)], 0)
