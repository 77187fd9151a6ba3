"""Taking turns at the lab's cache, among threads and commands."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager

from verifleet.lab import storage
from verifleet.lab.watch import Aside, Watch


def try_flock(descriptor: int, mode: int = fcntl.LOCK_EX) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def locked(name: str, watch: Watch, *, shared: bool = False, waiting: str = "") -> Iterator[None]:
    """Exclude other threads and other commands. The kernel lets go when the holder dies."""
    with (storage.folder("locks") / name).open("a") as file:
        while not try_flock(file.fileno(), fcntl.LOCK_SH if shared else fcntl.LOCK_EX):
            if waiting:
                watch.say(Aside(waiting))
                waiting = ""
            watch.pause()
        yield


@contextmanager
def in_use(watch: Watch) -> Iterator[None]:
    """Keep `lab prune` away from entries that have been looked up and are yet to be opened."""
    with storage.explained(), locked("prune", watch, shared=True):
        yield
