"""Reading, writing and tearing down cgroup directories."""

from __future__ import annotations

import errno
import os
import signal
import time
from contextlib import suppress

from verifleet_agent.system.libc import libc

_REMOVE_SECONDS = 10.0
_MS_REMOUNT = 32


def read(directory: str, name: str) -> str:
    with open(os.path.join(directory, name), "rb", buffering=0) as file:
        return os.fsdecode(file.read()).strip()


def write(directory: str, name: str, value: object) -> None:
    """One write(2), because the kernel judges each call alone. It never creates the file."""
    path = os.path.join(directory, name)
    fd = os.open(path, os.O_WRONLY)
    try:
        os.write(fd, str(value).encode())
    except OSError as error:
        raise OSError(error.errno, f"{error.strerror} on writing {value!r}", path) from None
    finally:
        os.close(fd)


def remount(point: str, options: str) -> None:
    """Gives cgroup2 exactly these options, which hold for the whole host."""
    kept = os.statvfs(point).f_flag & (os.ST_NOSUID | os.ST_NODEV | os.ST_NOEXEC)
    libc("mount", None, os.fsencode(point), None, _MS_REMOUNT | kept, options.encode())


def members(directory: str) -> list[int]:
    """Processes outside this PID namespace are listed as 0, and left out."""
    return [pid for pid in map(int, read(directory, "cgroup.procs").split()) if pid]


def children(directory: str) -> list[str]:
    """Empty if the cgroup itself has gone."""
    with suppress(OSError):
        # Counting links spares listing the scores of interface files in a leaf.
        if os.stat(directory).st_nlink != 2:
            with os.scandir(directory) as entries:
                return sorted(entry.path for entry in entries if entry.is_dir(follow_symlinks=False))
    return []


def subtree(directory: str) -> list[str]:
    """The cgroup and its descendants, deepest first. Not by recursion: a verifier may nest thousands."""
    found = [directory]
    for path in found:
        found.extend(children(path))
    return found[::-1]


def thaw(directory: str) -> None:
    """On v1 even SIGKILL waits for a frozen task."""
    if os.path.exists(os.path.join(directory, "freezer.state")):
        for path in subtree(directory):
            with suppress(OSError):
                write(path, "freezer.state", "THAWED")


def destroy(directory: str) -> bool:
    """Kills what is in a subtree and removes it. False if something would not go."""
    deadline = time.monotonic() + _REMOVE_SECONDS
    thaw(directory)
    while os.path.isdir(directory):
        for path in subtree(directory):
            try:
                os.rmdir(path)
            except OSError as error:
                if error.errno not in (errno.EBUSY, errno.ENOENT) or time.monotonic() > deadline:
                    return False
                _kill_members(path)
                time.sleep(0.005)
    return True


def _kill_members(directory: str) -> None:
    with suppress(OSError):
        for pid in members(directory):
            if pid != os.getpid():
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
