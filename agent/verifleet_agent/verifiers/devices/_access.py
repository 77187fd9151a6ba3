"""Which harmless devices a process may open."""

import os

from verifleet_agent.kit import Worker, attempt

NULL, ZERO = "c 1:3", "c 1:5"


def access(worker: Worker) -> str:
    """The answers to reading /dev/null, writing it, and reading /dev/zero."""
    tries = (("/dev/null", os.O_RDONLY), ("/dev/null", os.O_WRONLY), ("/dev/zero", os.O_RDONLY))
    return " ".join(attempt(worker.call, os.open, path, mode) for path, mode in tries)
