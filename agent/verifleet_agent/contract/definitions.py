"""The facts that a configuration defines: `x.NAME` by a command, and `profile.NAME` by conditions."""

from __future__ import annotations

from typing import Iterable

from verifleet_agent.contract.conditions import facts_in, parse_all, truth
from verifleet_agent.contract.facts import MISSING_FROM, OWN, PROFILE, Facts, Value
from verifleet_agent.contract.records import dataclass, field


@dataclass(frozen=True)
class Definitions:
    """By the facts' whole names."""

    commands: dict[str, list[str]] = field(default_factory=dict)
    profiles: dict[str, list[str]] = field(default_factory=dict)

    def behind(self, names: Iterable[str]) -> list[str]:
        """These facts, and all that their profiles are made of."""
        found = list(dict.fromkeys(map(_without_aspect, names)))
        for name in found:
            parts = map(_without_aspect, facts_in(parse_all(self.profiles.get(name, ()))))
            found += [part for part in dict.fromkeys(parts) if part not in found]
        return found

    def only(self, names: Iterable[str]) -> Definitions:
        wanted = self.behind(names)
        return Definitions(
            {name: self.commands[name] for name in wanted if name in self.commands},
            {name: self.profiles[name] for name in wanted if name in self.profiles},
        )

    def undefined(self, names: Iterable[str]) -> list[str]:
        defined = {*self.commands, *self.profiles}
        return [
            name for name in self.behind(names) if name.startswith((OWN, PROFILE)) and name not in defined
        ]

    def with_profiles(self, facts: Facts) -> dict[str, Value]:
        """Decides each profile afresh from the other facts. One that hangs on an unknown fact is unknown."""
        known = {name: value for name, value in facts.items() if not name.startswith(PROFILE)}
        for name in sorted(self.profiles, key=lambda name: len(self.behind([name]))):  # parts first
            needs = parse_all(self.profiles[name])
            known[name + MISSING_FROM] = [str(need) for need in needs if not truth([need], known)]
            if (holds := truth(needs, known)) is not None:
                known[name] = holds
        return known


def _without_aspect(name: str) -> str:
    return PROFILE + name.split(".")[1] if name.startswith(PROFILE) else name
