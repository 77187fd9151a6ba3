"""The words in which every result is given."""

from __future__ import annotations

from enum import Enum

from verifleet_agent.contract.records import dataclass


class Word(str, Enum):
    def __str__(self) -> str:
        return str(self.value)


class Verdict(Word):
    PASS = "PASS"
    FAIL = "FAIL"
    BLOCKED = "BLOCKED"
    ERROR = "ERROR"
    UNREACHABLE = "UNREACHABLE"

    @property
    def measured(self) -> bool:
        return self in MEASURED


MEASURED = (Verdict.PASS, Verdict.FAIL)
# Of the `json` protocol, and of a packed verifier.
EXIT_CODES = {Verdict.PASS: 0, Verdict.FAIL: 1, Verdict.BLOCKED: 2, Verdict.ERROR: 3}


class Cause(Word):
    """Why a host cannot measure. Where several apply, the first in this order is reported."""

    NOT_BUILT = "not-built"
    DISABLED_AT_BOOT = "disabled-at-boot"
    NOT_MOUNTED = "not-mounted"
    HELD_BY_V1 = "held-by-v1"
    HELD_BY_V2 = "held-by-v2"
    NOT_DELEGATED = "not-delegated"
    READ_ONLY = "read-only"
    THREADED = "threaded"
    OCCUPIED = "occupied"
    MISSING_INTERFACE = "missing-interface"
    NO_SWAP = "no-swap"
    NO_SCRATCH = "no-scratch"
    NO_PRIVILEGE = "no-privilege"
    MISSING_PROGRAM = "missing-program"
    UNMET_NEED = "unmet-need"
    REPORTED = "reported"

    @property
    def rank(self) -> int:
        return _CAUSES.index(self)


_CAUSES = list(Cause)


@dataclass(frozen=True)
class Obstacle:
    """One thing that stands between a host and a measurement."""

    cause: Cause
    reason: str
    remedy: str
