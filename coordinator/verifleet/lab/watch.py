"""How a caller follows and interrupts the lab's long steps, and the ways they fail."""

import os
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from verifleet.errors import Unreachable, VerifleetError


class LabError(VerifleetError):
    """This machine cannot build or start a guest: a program, the archive or disk space is missing."""


class Interrupted(Unreachable):
    """The caller set `Watch.stop`."""


class GuestLost(Unreachable):
    """A guest did not come up, or went away."""

    def __init__(self, cause: str, console: str) -> None:
        super().__init__(cause)
        self.console = console


class Aside(str):
    """A step that is quick, or only a wait."""


@dataclass(frozen=True)
class Watch:
    stop: threading.Event = field(default_factory=threading.Event)
    say: Callable[[str], None] = lambda step: None

    def pause(self, seconds: float = 0.05) -> None:
        """One beat of a polling loop. Every wait in the lab goes through here."""
        if self.stop.wait(seconds):
            raise Interrupted("Interrupted while the lab was starting the guest")


def on_terminal(host: str) -> Callable[[str], None]:
    """For a run: names the steps that take long, if someone is looking."""

    def say(step: str) -> None:
        if os.isatty(2) and not isinstance(step, Aside):
            sys.stderr.write(f"{host}: {step}\n")

    return say
