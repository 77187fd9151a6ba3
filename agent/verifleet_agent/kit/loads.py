"""Stimuli for a worker to carry out, as in `worker.call(loads.touch, LOAD)`."""

from __future__ import annotations

import mmap
import os
import signal
import time
from contextlib import ExitStack, suppress
from typing import Any, NoReturn

from verifleet_agent.kit.endings import Blocked, Inconclusive
from verifleet_agent.system import cgroupfs

PAGE = mmap.PAGESIZE
LOAD = 64 << 20
LIGHT_LOAD = 32 << 20
# The kernel charges each CPU 64 pages ahead of use, and a process needs page tables and a stack.
SLACK = (4 << 20) + 64 * PAGE

CLONE_NEWCGROUP, _CLONE_NEWUSER, CLONE_NEWPID = 0x02000000, 0x10000000, 0x20000000

_CHUNK = 1 << 18
_CACHING_FILESYSTEMS = ("ext2", "ext3", "ext4", "xfs", "btrfs", "f2fs", "overlay")
_held = ExitStack()


def touch(size: int) -> None:
    """Writes to that much anonymous memory, and holds it. Not zeros, which swap would pass over."""
    _write_to(_held.enter_context(mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)))


def touch_small_pages(size: int) -> None:
    """Like `touch`, but usage grows page by page, and not in the steps of transparent huge pages."""
    memory = _held.enter_context(mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE))
    with suppress(OSError):  # a kernel without them
        memory.madvise(mmap.MADV_NOHUGEPAGE)
    _write_to(memory)


def _write_to(memory: mmap.mmap) -> None:
    memory[::PAGE] = b"\1" * -(-len(memory) // PAGE)


def fill_tmpfs(size: int) -> None:
    """Holds a file of that size on the kernel's own tmpfs, since a container's /dev/shm may be too small."""
    fd = os.memfd_create("load")
    _held.callback(os.close, fd)
    os.posix_fallocate(fd, 0, size)


def release() -> None:
    """Frees what `touch` and `fill_tmpfs` hold."""
    _held.close()


def uncached_file(size: int) -> int:
    """A nameless file on a disk, for workers that are spawned later to `read_through`.

    It is one hole, so that reading it fills the page cache with clean pages and needs no I/O.
    """
    for folder in (os.getcwd(), "/var/tmp", "/tmp"):
        if os.access(folder, os.W_OK) and _filesystem(folder) in _CACHING_FILESYSTEMS:
            path = os.path.join(folder, f"verifleet-{os.urandom(8).hex()}")
            fd = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
            os.unlink(path)
            os.ftruncate(fd, size)
            return fd
    raise Blocked(
        "no writable folder is on a filesystem that uses the page cache",
        "Set state_dir to a folder on ext4, XFS or Btrfs",
    )


def read_through(fd: int) -> None:
    buffer = bytearray(_CHUNK)
    for offset in range(0, os.fstat(fd).st_size, _CHUNK):
        if not os.preadv(fd, [buffer], offset):
            raise Inconclusive("the file ended early")


def burn(seconds: float) -> None:
    """Uses that much CPU time."""
    until = time.process_time() + seconds
    while time.process_time() < until:
        pass


def spin() -> NoReturn:
    while True:
        pass


def fork_sleeper() -> int:
    """Returns the PID of a new child that does nothing."""
    return os.fork() or sleep_forever()


def fork_orphan() -> int:
    """Returns the PID of a new grandchild that does nothing, and whose parent has ended."""
    answer, sender = os.pipe()
    parent = os.fork()
    if parent == 0:
        try:
            os.write(sender, b"%d" % fork_sleeper())
        finally:
            os._exit(0)
    os.close(sender)
    os.waitpid(parent, 0)
    with open(answer) as file:
        return int(file.read())


def sleep_forever() -> NoReturn:
    try:
        os.closerange(0, 256)  # or the worker's pipe would outlive the worker
        while True:
            signal.pause()
    finally:
        os._exit(1)


def unshare(flags: int) -> None:
    """A login that is not root gains the right to from a user namespace of its own."""
    try:
        libc("unshare", flags | (_CLONE_NEWUSER if os.geteuid() else 0))
    except OSError as error:
        raise Blocked(
            f"this login may not make namespaces ({error.strerror})",
            "Log in as root outside a container, or allow unprivileged user namespaces",
        ) from None


def libc(function: str, *arguments: Any) -> int:
    """Calls what Python does not wrap. It keeps the interpreter's lock, so the call may be a clone."""
    import ctypes

    words = [ctypes.c_long(word) if isinstance(word, int) else word for word in arguments]
    result: int = getattr(ctypes.PyDLL(None, use_errno=True), function)(*words)
    if result == -1:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def _filesystem(folder: str) -> str | None:
    fd = os.open(folder, os.O_PATH)
    try:
        mount = cgroupfs.read("/proc/self/fdinfo", str(fd)).partition("mnt_id:")[2].split()[:1]
    finally:
        os.close(fd)
    lines = cgroupfs.read("/proc/self", "mountinfo").split("\n")
    return next((line.partition(" - ")[2].split()[0] for line in lines if line.split()[:1] == mount), None)
