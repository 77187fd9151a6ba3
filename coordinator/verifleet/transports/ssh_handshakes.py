"""The queue of logins to one sshd, which drops some once more than ten are under way."""

import random
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

from verifleet.errors import Unreachable
from verifleet.transports.link import Link

_AT_ONCE = 8
_TRIES = 4


class Dropped(Unreachable):
    """The server hung up before it showed a key, as a busy sshd does."""


class Declined(Unreachable):
    """Fabric could not log in, though the `ssh` program may."""


class Untrusted(Declined):
    """The server's key is unknown, or has changed."""


class Silent(Unreachable):
    def __init__(self, server: str, timeout: float) -> None:
        super().__init__(
            f"{server} did not answer within {timeout:g} s", "Check the host, or raise connect_timeout."
        )
        self.server = server


class _Queue:
    def __init__(self) -> None:
        self.slots = threading.Semaphore(_AT_ONCE)
        self.last_silent = self.last_answered = 0.0


_queues: dict[str, _Queue] = defaultdict(_Queue)
_queues_lock = threading.Lock()


@contextmanager
def in_turn(
    server: str, timeout: float, log_in: Callable[[], AbstractContextManager[Link]]
) -> Iterator[Link]:
    with ExitStack() as stack:
        for tries_left in reversed(range(_TRIES)):
            try:
                with _turn(server, timeout):
                    link = stack.enter_context(log_in())
                break
            except Dropped:
                if not tries_left:
                    raise
            time.sleep(random.uniform(0.1, 0.5))
        yield link


@contextmanager
def _turn(server: str, timeout: float) -> Iterator[None]:
    with _queues_lock:
        queue = _queues[server]
    queued = time.monotonic()
    with queue.slots:
        # Those that queued behind a silent server do not each wait for it again.
        if queue.last_answered < queued < queue.last_silent and time.monotonic() - queued > timeout / 2:
            raise Silent(server, timeout)
        try:
            yield
        except Silent as silence:
            if silence.server == server:  # and not a host behind this jump host
                queue.last_silent = time.monotonic()
            raise
        queue.last_answered = time.monotonic()
