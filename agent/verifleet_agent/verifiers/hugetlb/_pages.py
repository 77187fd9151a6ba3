"""Huge pages of the host's default size."""

from __future__ import annotations

import mmap
import os

from verifleet_agent.kit import Blocked, Cgroup, Trial, answer_to, attempt, loads


class HugePages:
    def __init__(self) -> None:
        self.size = 1024 * _meminfo("Hugepagesize:")
        power, unit = next(pair for pair in ((30, "GB"), (20, "MB"), (10, "KB")) if self.size >> pair[0])
        self._prefix = f"hugetlb.{self.size >> power}{unit}"

    def file(self, ending: str) -> str:
        return f"{self._prefix}.{ending}"

    def use(self) -> None:
        """For a worker to call. It holds one more, or gets EFAULT where a plain access would get SIGBUS."""
        with open("/dev/zero", "rb", buffering=0) as zeros, memoryview(self.reserve()) as page:
            zeros.readinto(page[:1])

    def reserve(self, count: int = 1, flags: int = mmap.MAP_SHARED) -> mmap.mmap:
        with open(os.memfd_create("load", os.MFD_HUGETLB), "r+b") as file:
            file.truncate(count * self.size)
            return loads.hold(mmap.mmap(file.fileno(), count * self.size, flags=flags))


def in_the_pool(trial: Trial, count: int) -> HugePages:
    """Adds that many to the host's pool."""
    trial.host.write("/proc/sys/vm/nr_hugepages", _meminfo("HugePages_Total:") + count)
    if _meminfo("HugePages_Free:") - _meminfo("HugePages_Rsvd:") < count:
        raise Blocked(f"the kernel could not set {count} huge pages aside", "Give the host more memory")
    return HugePages()


def stop_at_limit(trial: Trial, limit_file: str, usage_file: str) -> tuple[HugePages, Cgroup]:
    """Two children use pages under their parent's limit of two. The control allows three."""
    pages = in_the_pool(trial, 3)
    parent, left, right = trial.scratch.tree("parent", "parent/left", "parent/right", enable="hugetlb")
    parent.write(pages.file(limit_file), (3 if trial.control else 2) * pages.size)
    first, second = trial.spawn(left), trial.spawn(right)

    answers = [attempt(worker.call, pages.use) for worker in (first, second, first)]

    trial.expect_equal("faults", " ".join(answers), "ok ok EFAULT")
    for name, cgroup, due in (("parent", parent, 2), ("left", left, 1)):
        trial.expect_equal(name, cgroup.number(pages.file(usage_file)), due * pages.size, "bytes")
    trial.expect_equal("limit_below_usage", answer_to(parent, pages.file(limit_file), pages.size), "EBUSY")
    first.stop()
    trial.expect_soon("after_exit", lambda: parent.number(pages.file(usage_file)), "bytes", most=pages.size)
    return pages, parent


def stop_at_reservation_limit(trial: Trial, limit_file: str, usage_file: str) -> None:
    """A worker maps two pages, and uses neither, under a limit of one. The control allows two."""
    pages, leaf = in_the_pool(trial, 2), trial.scratch
    limit, reserved = _reservation_files(pages, leaf, limit_file, usage_file)
    leaf.write(limit, (2 if trial.control else 1) * pages.size)
    worker = trial.spawn(leaf)

    answers = [attempt(worker.call, _map, pages, 1, mmap.MAP_SHARED) for _ in range(2)]

    trial.expect_equal("mappings", " ".join(answers), "ok ENOMEM")
    trial.expect_equal("reserved", leaf.number(reserved), pages.size, "bytes")
    trial.expect_equal("used", leaf.number(pages.file(usage_file)), 0, "bytes")
    worker.stop()
    trial.expect_soon("reserved_after_exit", lambda: leaf.number(reserved), "bytes", most=0)


def bind_private_mapping(trial: Trial, limit_file: str, usage_file: str) -> None:
    """A worker maps three pages under a grandparent's limit of two. The control allows three."""
    pages = in_the_pool(trial, 3)
    top, _, leaf = trial.scratch.tree("top", "top/a", "top/a/leaf", enable="hugetlb")
    limit, reserved = _reservation_files(pages, top, limit_file, usage_file)
    top.write(limit, (3 if trial.control else 2) * pages.size)
    worker = trial.spawn(leaf)

    answers = [attempt(worker.call, _map, pages, count, mmap.MAP_PRIVATE) for count in (2, 1)]

    trial.expect_equal("mappings", " ".join(answers), "ok ENOMEM")
    trial.expect_equal("reserved", top.number(reserved), 2 * pages.size, "bytes")
    worker.call(loads.release)
    trial.expect_equal("once_unmapped", top.number(reserved), 0, "bytes")


def _reservation_files(pages: HugePages, cgroup: Cgroup, *endings: str) -> list[str]:
    names = [pages.file(f"rsvd.{ending}") for ending in endings]
    if not cgroup.has(names[0]):
        raise Blocked("this kernel does not count reservations", "Boot Linux 5.7 or later")
    return names


def _map(pages: HugePages, count: int, flags: int) -> None:
    """For a worker to call: it cannot send a mapping back."""
    pages.reserve(count, flags)


def _meminfo(key: str) -> int:
    return Cgroup("/proc").number("meminfo", key)
