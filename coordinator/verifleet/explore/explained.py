"""The findings that somebody has looked into, so that only new ones raise an alarm."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from verifleet import inputs
from verifleet.errors import UsageError
from verifleet.explore.discrepancies import Discrepancy, Kind


@dataclass(frozen=True)
class Explanation:
    name: str  # of a finding, or a glob
    reason: str
    kind: Kind = Kind.DIFFERS

    def covers(self, finding: Discrepancy) -> bool:
        return finding.kind is self.kind and fnmatchcase(finding.name, self.name)


@dataclass(frozen=True)
class _File:
    explained: list[Explanation] = field(default_factory=list)


def read(path: Path) -> list[Explanation]:
    explanations = inputs.typed(inputs.read_toml(path), _File, str(path)).explained
    if bare := next((each for each in explanations if not each.reason.strip()), None):
        raise UsageError(f"{path}: {bare.name!r} has an empty reason", "Say why it is no news.")
    return explanations
