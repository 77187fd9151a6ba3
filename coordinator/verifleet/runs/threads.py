"""One thread for each host, so that a slow one delays no other, and Ctrl-C for all of them."""

import errno
import hashlib
import mmap
import socket
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TypeVar

_WIND_DOWN_SECONDS = 15.0
_ROOM_FOR_A_THREAD = 16 << 20

T = TypeVar("T")
R = TypeVar("R")


def for_each(
    items: Sequence[T], work: Callable[[T, threading.Event], R], stop: threading.Event | None = None
) -> list[R]:
    """If one raises, the others still finish. Ctrl-C sets the event, and gives them a moment to wind down."""
    stop = stop or threading.Event()
    waiting = deque(range(len(items)))
    results: dict[int, R] = {}
    failures: list[BaseException] = []

    def take_turns(finished: threading.Event) -> None:
        with suppress(IndexError):
            while not stop.is_set():
                index = waiting.popleft()
                try:
                    results[index] = work(items[index], stop)
                except BaseException as failure:
                    failures.append(failure)
        finished.set()

    # Not Thread.join: once interrupted, it takes a running thread for a finished one.
    running: list[threading.Event] = []
    try:
        while waiting and len(running) < len(items):
            finished = threading.Event()
            try:
                # `start` waits for ever on a thread that gets its stack, and then no memory to begin with.
                mmap.mmap(-1, _ROOM_FOR_A_THREAD, mmap.MAP_PRIVATE).close()
                threading.Thread(target=take_turns, args=(finished,), daemon=True).start()
            except (RuntimeError, MemoryError, OSError):  # no more threads, so those that run share the rest
                if running:
                    break
                raise
            running.append(finished)
        for finished in running:
            finished.wait()
    except KeyboardInterrupt:
        stop.set()
        deadline = time.monotonic() + _WIND_DOWN_SECONDS
        for finished in running:
            finished.wait(max(deadline - time.monotonic(), 0))
        raise
    if failures:
        raise failures[0]
    return [results[index] for index in range(len(items))]


@contextmanager
def exclusive(name: str, stop: threading.Event) -> Iterator[bool]:
    """Waits for a lock across this machine's processes. False if `stop` is set first."""
    # An abstract socket's name goes with its holder, and leaves no file.
    address = f"\0verifleet-{hashlib.sha256(name.encode()).hexdigest()}"
    with socket.socket(socket.AF_UNIX) as lock:
        while not lock.getsockname() and not stop.is_set():
            try:
                lock.bind(address)
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise
                stop.wait(0.2)
        yield bool(lock.getsockname())
