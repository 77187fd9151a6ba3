"""What one night amounts to."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from verifleet.changes.diff import Change, Diff
from verifleet.policy.waivers import Waiver
from verifleet.results.matrix import Cell, Matrix
from verifleet.results.observation import CellKey
from verifleet.results.status import Status
from verifleet_agent.contract.verdicts import Verdict


class Steadiness(StrEnum):
    STEADY = "steady"
    FLAKY = "flaky"
    UNCONFIRMED = "unconfirmed"  # no repeat measured it

    @classmethod
    def of(cls, cell: Cell) -> "Steadiness":
        verdicts = [attempt.verdict for attempt in cell.attempts]
        if Verdict.PASS in verdicts:
            return cls.FLAKY
        return cls.STEADY if verdicts.count(Verdict.FAIL) > 1 else cls.UNCONFIRMED


@dataclass(frozen=True)
class Findings:
    matrix: Matrix
    diff: Diff
    waived: Mapping[CellKey, Waiver]  # FAIL cells
    expired: tuple[Waiver, ...]
    promises_changed: bool  # since the night before
    bisections: tuple[str, ...] = ()  # commands that would find the culprits
    lapsed: tuple[CellKey, ...] = ()  # FAIL cells whose waiver has expired since the night before

    @cached_property
    def new_failures(self) -> list[Cell]:
        failing = (c for c in self.diff.changes if c.after and c.after.verdict is Verdict.FAIL)
        changed = {change.key for change in failing if change.waiver is None}
        return [cell for cell in self.failures if (cell.verifier, cell.host) in changed]

    @cached_property
    def failures(self) -> list[Cell]:
        """Those that no waiver covers."""
        failed = (cell for cell in self.matrix.cells if cell.verdict is Verdict.FAIL)
        return [cell for cell in failed if (cell.verifier, cell.host) not in self.waived]

    @cached_property
    def news(self) -> list[Change]:
        return [change for change in self.diff.changes if not change.standing and change.waiver is None]

    @property
    def has_news(self) -> bool:
        return bool(self.news or self.diff.mended or self.promises_changed or self.lapsed)

    @property
    def status(self) -> Status:
        """A waiver takes away an alarm. It does not make an unmeasured cell green."""
        if self.failures or self.diff.status is Status.FAILED:
            return Status.FAILED
        return Status.NOT_PROVEN if self.matrix.in_doubt else Status.GOOD
