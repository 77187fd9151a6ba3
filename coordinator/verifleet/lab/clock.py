"""Whether a guest's clock runs true.

An emulated kernel measures its time stamp counter as it boots, and on a busy machine may get it wrong many
times over. Every time that a verifier then read would be wrong.
"""

import json
import re
import time
from pathlib import Path

from verifleet.lab import boot, standby, storage
from verifleet.lab.watch import GuestLost, Watch

_TOLERANCE = 0.03


class WrongClock(GuestLost):
    """Another boot will most likely get it right."""


def counter_speed() -> int:
    """This machine's, in units of 100 MHz. An emulated guest keeps to the one that it was saved under."""
    found = re.search(r"(?m)^bogomips\s*: ([0-9.]+)", storage.recall(Path("/proc/cpuinfo")))
    return round(float(found[1]) / 200) if found else 0


def check(started: boot.Started, seconds: float, watch: Watch) -> None:
    """Measures for `seconds`. Slow answers only widen the bounds, so a true clock is never refused."""

    def ask() -> tuple[float, float, float]:
        asked = time.monotonic()
        question = json.dumps(standby.TELL_THE_TIME)
        if not (answer := started.machine.converse(question, boot.patience(started.guest.spec), watch)):
            raise started.machine.lost("The guest booted, but did not tell the time")
        return asked, float(answer), time.monotonic()

    first_asked, first, first_heard = ask()
    watch.pause(seconds)
    last_asked, last, last_heard = ask()
    least, most = last_asked - first_heard, last_heard - first_asked
    if not least * (1 - _TOLERANCE) <= last - first <= most * (1 + _TOLERANCE):
        cause = f"The guest's clock ran {(last - first) / least:.2f} times as fast as this machine's"
        raise WrongClock(cause, started.machine.console.tail())
