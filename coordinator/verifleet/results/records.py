"""What a run leaves behind. Everything after the store is a function of these."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import Any

from msgspec import Struct

from verifleet.results.result import Result
from verifleet_agent.contract.conditions import parse_all
from verifleet_agent.contract.facts import PROGRAM, Facts
from verifleet_agent.contract.messages import Artifact, Collected
from verifleet_agent.contract.verdicts import Verdict

# What an attempt has until it is answered, or its host is given up.
PLANNED = Result(
    Verdict.UNREACHABLE, "no answer yet", remedy="If the run has stopped, `verifleet resume` it."
)


@dataclass(frozen=True, slots=True)
class Output:
    stdout: bytes = b""
    stderr: bytes = b""
    files: tuple[Collected, ...] = ()


class RunKind(StrEnum):
    """The command that made a run."""

    RUN = "run"
    NIGHTLY = "nightly"
    SIGNOFF = "signoff"
    WHERE = "where"
    IMPORT = "import"
    AUDIT = "audit"


@dataclass(frozen=True, slots=True)
class Run:
    id: int
    kind: RunKind
    subject: str | None
    started_at: datetime
    finished_at: datetime | None
    artifacts: tuple[Artifact, ...] = ()


@dataclass(frozen=True)
class Probe:
    """A host's facts at one time, and what its configuration promised of them then."""

    id: int
    host: str
    at: datetime  # by the coordinator's clock
    facts: Facts
    warnings: tuple[str, ...] = ()
    promises: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()

    @cached_property
    def comparisons(self) -> dict[int, Any]:
        """A place for `drift.between_probes` to keep its answers."""
        return {}

    @cached_property
    def programs(self) -> Facts:
        return {name: value for name, value in self.facts.items() if name.startswith(PROGRAM)}

    @cached_property
    def broken_promises(self) -> tuple[str, ...]:
        return tuple(str(promise) for promise in parse_all(self.promises) if not promise.holds(self.facts))


@dataclass(frozen=True, slots=True)
class Visit:
    """A host's part in a run: one column of the matrix."""

    host: str
    tags: tuple[str, ...] = ()
    probe: Probe | None = None  # the one that heads the column; a cell that ran later may have another

    @property
    def facts(self) -> Facts:
        return self.probe.facts if self.probe else {}


class WriteOff(StrEnum):
    """Why an attempt was made ERROR without its host's word."""

    LOST = "lost"  # its journal is gone
    ELSEWHERE = "elsewhere"  # its journal is another login's, or in another folder, and may have the answer


class Attempt(Struct, frozen=True, gc=False):
    """One try at one cell. It is UNREACHABLE from the moment it is planned until an answer settles it.

    Quicker to make than a dataclass, as there may be a million.
    """

    id: int
    run: int
    verifier: str
    host: str
    digest: str
    result: Result
    at: datetime  # what its age runs from: the probe before it
    probe: Probe | None = None  # what its host was like when it was sent
    tags: tuple[str, ...] = ()  # its host's, likewise
    unanswered: bool = False  # it was sent, and its host may hold a FAIL that has not been collected
    finished_at: datetime | None = None  # when the result arrived, which `resume` can make much later
    seconds: float | None = None
    exit_status: int | None = None
    suite: str | None = None  # for a case, the verifier that reported it
    parent: int | None = None  # for a case, the attempt that reported it
    imported: bool = False
    artifacts: Mapping[str, str] = {}  # by name, the digests that its host checked
    is_detail: bool = False  # a line of an LTP test, which may come and go: the test is the unit

    @property
    def verdict(self) -> Verdict:
        return self.result.verdict

    @property
    def facts(self) -> Facts:
        return self.probe.facts if self.probe else {}

    def is_about(self, artifacts: Iterable[Artifact]) -> bool:
        return all(artifact.sha256 in self.artifacts.values() for artifact in artifacts)

    @property
    def broken_promises(self) -> tuple[str, ...]:
        return self.probe.broken_promises if self.probe else ()
