"""Work that is good to have, and that nothing waits for."""

import _thread
from collections.abc import Callable
from contextlib import suppress


def start(work: Callable[[], object]) -> None:
    """Not by `Thread.start`, which waits for ever if the new thread dies at once for want of memory."""
    with suppress(RuntimeError):  # there is no thread to spare
        _thread.start_new_thread(work, ())
