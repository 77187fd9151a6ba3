"""Ways of looking that hold on a slow or busy host."""

from __future__ import annotations

import contextlib
import errno
import os
import threading
import time
from typing import Any, Callable, Iterator, Sequence, TypeVar

from verifleet_agent.contract.messages import TIMEOUT_FACTOR
from verifleet_agent.kit.endings import Inconclusive
from verifleet_agent.system import processes

_STEP_SECONDS = 0.04
_STALLS_IN_A_WINDOW = 16
_LONGEST_WINDOW = 60.0
_NAP_SECONDS = 0.005
_HARMLESS_STALL = 0.01  # seconds: an ordinary wait for a turn on the CPU, which costs no quota or budget

_Figure = TypeVar("_Figure")


def attempt(action: Callable[..., object], *arguments: Any) -> str:
    """The kernel's answer to a request that it may refuse: "ok", or a name such as "EBUSY"."""
    try:
        action(*arguments)
    except OSError as error:
        if error.errno == errno.EOPNOTSUPP:  # on Linux also ENOTSUP, which the kernel never calls it
            return "EOPNOTSUPP"
        return errno.errorcode.get(error.errno or 0, str(error))
    return "ok"


def eventually(condition: Callable[[], object], seconds: float = 20) -> bool:
    """Polls until the condition holds. False if it never did."""
    deadline = time.monotonic() + seconds * max(1, float(os.environ.get(TIMEOUT_FACTOR, 1)))
    while True:
        late = time.monotonic() > deadline  # read first, so that a stall cannot pass for a failure
        if condition():
            return True
        if late:
            return False
        time.sleep(0.01)


def unstalled(measure: Callable[[], _Figure]) -> _Figure:
    """Repeats a measurement until stalls took under a fifth of it. More could hide too high a rate."""
    figures: list[_Figure] = []

    def went_steadily() -> bool:
        with _stalls() as lost:
            began = time.monotonic()
            figures.append(measure())
            took = time.monotonic() - began
        return sum(lost) <= took / 5

    if not eventually(went_steadily):
        raise Inconclusive("the host kept stalling, so no rate can be trusted; try when it is less busy")
    return figures[-1]


@contextlib.contextmanager
def _stalls() -> Iterator[list[float]]:
    """The seconds that a sleeping thread lost each time that it woke late."""
    lost: list[float] = []
    done = threading.Event()

    def watch(previous: float) -> None:
        ended = False
        while not ended:
            ended = done.wait(_NAP_SECONDS)
            now = time.monotonic()
            lost.append(max(0, now - previous - _NAP_SECONDS - _HARMLESS_STALL))
            previous = now

    watcher = threading.Thread(target=watch, args=[time.monotonic()])
    watcher.start()
    try:
        yield lost
    finally:
        done.set()
        watcher.join()


def best_of(measure: Callable[[], float], enough: float, *, capped: bool = False) -> float:
    """For a figure that a busy host can only lower: the first that is enough, or the highest of five.

    The last try is an unstalled one, so that a figure that stays low is not the host's doing. If what is
    measured is `capped` by an upper bound too, every try is, so that stalls cannot bring it under that bound.
    """
    return best_of_each(lambda: [measure()], [enough], capped=capped)[0]


def best_of_each(
    measure: Callable[[], Sequence[float]], enough: Sequence[float], *, capped: bool = False
) -> list[float]:
    """Like `best_of`, for figures that are measured together. A try is the last if each of them is enough."""
    tries: list[Sequence[float]] = []
    for tries_left in range(4, -1, -1):
        tries.append(unstalled(measure) if capped or not tries_left else measure())
        if all(figure >= least for figure, least in zip(tries[-1], enough)):
            break
    return [max(figures) for figures in zip(*tries)]


def steady_window(seconds: float, *, since: float) -> None:
    """Waits until that long after `since`, a monotonic time, and until no stall is over a 16th of the wait.

    When a hypervisor takes a CPU away, the guest bills the gap to whichever task was running.
    """
    previous = since
    worst = 0.0
    while previous - since < max(seconds, _STALLS_IN_A_WINDOW * worst):
        if previous - since > _LONGEST_WINDOW:
            raise Inconclusive(f"the host stalled for {worst:.1f} s, which is too long to measure CPU time")
        time.sleep(_STEP_SECONDS)
        now = time.monotonic()
        worst, previous = max(worst, now - previous - _STEP_SECONDS), now


def ancestors(pid: int) -> list[int]:
    """A process's parent, then its parent, and so on."""
    found: list[int] = []
    while True:
        stat = processes.read_stat(pid)
        if stat is None:
            raise Inconclusive(f"process {pid} cannot be seen")
        if not stat.parent:
            return found
        pid = stat.parent
        found.append(pid)
