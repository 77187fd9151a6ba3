"""A verifier's declaration, and the record of one run of it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Callable, Sequence

from verifleet_agent.kit.cgroup import Cgroup


class Inconclusive(Exception):
    """The stimulus did not land, so the claim was not tested."""


class Trial:
    def __init__(self, scratch: str | None, control: bool) -> None:
        self.control = control
        self.readings: dict[str, int] = {}
        self.units: dict[str, str] = {}
        self.failures: list[str] = []
        self.checks = 0
        self._scratch = scratch

    @property
    def scratch(self) -> Cgroup:
        if self._scratch is None:
            raise Inconclusive("the verifier uses a scratch cgroup, but did not declare scratch=True")
        return Cgroup(self._scratch)

    def record(self, name: str, value: int, unit: str) -> int:
        self.readings[name] = value
        self.units[name] = unit
        return value

    def require(self, landed: bool, otherwise: str) -> None:
        """Proves a step of the procedure. Without it the result is ERROR, neither PASS nor FAIL."""
        if not landed:
            raise Inconclusive(otherwise)

    def expect(self, holds: bool, otherwise: str) -> None:
        """Tests a part of the claim."""
        self.checks += 1
        if not holds:
            self.failures.append(otherwise)


@dataclass(frozen=True)
class Declaration:
    procedure: Callable[[Trial], None]
    claim: str
    needs: tuple[str, ...]
    control: str
    source: str
    scratch: bool
    timeout: float


def verifier(
    *, claim: str, needs: Sequence[str], control: str, source: str, scratch: bool = True, timeout: float = 120
) -> Callable[[Callable[[Trial], None]], Declaration]:
    """`control` says what the procedure changes when `trial.control` is set; that must give FAIL."""
    return lambda procedure: Declaration(procedure, claim, tuple(needs), control, source, scratch, timeout)
