"""Which harmless devices a process may open or make."""

import os
import stat

from verifleet_agent.kit import Blocked, Worker, attempt

NULL, ZERO = "c 1:3", "c 1:5"


def access(worker: Worker) -> str:
    """The answers to reading /dev/null, writing it, and reading /dev/zero."""
    tries = (("/dev/null", os.O_RDONLY), ("/dev/null", os.O_WRONLY), ("/dev/zero", os.O_RDONLY))
    return " ".join(attempt(worker.call, os.open, path, mode) for path, mode in tries)


def read_and_write(worker: Worker) -> str:
    """The answer to opening /dev/null for both at once."""
    return attempt(worker.call, os.open, "/dev/null", os.O_RDWR)


def mknod(worker: Worker) -> str:
    """The answer to making another /dev/null, which this process must be able to."""
    if (answer := attempt(_make_null)) != "ok":
        raise Blocked(f"this login may not make a device ({answer})", "Log in as root outside a container")
    return attempt(worker.call, _make_null)


def _make_null() -> None:
    os.mknod("null", stat.S_IFCHR | 0o600, os.makedev(1, 3))
    os.unlink("null")
