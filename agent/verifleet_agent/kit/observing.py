"""Ways of looking that hold on a slow or busy host."""

from __future__ import annotations

import errno
import os
import time
from typing import Any, Callable

from verifleet_agent.contract.messages import TIMEOUT_FACTOR
from verifleet_agent.kit.endings import Inconclusive
from verifleet_agent.system import processes

_STEP_SECONDS = 0.04
_STALLS_IN_A_WINDOW = 16
_LONGEST_WINDOW = 60.0
_HARMLESS_STALL = 0.01  # seconds: an ordinary wait for a turn on the CPU, which costs no quota or budget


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


def best_of(measure: Callable[[], float], enough: float) -> float:
    """For a figure that a busy host can only lower: the first that is enough, or the highest of five.

    The last try waits until the host stops stalling. If it never does, the low figures prove nothing.
    """
    figures = [measure()]
    while figures[-1] < enough and len(figures) < 5:
        if len(figures) == 4 and not eventually(_runs_steadily):
            raise Inconclusive("a figure stayed low while the host kept stalling; try when it is less busy")
        figures.append(measure())
    return max(figures)


def _runs_steadily() -> bool:
    """Spins for half a second. Steady means that stalls took less than a fifth of it."""
    began = now = time.monotonic()
    lost = 0.0
    while now - began < 0.5:
        previous, now = now, time.monotonic()
        lost += max(0, now - previous - _HARMLESS_STALL)
    return lost < (now - began) / 5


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
