"""Known failures that somebody has answered for, until a date."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any

from verifleet import inputs
from verifleet.errors import UsageError
from verifleet.hosts.host import Host
from verifleet.policy.entries import ANY_HOST, HostGroup, parse_entry
from verifleet.policy.names import matches_row
from verifleet.results.defects import Defect
from verifleet.results.evidence import Match
from verifleet.results.records import Attempt
from verifleet.results.result import COMPLAINED, Failure
from verifleet_agent.contract.conditions import facts_in


@dataclass(frozen=True)
class Waiver:
    verifier: str
    reason: str
    owner: str
    expires: date  # the last day, in UTC, on which it holds
    on: tuple[HostGroup, ...] = (ANY_HOST,)
    symptom: str | None = None
    digest: str | None = None  # the start of the one version of the verifier that it is for

    def __str__(self) -> str:
        return f"waived by {self.owner} until {self.expires}: {self.reason}"

    def expired(self, now: datetime) -> bool:
        return now.astimezone(UTC).date() > self.expires

    def names(self, row: str) -> bool:
        return matches_row(row, self.verifier)

    def is_about(self, attempt: Attempt) -> bool:
        """By verifier, version and host."""
        rows = filter(None, (attempt.verifier, attempt.suite))
        return (
            any(map(self.names, rows))
            and attempt.digest.startswith(self.digest or "")
            and any(group.match(attempt) is Match.YES for group in self.on)
        )

    def excuses(self, failure: Failure) -> bool:
        """With no symptom it takes any failure of the verifier's, but never a fault of the kernel's."""
        if not failure.fault:
            return (self.symptom or "") in failure.text
        symptom = (self.symptom or "").removeprefix(COMPLAINED)  # as it is when pasted from a reason
        return bool(symptom) and symptom in failure.text


def to_probe(waivers: Iterable[Waiver], host: Host) -> tuple[str, ...]:
    """The facts that tell whether they are about a host. One that is not probed with a FAIL never is."""
    named = set(facts_in(it for waiver in waivers for group in waiver.on for it in group.selector.conditions))
    return tuple(sorted(named.difference(host.definitions.undefined(named))))


@dataclass(frozen=True)
class _WaiveTable:
    verifier: str
    reason: str
    owner: str
    expires: Any
    on: str | list[str] | None = None
    digest: str | None = None
    symptom: str | None = None


@dataclass(frozen=True)
class _KnownDefectsTable:
    owner: str
    expires: Any


def waive_defects(table: object, defects: Iterable[Defect], where: str) -> tuple[Waiver, ...]:
    """A waiver for each, by its own symptom and on its own kernels, from `waive_known_defects`."""
    if table is None:
        return ()
    where = f"{where}: waive_known_defects"
    if not isinstance(table, dict):
        raise UsageError(
            f"{where} does not say who answers for it, and until when",
            'Write waive_known_defects = { owner = "kernel team", expires = 2027-03-01 }.',
        )
    given = vars(inputs.typed(table, _KnownDefectsTable, where))
    tables = (
        {"verifier": it.verifier, "symptom": words, "reason": str(it), "on": list(it.kernels) or None}
        for it in defects
        for words in filter(None, (it.symptom, it.warning))
    )
    return tuple(parse_waiver(each | given, (), "", where) for each in tables)


def parse_waiver(
    table: Mapping[str, object], host_names: Collection[str], subject: str, where: str
) -> Waiver:
    given = inputs.typed(table, _WaiveTable, where)
    for key in ("verifier", "reason", "owner", "symptom"):
        if key in table and not getattr(given, key).strip():
            raise UsageError(f"{where}: {key} is empty", "Fill it in.")
    if given.on == []:
        raise UsageError(f"{where}: on is empty", "Name some hosts, or leave it out to cover them all.")
    texts = [given.on] if isinstance(given.on, str) else given.on or []
    on = tuple(parse_entry(text, host_names, subject, f"{where}: on") for text in texts) or (ANY_HOST,)
    digest = given.digest and given.digest.strip().lower()
    if digest is not None and not re.fullmatch("[0-9a-f]{8,64}", digest):
        raise UsageError(
            f"{where}: digest is not a verifier's digest", "Give its first 8 hex digits or more."
        )
    expires = _day(given.expires, where)
    return Waiver(given.verifier.strip(), given.reason, given.owner, expires, on, given.symptom, digest)


def _day(value: object, where: str) -> date:
    """Only with the year first: 01/02/2027 is two different days."""
    if match := re.fullmatch(r"([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})", str(value).strip()):
        try:
            return date(*map(int, match.groups()))
        except ValueError:
            pass
    raise UsageError(
        f"{where}: expires is {str(value)!r}, not a day", "Write year, month and day, as in 2027-03-01."
    )
