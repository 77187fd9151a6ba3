"""Knowing a process for certain, and ending the ones that are the agent's own."""

from __future__ import annotations

import os
import signal
import time
from contextlib import suppress
from functools import lru_cache
from typing import Iterator, NamedTuple

from verifleet_agent.contract.records import dataclass
from verifleet_agent.system.libc import libc

_PR_SET_CHILD_SUBREAPER = 36
_KILL_SECONDS = 10.0


@dataclass(frozen=True)
class Identity:
    """A PID alone may be reused; these three together are not."""

    boot: str
    pid: int
    start: int

    @property
    def alive(self) -> bool:
        return identify(self.pid) == self


class Stat(NamedTuple):
    pid: int
    name: str
    state: str
    parent: int
    group: int
    start: int


@lru_cache(maxsize=None)
def boot_id() -> str:
    with suppress(OSError), open("/proc/sys/kernel/random/boot_id") as file:
        return file.read().strip()
    return "unknown"


def read_stat(pid: int) -> Stat | None:
    try:
        fd = os.open(f"/proc/{pid}/stat", os.O_RDONLY)
        try:
            text = os.read(fd, 4096).decode(errors="replace")
        finally:
            os.close(fd)
    except OSError:
        return None
    head, _, tail = text.rpartition(") ")  # the name may hold anything
    fields = tail.split()
    if len(fields) < 20:
        return None
    return Stat(pid, head.partition("(")[2], fields[0], int(fields[1]), int(fields[2]), int(fields[19]))


def all_processes() -> Iterator[Stat]:
    return filter(None, (read_stat(int(name)) for name in os.listdir("/proc") if name.isdigit()))


def identify(pid: int) -> Identity | None:
    stat = read_stat(pid)
    return Identity(boot_id(), pid, stat.start) if stat else None


def lineage() -> list[int]:
    """This process and its ancestors."""
    pids = [os.getpid()]
    while (stat := read_stat(pids[-1])) and stat.parent not in (0, *pids):
        pids.append(stat.parent)
    return pids


def set_subreaper(enabled: bool) -> None:
    """Orphans below a subreaper become its children, so that `setsid` or a double fork hides nothing."""
    libc("prctl", _PR_SET_CHILD_SUBREAPER, int(enabled), 0, 0, 0)


def reap() -> tuple[dict[int, int], bool]:
    """The statuses of the children that have ended (minus the signal, if killed), and whether any remain."""
    ended: dict[int, int] = {}
    while True:
        try:
            pid, status = os.waitpid(-1, os.WNOHANG)
        except ChildProcessError:
            return ended, False
        if pid == 0:
            return ended, True
        ended[pid] = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)


def kill_descendants() -> list[str]:
    """Ends everything below this process, a generation at a time. Returns the names of what it found.

    Only children are signalled: until they are reaped here, their PIDs cannot pass to strangers.
    """
    found: dict[int, str] = {}
    deadline = time.monotonic() + _KILL_SECONDS
    while reap()[1] and time.monotonic() < deadline:
        for child in all_processes():
            if child.parent == os.getpid():
                if child.state != "Z":
                    found[child.pid] = child.name
                _kill_with_group(child)
        time.sleep(0.005)
    return sorted(found.values())


def ask_to_end(ancestor: int) -> None:
    """Sends SIGTERM to everything below a process, so that traps can run."""
    everyone, family = list(all_processes()), [ancestor]
    for pid in family:
        family += [process.pid for process in everyone if process.parent == pid]
    for pid in family[1:]:
        with suppress(OSError):
            os.kill(pid, signal.SIGTERM)


def end_below(keeper: Identity, grace: float) -> None:
    """Ends what is below a process that leaves with its last child: politely, and after `grace` by force."""
    if keeper.alive:
        ask_to_end(keeper.pid)
    deadline = time.monotonic() + grace
    while keeper.alive and (stat := read_stat(keeper.pid)) and stat.state != "Z":
        if time.monotonic() > deadline:
            kill_tree(keeper)
            return
        time.sleep(0.01)


def kill_tree(root: Identity) -> None:
    """Ends a process that an earlier agent started, with whatever still descends from it."""
    ours = set(lineage())
    if not root.alive or root.pid in ours:
        return
    family = {root.pid}
    size = 0
    while len(family) > size:
        size = len(family)
        for pid in family:
            with suppress(OSError):
                os.kill(pid, signal.SIGSTOP)  # so that it cannot fork behind the scan
        family |= {p.pid for p in all_processes() if p.parent in family or p.group == root.pid} - ours
    for pid in family:
        with suppress(OSError):
            os.kill(pid, signal.SIGKILL)


def _kill_with_group(child: Stat) -> None:
    with suppress(OSError):
        os.kill(child.pid, signal.SIGKILL)
    if child.group not in (0, os.getpgrp()):
        with suppress(OSError):
            os.killpg(child.group, signal.SIGKILL)
