"""How many guests may be busy at once, shared among all of a user's commands in order of arrival."""

import contextlib
import os
import re
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from verifleet.lab import cache, workdirs
from verifleet.lab.watch import LabError, Watch

GUEST_COST = 1280 * cache.MIB  # the guest's memory, and QEMU's own
IDLE_MARK = "idle"
_TICKET_LIFE = 3.0

# A command holds one place in the queue however many hosts it has, so commands take turns.
_our_place = threading.Lock()


def memory_room() -> int:
    """How many more guests fit in three quarters of the memory, beside the idle ones."""
    idle = sum((path / IDLE_MARK).exists() for path in workdirs.live())
    return _memory() * 3 // 4 // GUEST_COST - idle


def capacity() -> int:
    """Never zero: idle guests stay until someone stops them, so waiting for them could be for ever."""
    return max(1, min(len(os.sched_getaffinity(0)), memory_room()))


def _memory() -> int:
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for v1, own in re.findall(r"^\d+:(memory)?:(.*)", cache.recall(Path("/proc/self/cgroup")), re.MULTILINE):
        top, name = (
            ("/sys/fs/cgroup/memory", "memory.limit_in_bytes") if v1 else ("/sys/fs/cgroup", "memory.max")
        )
        for level in (Path(own), *Path(own).parents):
            with contextlib.suppress(OSError, ValueError):
                limits.append(int(Path(f"{top}{level}", name).read_text()))
    return min(limits)


def _folder() -> Path:
    # Not in the cache and not by TMPDIR: commands that differ in those still share the cores.
    path = Path(f"/tmp/verifleet-lab-{os.getuid()}")
    path.mkdir(mode=0o700, exist_ok=True)
    if path.lstat().st_uid != os.getuid():
        raise LabError(f"{path} belongs to another user", "Have it removed.")
    return path


@contextlib.contextmanager
def slot(watch: Watch) -> Iterator[None]:
    announce = _Once(watch)
    while not _our_place.acquire(timeout=0.1):
        announce()
        watch.pause(0)
    try:
        held = _queue(_folder(), watch, announce)
    finally:
        _our_place.release()
    with held:
        yield


class _Once:
    def __init__(self, watch: Watch) -> None:
        self._watch, self._said = watch, False

    def __call__(self) -> None:
        if not self._said:
            self._watch.say("waiting for a free core")
        self._said = True


def _queue(folder: Path, watch: Watch, announce: _Once) -> IO[str]:
    ticket = folder / f"ticket-{time.monotonic_ns():020}-{os.getpid()}"
    try:
        while True:
            watch.pause(0)
            ticket.touch()
            if _is_first(ticket) and (held := _take_free(folder)):
                return held
            announce()
            watch.pause(0.1)
    finally:
        ticket.unlink(missing_ok=True)


def _is_first(ticket: Path) -> bool:
    """A ticket lapses unless it is renewed, so a suspended or killed command holds nobody up."""
    for other in ticket.parent.glob("ticket-*"):
        if other.name < ticket.name:
            with contextlib.suppress(FileNotFoundError):
                if abs(time.time() - other.stat().st_mtime) < _TICKET_LIFE:
                    return False
                other.unlink()
    return True


def _take_free(folder: Path) -> IO[str] | None:
    for number in range(capacity()):
        file = (folder / f"slot-{number}").open("a")
        if cache.try_flock(file.fileno()):
            return file
        file.close()
    return None
