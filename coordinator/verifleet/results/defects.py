"""The kernel defects that built-in verifiers are known to find. A FAIL that shows one is still a FAIL."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec

from verifleet.results.records import Attempt
from verifleet.results.result import Failure
from verifleet_agent.contract.conditions import parse_all

SHIPPED = Path(__file__).with_name("known-defects.toml")


@dataclass(frozen=True)
class Defect:
    verifier: str
    symptom: str
    summary: str
    kernels: tuple[str, ...] = ()  # alternatives, each of conditions joined by commas; any kernel if empty
    warning: str = ""  # the words of a kernel fault that may come with it

    def __str__(self) -> str:
        return f"known kernel defect: {self.summary}"

    def explains(self, attempt: Attempt) -> bool:
        """Only if it accounts for every failure: another one beside it is news."""
        failures = attempt.result.failures
        on_this_kernel = (
            all(condition.holds(attempt.facts) for condition in parse_all(text.split(", ")))
            for text in self.kernels
        )
        return (
            bool(failures) and all(map(self._covers, failures)) and (not self.kernels or any(on_this_kernel))
        )

    def _covers(self, failure: Failure) -> bool:
        words = self.warning if failure.fault else self.symptom
        return bool(words) and words in failure.text


@cache
def known() -> tuple[Defect, ...]:
    return msgspec.convert(tomllib.loads(SHIPPED.read_text())["defect"], tuple[Defect, ...])


def found_by(verifier: str) -> list[Defect]:
    return [defect for defect in known() if defect.verifier == verifier]


def shown_by(attempt: Attempt) -> Defect | None:
    candidates = found_by(attempt.verifier) if attempt.result.failures else []
    return next((defect for defect in candidates if defect.explains(attempt)), None)
