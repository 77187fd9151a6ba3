"""The runs of a bisection that has not ended, so that the same command goes on from them."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec

from verifleet.bisect.symptoms import Outcome

_Line = tuple[str, Outcome]


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self) -> Mapping[str, list[Outcome]]:
        outcomes: dict[str, list[Outcome]] = {}
        for line in self._path.read_bytes().splitlines() if self._path.exists() else ():
            with suppress(msgspec.DecodeError):  # cut short by a crash
                revision, outcome = msgspec.json.decode(line, type=_Line)
                outcomes.setdefault(revision, []).append(outcome)
        return outcomes

    def add(self, revision: str, outcome: Outcome) -> None:
        """Only what was measured: whatever stopped a build or a host may be mended by next time."""
        if outcome.passed or outcome.symptoms:
            with self._path.open("ab") as file:
                file.write(b"\n" + msgspec.json.encode((revision, outcome)))

    def end(self) -> None:
        self._path.unlink(missing_ok=True)
