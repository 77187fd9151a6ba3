"""A folder for each running guest. QEMU inherits a lock on it, so an unlocked folder is litter."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from verifleet.lab import locks, storage
from verifleet.lab.watch import Watch

_PREFIX = "guest-"


@dataclass(frozen=True)
class Workdir:
    path: Path
    lock: int


def is_live(path: Path) -> bool:
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except FileNotFoundError:
        return False
    try:
        return not locks.try_flock(descriptor, fcntl.LOCK_SH)
    finally:
        os.close(descriptor)


def live() -> list[Path]:
    return [path for path in sorted(storage.folder("running").glob(f"{_PREFIX}*")) if is_live(path)]


def sweep(only: Path | None = None) -> None:
    """Remove the folders of guests that are gone, such as those of a killed command."""
    with locks.locked("running", Watch()):
        for path in [only] if only else storage.folder("running").glob(f"{_PREFIX}*"):
            if not is_live(path):
                storage.remove(path)


@contextmanager
def claim() -> Iterator[Workdir]:
    """A new folder, which is removed afterwards unless a guest is still running in it."""
    sweep()
    with locks.locked("running", Watch()):
        path = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=storage.folder("running")))
        lock = os.open(path, os.O_RDONLY)
        fcntl.flock(lock, fcntl.LOCK_EX)
    try:
        yield Workdir(path, lock)
    finally:
        os.close(lock)
        sweep(path)
