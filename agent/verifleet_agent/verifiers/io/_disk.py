"""Direct I/O on the host's spare disk."""

from __future__ import annotations

import fcntl
import mmap
import os
import struct
import time

from verifleet_agent.kit import Blocked, Cgroup, Trial, Worker, best_of_each, unstalled

BLOCK = 16 << 10
# A limit is applied slice by slice, and a whole slice's worth may pass at once.
_SLICE_SECONDS = 0.1
_BLKDISCARD = 0x1277


class Disk:
    """Open it before the workers that use it are spawned."""

    def __init__(self, trial: Trial) -> None:
        self.number = str(trial.facts["io.device"])
        self.sysfs = Cgroup(f"/sys/dev/block/{self.number}")
        if self.sysfs.has("partition"):
            raise Blocked("io_device is a partition, and cgroups know only whole disks", "Name a whole disk")
        path = "/dev/" + self.sysfs.read("uevent").partition("DEVNAME=")[2].split()[0]
        try:
            self.fd = os.open(path, os.O_RDWR | os.O_DIRECT | os.O_EXCL)
        except OSError as error:
            raise Blocked(
                f"{path} cannot be had ({error.strerror})", "Name a disk that nothing uses"
            ) from None

    def reads_so_far(self) -> int:
        """By the disk's own statistics."""
        if not self.sysfs.number("queue/iostats"):
            raise Blocked("the disk keeps no statistics", f"Write 1 to {self.sysfs.path}/queue/iostats")
        return int(self.sysfs.read("stat").split()[0])

    def transfer(self, direction: str, count: int) -> tuple[float, float]:
        """For a worker to call. Returns when it began and ended."""
        buffer, call = mmap.mmap(-1, BLOCK), os.preadv if direction == "read" else os.pwritev
        buffer[:] = bytes(BLOCK)
        began = time.monotonic()
        for number in range(count):
            call(self.fd, [buffer], number % 256 * BLOCK)
        return began, time.monotonic()

    def read_through_the_cache(self, count: int) -> float:
        """For a worker to call. Returns how long it took."""
        fd = os.open(f"/proc/self/fd/{self.fd}", os.O_RDONLY)
        os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_DONTNEED)
        began = time.monotonic()
        for _ in range(count):
            os.read(fd, BLOCK)
        os.close(fd)
        return time.monotonic() - began

    def discard(self, size: int) -> None:
        """For a worker to call."""
        if not self.sysfs.number("queue/discard_max_bytes"):
            raise Blocked("the disk takes no discards", "Name one that does as io_device")
        fcntl.ioctl(self.fd, _BLKDISCARD, struct.pack("2Q", 0, size))

    def rates(self, *streams: tuple[Worker, str, int]) -> list[float]:
        """Runs transfers side by side. Returns the blocks per second of each, and last those of them all."""
        return unstalled(lambda: self.rates_once(*streams))

    def rates_once(self, *streams: tuple[Worker, str, int]) -> list[float]:
        """Like `rates`, whether or not the host stalls meanwhile."""
        time.sleep(2 * _SLICE_SECONDS)  # or what is left of an earlier slice would count as well
        for worker, direction, count in streams:
            worker.start(self.transfer, direction, count)
        spans = [worker.finish() for worker, _, _ in streams]
        spans.append((min(began for began, _ in spans), max(ended for _, ended in spans)))
        counts = [count for _, _, count in streams]
        return [
            round(count / (ended - began + _SLICE_SECONDS), 1)
            for count, (began, ended) in zip([*counts, sum(counts)], spans)
        ]


def require_faster(trial: Trial, disk: Disk, **limits: int) -> None:
    """Before any limit is set: a slow disk would pass an upper bound by itself, and fail a lower one.

    `limits` are those to come, in blocks a second for each direction.
    """
    streams = [(trial.spawn(trial.scratch), direction, limit) for direction, limit in limits.items()]
    enough = [1.5 * limit for limit in limits.values()]
    rates = best_of_each(lambda: disk.rates_once(*streams), enough)
    for (worker, direction, _), rate, least in zip(streams, rates, enough):
        worker.stop()
        if trial.record(f"unlimited_{direction}s", rate, "blocks/s") < least:
            raise too_slow()


def too_slow() -> Blocked:
    return Blocked("the disk is too slow for a limit to show", "Name a faster one as io_device")


def expect_40_reads_80_writes(trial: Trial, disk: Disk, cgroup: Cgroup) -> None:
    streams = (trial.spawn(cgroup), "read", 20), (trial.spawn(cgroup), "write", 40)
    reads, writes, _ = best_of_each(lambda: disk.rates_once(*streams), (24, 48, 0), capped=True)
    trial.expect_range("reads", reads, "blocks/s", least=24, most=44)
    trial.expect_range("writes", writes, "blocks/s", least=48, most=88)


def counted(cgroup: Cgroup, disk: Disk, *keys: str) -> str:
    fields = cgroup.fields("io.stat", disk.number)
    return " ".join(f"{key}={fields.get(key, 0)}" for key in keys)


def enable_cost_model(trial: Trial, disk: Disk) -> None:
    """The disk keeps its line in both files afterwards, switched off, since the kernel never drops one."""
    trial.host.write_afterwards(f"{trial.host.root.path}/io.cost.model", f"{disk.number} ctrl=auto")
    back = f"{disk.number} enable=0 ctrl=auto"
    trial.host.write(f"{trial.host.root.path}/io.cost.qos", f"{disk.number} enable=1", back=back)


def written(cgroup: Cgroup) -> int:
    """To the one disk that got the most, since stacked disks each count a write."""
    words = cgroup.read("io.stat").split()
    return max((int(word.partition("=")[2]) for word in words if word.startswith("wbytes=")), default=0)
