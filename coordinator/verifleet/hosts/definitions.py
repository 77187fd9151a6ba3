"""The facts that `[facts.NAME]` and `[profiles.NAME]` define, beside the profiles that are shipped."""

import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from verifleet import inputs
from verifleet.errors import UsageError, suggestion
from verifleet_agent.contract.conditions import facts_in, parse_all
from verifleet_agent.contract.definitions import Definitions
from verifleet_agent.contract.facts import OWN, PROFILE, lookup


@dataclass(frozen=True)
class _FactTable:
    command: list[str]


@dataclass(frozen=True)
class _ProfileTable:
    needs: str | list[str]


@cache
def shipped() -> Definitions:
    tables = tomllib.loads(Path(__file__).with_name("profiles.toml").read_text())
    return Definitions(profiles={PROFILE + name: table["needs"] for name, table in tables.items()})


def read(facts: Mapping[str, object], profiles: Mapping[str, object], path: Path) -> Definitions:
    """A profile of the user's takes the place of a shipped one with its name."""
    found = Definitions({}, dict(shipped().profiles))
    for name, table in facts.items():
        where = f"{path}: [facts.{name}]"
        command = inputs.typed(table, _FactTable, where).command
        if not command or not command[0] or any("\0" in word for word in command):
            raise UsageError(f"{where}: command names no program", 'Write it as ["cat", "/etc/rack"].')
        found.commands[_named(OWN, name, where)] = command
    for name, table in profiles.items():
        where = f"{path}: [profiles.{name}]"
        needs = inputs.parse_conditions(inputs.typed(table, _ProfileTable, where).needs, f"{where}: needs")
        if not needs:
            raise UsageError(f"{where}: needs is empty, so it would hold on any host", "List its conditions.")
        found.profiles[_named(PROFILE, name, where)] = list(map(str, needs))
    for name in profiles:
        parts = facts_in(parse_all(found.profiles[PROFILE + name]))
        require(found, parts, f"{path}: [profiles.{name}]: ")
        if PROFILE + name in found.behind(parts):
            raise UsageError(f"{path}: the profile {name} is among its own needs", "Break the circle.")
    return found


def require(definitions: Definitions, names: Iterable[str], where: str = "") -> None:
    """A misspelled name would otherwise be a fact that no host has."""
    for name in definitions.undefined(names):
        prefix, table = (OWN, "facts") if name.startswith(OWN) else (PROFILE, "profiles")
        hint = f"Add a [{table}.{name.removeprefix(prefix)}] table to the configuration."
        defined = [
            other for other in (*definitions.commands, *definitions.profiles) if other.startswith(prefix)
        ]
        raise UsageError(f"{where}{name} is not defined", suggestion(name, defined, hint))


def _named(prefix: str, name: str, where: str) -> str:
    if "." in name or not name.isascii() or not lookup(prefix + name):
        raise UsageError(f"{where}: a condition could not spell this name", "Use letters, digits, - and _.")
    return prefix + name
