"""The policy file: what a release must prove, and the failures that it may carry."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from verifleet import inputs
from verifleet.errors import UsageError
from verifleet.policy.entries import ANY_HOST, SUBJECT, HostGroup, parse_entry
from verifleet.policy.waivers import Waiver, parse_waiver, waive_defects
from verifleet.results import defects


@dataclass(frozen=True)
class Requirement:
    patterns: tuple[str, ...]
    on_each: tuple[HostGroup, ...]


@dataclass(frozen=True)
class Policy:
    """As it applies to one subject."""

    text: str
    subject: str
    requirements: tuple[Requirement, ...]
    waivers: tuple[Waiver, ...]
    max_age: float | None  # seconds
    allow_imported: bool
    named_hosts: frozenset[str]  # enough of the hosts' names to read the text the same way again
    require_artifact: bool = False
    known_defects: tuple[defects.Defect, ...] = ()

    @property
    def entries(self) -> list[HostGroup]:
        return [entry for requirement in self.requirements for entry in requirement.on_each]

    @property
    def tied_to(self) -> list[str]:
        """The facts that some entry requires to equal the subject."""
        return sorted({fact for entry in self.entries for fact in entry.tied_to})


@dataclass(frozen=True)
class _PolicyTable:
    max_age: float | str | None = None
    allow_imported: bool = False
    require_artifact: bool = False
    require: Any = None
    waive: Any = None
    waive_known_defects: Any = None


@dataclass(frozen=True)
class _RequireTable:
    verifiers: str | list[str]
    on_each: str | list[str] | None = None


def read_policy(path: Path, host_names: Collection[str], subject: str) -> Policy:
    return parse_policy(inputs.read_toml_text(path), host_names, subject, str(path))


def parse_policy(
    text: str,
    host_names: Collection[str],
    subject: str,
    where: str,
    known: tuple[defects.Defect, ...] | None = None,
) -> Policy:
    given = inputs.typed(inputs.parse_toml(text, where), _PolicyTable, where)
    requirements = tuple(
        _requirement(table, host_names, subject, place)
        for table, place in _tables(given.require, "require", where)
    )
    if not requirements:
        raise UsageError(
            f"{where} requires nothing, so it would accept anything",
            "Add a [[require]] table with verifiers.",
        )
    waivers = tuple(
        parse_waiver(table, host_names, subject, place)
        for table, place in _tables(given.waive, "waive", where)
    )
    max_age = None if given.max_age is None else inputs.parse_seconds(given.max_age, f"{where}: max_age")
    entries = [*(e for r in requirements for e in r.on_each), *(e for waiver in waivers for e in waiver.on)]
    named = frozenset(name for entry in entries for name in entry.selector.names if name in host_names)
    known = () if given.waive_known_defects is None else defects.known() if known is None else known
    waivers += waive_defects(given.waive_known_defects, known, where)
    return Policy(
        text,
        subject,
        requirements,
        waivers,
        max_age,
        given.allow_imported,
        named,
        given.require_artifact,
        known,
    )


def read_waivers(path: Path, host_names: Collection[str], subject: str | None) -> tuple[Waiver, ...]:
    """From a policy, or a file with only waivers. With no subject, those that name it are left out."""
    given = inputs.typed(inputs.read_toml(path), _PolicyTable, str(path))
    own = tuple(
        parse_waiver(table, host_names, subject or "", place)
        for table, place in _tables(given.waive, "waive", str(path))
        if subject or SUBJECT not in str(table.get("on"))
    )
    return own + waive_defects(given.waive_known_defects, defects.known(), str(path))


def _tables(value: object, key: str, where: str) -> Iterator[tuple[dict[str, Any], str]]:
    """A single [table] is taken as a list of one."""
    tables = [] if value is None else value if isinstance(value, list) else [value]
    for number, table in enumerate(tables, 1):
        place = f"{where}: [[{key}]] number {number}"
        yield inputs.as_table(table, place), place


def _requirement(table: dict[str, Any], host_names: Collection[str], subject: str, where: str) -> Requirement:
    for key in ("max_age", "allow_imported", "require_artifact", "waive_known_defects"):
        if key in table:
            raise UsageError(f"{where}: {key} is for the whole policy", "Move it above the first table.")
    given = inputs.typed(table, _RequireTable, where)
    patterns = _texts(given.verifiers, f"{where}: verifiers")
    if given.on_each is None:
        return Requirement(patterns, (ANY_HOST,))
    where = f"{where}: on_each"
    entries = (parse_entry(text, host_names, subject, where) for text in _texts(given.on_each, where))
    return Requirement(patterns, tuple(entries))


def _texts(value: str | list[str], where: str) -> tuple[str, ...]:
    texts = tuple(text.strip() for text in ([value] if isinstance(value, str) else value))
    if not texts or not all(texts):
        raise UsageError(f"{where} is empty, or has an empty item", "Fill it in.")
    return texts
