"""How to take back what a verifier changed outside its scratch cgroup, even if it was killed meanwhile.

The log is in /run, which only root can write, and which a reboot clears along with the changes.
"""

from __future__ import annotations

import fcntl
import json
import os
from contextlib import suppress
from typing import Callable

from verifleet_agent.system import cgroupfs

LOG = "/run/verifleet.undo"

_STEPS: dict[str, Callable[..., object]] = {
    step.__name__: step for step in (cgroupfs.write, cgroupfs.remount, cgroupfs.destroy)
}


class UndoLog:
    """Locked until its process has ended, so that no other agent undoes a change that is still in use."""

    def __init__(self) -> None:
        self._fd = os.open(LOG, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        fcntl.flock(self._fd, fcntl.LOCK_EX)

    def note(self, step: Callable[..., object], *arguments: str) -> None:
        """Before the change is made."""
        os.write(self._fd, json.dumps([step.__name__, *arguments]).encode() + b"\n")


def replay() -> list[str]:
    """Undoes every change, the last one first. Returns a note for each that stays."""
    notes = []
    with suppress(OSError), open(LOG, "r+b") as log:
        fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
        for step, *arguments in map(json.loads, reversed(log.readlines())):
            try:
                if _STEPS[step](*arguments) is False:
                    notes.append(f"could not remove the cgroup {arguments[0]}")
            except OSError as error:
                notes.append(f"could not undo a change to the host: {error}")
        log.truncate(0)
    return notes
