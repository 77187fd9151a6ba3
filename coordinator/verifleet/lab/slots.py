"""Sharing this machine's cores and memory among all of a user's commands, in order of arrival."""

import contextlib
import fcntl
import os
import re
import threading
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from verifleet.lab import storage, workdirs
from verifleet.lab.spec import GuestSpec
from verifleet.lab.watch import Aside, LabError, Watch

_QEMU_MEMORY = 256  # MiB beside the guest's own
_IDLE_MARK = "idle"
_TICKET_LIFE = 3.0

# A command holds one place in the queue however many hosts it has, so commands take turns.
# Its own hosts wait for that place here, and the first one's event is set.
_line: deque[threading.Event] = deque()
_changing_the_line = threading.Lock()


@dataclass(frozen=True)
class Weight:
    cpus: int
    memory: int  # MiB


def weight(spec: GuestSpec) -> Weight:
    return Weight(spec.cpus, spec.memory + _QEMU_MEMORY)


def cores() -> int:
    return len(os.sched_getaffinity(0))


def memory_room() -> int:
    """The MiB that idle guests leave of three quarters of the memory."""
    marks = (storage.recall(path / _IDLE_MARK) for path in workdirs.live())
    return _memory() * 3 // 4 // storage.MIB - sum(int(mark) for mark in marks if mark)


def mark_idle(folder: Path, spec: GuestSpec) -> None:
    """From now on this guest counts against the memory, though it holds no slot."""
    storage.note(folder / _IDLE_MARK, str(weight(spec).memory))


def capacity() -> int:
    """How many guests of the default size may be busy at once."""
    return max(1, min(cores(), memory_room() // weight(GuestSpec()).memory))


def require_memory(spec: GuestSpec) -> None:
    if weight(spec).memory > (total := _memory() // storage.MIB):
        raise LabError(
            f"A guest with {spec.memory} MiB of memory does not fit in this machine's {total} MiB",
            "Give it less memory.",
        )


def _memory() -> int:
    """This machine's bytes, or fewer if a cgroup limits this process."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for v1, own in re.findall(
        r"^\d+:(memory)?:(.*)", storage.recall(Path("/proc/self/cgroup")), re.MULTILINE
    ):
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
def slot(watch: Watch, wanted: Weight) -> Iterator[None]:
    """What is too heavy for the machine gets it alone: waiting for idle guests could be for ever."""
    announce = _Once(watch)
    with _in_line() as turn:
        while not turn.wait(0.25):
            announce()
            watch.pause(0)
        held = _queue(_folder(), wanted, watch, announce)
    with held:
        yield


@contextlib.contextmanager
def _in_line() -> Iterator[threading.Event]:
    turn = threading.Event()
    with _changing_the_line:
        _line.append(turn)
        _line[0].set()
    try:
        yield turn
    finally:
        with _changing_the_line:
            _line.remove(turn)
            if _line:
                _line[0].set()


class _Once:
    def __init__(self, watch: Watch) -> None:
        self._watch, self._said = watch, False

    def __call__(self) -> None:
        if not self._said:
            self._watch.say(Aside("waiting for a free core"))
        self._said = True


def _queue(folder: Path, wanted: Weight, watch: Watch, announce: _Once) -> IO[str]:
    ticket = folder / f"ticket-{time.monotonic_ns():020}-{os.getpid()}"
    try:
        while True:
            watch.pause(0)
            ticket.touch()
            if _is_first(ticket) and (held := _take(folder, wanted)):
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


def _take(folder: Path, wanted: Weight) -> IO[str] | None:
    """A slot is a locked file with the weight in its name, so it ends with its holder."""
    with (folder / "taking").open("a") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        held = [*_held(folder), wanted]
        fits = (
            sum(each.cpus for each in held) <= cores() and sum(each.memory for each in held) <= memory_room()
        )
        if not fits and len(held) > 1:
            return None
        file = (folder / f"held-{wanted.cpus}-{wanted.memory}-{time.monotonic_ns()}").open("a")
        fcntl.flock(file, fcntl.LOCK_EX)
        return file


def _held(folder: Path) -> Iterator[Weight]:
    for path in folder.glob("held-*"):
        if workdirs.is_live(path):
            _, cpus, memory, _ = path.name.split("-")
            yield Weight(int(cpus), int(memory))
        else:
            path.unlink()
