"""Stimuli for a worker to carry out, as in `worker.call(loads.touch, LOAD)`."""

from __future__ import annotations

import errno
import mmap
import os
import signal
import struct
import threading
import time
from contextlib import ExitStack, suppress
from typing import Callable, ContextManager, NoReturn, TypeVar

from verifleet_agent.kit.endings import Blocked, Inconclusive
from verifleet_agent.system import cgroupfs
from verifleet_agent.system.libc import libc as libc

T = TypeVar("T")

PAGE = mmap.PAGESIZE
LOAD = 64 << 20
LIGHT_LOAD = 32 << 20
# The kernel charges each CPU 64 pages ahead of use, and a process needs page tables and a stack.
SLACK = (4 << 20) + 64 * PAGE
# How far usage moves by itself: charge batches, and the pages that an idle worker copies.
DRIFT = (1 << 20) + 128 * PAGE
PORTION = max(16 << 20, 1024 * PAGE)
NOBODY = 65534

CLONE_NEWNS, CLONE_NEWCGROUP, CLONE_NEWUSER, CLONE_NEWPID = 0x20000, 0x02000000, 0x10000000, 0x20000000
CLONE_INTO_CGROUP = 1 << 33
_SYS_CLONE3 = 435

_CHUNK = 1 << 18
WRITEBACK_FILESYSTEMS = ("ext2", "ext4", "xfs", "btrfs", "f2fs")  # they know whose pages they write
_CACHING_FILESYSTEMS = (*WRITEBACK_FILESYSTEMS, "ext3", "overlay")
_held = ExitStack()


def hold(resource: ContextManager[T]) -> T:
    """Keeps a mapping or a file until `release`."""
    return _held.enter_context(resource)


def touch(size: int) -> None:
    """Writes to that much anonymous memory, and holds it. Not zeros, which swap would pass over."""
    write_to(hold(mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)))


def touch_small_pages(size: int) -> None:
    """Like `touch`, but usage grows page by page, and not in the steps of transparent huge pages."""
    write_to(small_pages(size))


def small_pages(size: int) -> mmap.mmap:
    """Anonymous memory that is held and not yet touched."""
    memory = hold(mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE))
    with suppress(OSError):  # a kernel without huge ones
        memory.madvise(mmap.MADV_NOHUGEPAGE)
    return memory


def write_to(memory: mmap.mmap) -> None:
    memory[::PAGE] = b"\1" * -(-len(memory) // PAGE)


def fill_tmpfs(size: int) -> None:
    """Holds a file of that size on the kernel's own tmpfs, since a container's /dev/shm may be too small."""
    fd = os.memfd_create("load")
    _held.callback(os.close, fd)
    os.posix_fallocate(fd, 0, size)


def release() -> None:
    """Frees all that is held."""
    _held.close()


def uncached_file(size: int, filesystems: tuple[str, ...] = _CACHING_FILESYSTEMS) -> int:
    """A nameless file on a disk, for workers that are spawned later to `read_through`.

    It is one hole, so that reading it fills the page cache with clean pages and needs no I/O.
    """
    for folder in (os.getcwd(), "/var/tmp", "/tmp"):
        if os.access(folder, os.W_OK) and _filesystem(folder) in filesystems:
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


def dirty(fd: int) -> None:
    """Writes over the whole of an `uncached_file`, and leaves that in the page cache."""
    for offset in range(0, os.fstat(fd).st_size, _CHUNK):
        os.pwrite(fd, b"\1" * _CHUNK, offset)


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


def fork_chain() -> None:
    """Starts a process that forks and exits, as do its successors, so that no list of PIDs is ever right."""
    if os.fork() == 0:
        for _ in range(2000):  # each leaves a zombie
            if os.fork():
                leave()
        sleep_forever()


def start_thread() -> int:
    """Returns the id of a new thread that does nothing."""
    thread = threading.Thread(target=threading.Event().wait)
    try:
        thread.start()
    except RuntimeError:
        raise OSError(errno.EAGAIN, "the thread was refused") from None
    return int(thread.native_id or 0)


def leave() -> NoReturn:
    os._exit(0)


def sleep_forever() -> NoReturn:
    try:
        os.closerange(0, 256)  # or the worker's pipe would outlive the worker
        while True:
            signal.pause()
    finally:
        os._exit(1)


def clone_into(
    directory: str, life: Callable[[], NoReturn] = sleep_forever, flags: int = CLONE_INTO_CGROUP
) -> int:
    """Returns the PID of a child that clone3() has started in that cgroup."""
    fd = os.open(directory, os.O_RDONLY)
    arguments = struct.pack("11Q", flags, 0, 0, 0, signal.SIGCHLD, 0, 0, 0, 0, 0, fd)
    try:
        return libc("syscall", _SYS_CLONE3, arguments, len(arguments)) or life()
    except OSError as error:
        if error.errno not in (errno.ENOSYS, errno.E2BIG, errno.EPERM):
            raise
        raise Blocked(
            f"clone3() does not take a cgroup here ({error.strerror})",
            "Boot Linux 5.7 or later, and let seccomp allow clone3",
        ) from None
    finally:
        os.close(fd)


def become_nobody() -> None:
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)


def unshare(flags: int) -> None:
    """A login that is not root gains the right to from a user namespace of its own."""
    try:
        libc("unshare", flags | (CLONE_NEWUSER if os.geteuid() else 0))
    except OSError as error:
        raise Blocked(
            f"this login may not make namespaces ({error.strerror})",
            "Log in as root outside a container, or allow unprivileged user namespaces",
        ) from None


def _filesystem(folder: str) -> str | None:
    fd = os.open(folder, os.O_PATH)
    try:
        mount = cgroupfs.read("/proc/self/fdinfo", str(fd)).partition("mnt_id:")[2].split()[:1]
    finally:
        os.close(fd)
    lines = cgroupfs.read("/proc/self", "mountinfo").split("\n")
    return next((line.partition(" - ")[2].split()[0] for line in lines if line.split()[:1] == mount), None)
