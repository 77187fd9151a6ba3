"""What one attempt gave. A packed verifier carries this module, so it runs on Python 3.8."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Union

from verifleet_agent.contract.faults import Fault
from verifleet_agent.contract.verdicts import Cause, Obstacle, Verdict

Scalar = Union[bool, int, float, str, None]

COMPLAINED = "the kernel complained while it ran: "


@dataclass(frozen=True)
class Reading:
    name: str
    value: Scalar
    unit: str | None = None


@dataclass(frozen=True)
class Failure:
    """One thing that was seen to be wrong: a check of the verifier's, or with `fault`, the kernel itself."""

    text: str
    fault: Fault | None = None
    # It is known to be more than the sum of the cases below it, so their waivers do not cover it.
    own: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Result:
    verdict: Verdict
    reason: str | None = None  # for people; decisions go by `failures`
    cause: Cause | None = None
    remedy: str | None = None
    readings: tuple[Reading, ...] = ()
    notes: tuple[str, ...] = ()
    failures: tuple[Failure, ...] = ()  # a FAIL that lists none has its reason as its one failure
    unfinished: Verdict | None = None  # for a FAIL that did not measure to its end: ERROR or BLOCKED

    def __post_init__(self) -> None:
        if self.verdict is Verdict.FAIL and not self.failures:
            object.__setattr__(self, "failures", (Failure(self.reason or ""),))

    @classmethod
    def blocked(cls, obstacle: Obstacle) -> Result:
        return cls(Verdict.BLOCKED, obstacle.reason, obstacle.cause, obstacle.remedy)

    @property
    def apart_from_failures(self) -> Verdict:
        """The verdict that is left once every failure is waived."""
        return (self.unfinished or Verdict.PASS) if self.verdict is Verdict.FAIL else self.verdict

    @property
    def faults(self) -> tuple[Failure, ...]:
        return tuple(failure for failure in self.failures if failure.fault)

    @property
    def has_own_failure(self) -> bool:
        return any(failure.own for failure in self.failures)

    @property
    def beyond_its_cases(self) -> tuple[Failure, ...]:
        """The failures of a suite that bear on each of its cases."""
        return tuple(failure for failure in self.failures if failure.fault or failure.own)

    def failing(self, failures: Sequence[Failure], reason: str) -> Result:
        """A FAIL with these failures as well, whatever it was before."""
        rest = self.apart_from_failures
        return replace(
            self,
            verdict=Verdict.FAIL,
            reason=reason,
            cause=None,
            remedy=None,
            failures=(*self.failures, *failures),
            unfinished=None if rest is Verdict.PASS else rest,
        )


@dataclass(frozen=True)
class Judgement:
    """A verifier's result. A suite also has one for each case, which becomes the row `SUITE/CASE`."""

    result: Result
    cases: tuple[tuple[str, Result], ...] = ()

    @property
    def has_failures(self) -> bool:
        return bool(self.result.failures) or any(result.failures for _, result in self.cases)
