"""A verifier as the coordinator knows it."""

import hashlib
from dataclasses import dataclass, field

import msgspec

from verifleet.blobs.sources import Source
from verifleet_agent.contract import placeholders
from verifleet_agent.contract.conditions import Condition, parse_all
from verifleet_agent.contract.messages import Program


@dataclass(frozen=True)
class Verifier:
    name: str
    claim: str
    protocol: str
    program: Program
    digest: str
    # Where its blobs come from. One that was read from the store has none.
    sources: tuple[Source, ...] = field(default=(), compare=False)
    path: str | None = field(default=None, compare=False)  # of a script that only its path can choose

    @property
    def needs(self) -> tuple[Condition, ...]:
        return parse_all(self.program.needs)

    @property
    def placeholders(self) -> set[str]:
        """Those that stand for the build under test."""
        found = placeholders.of_program(self.program) | placeholders.of_setup(self.program.setup)
        return found - {placeholders.SCRATCH}

    @classmethod
    def make(cls, name: str, claim: str, protocol: str, program: Program, code: bytes = b"") -> "Verifier":
        """`code` is whatever the verifier runs that is not among its program's files."""
        # Empty settings are left out, so that a setting added in a later release changes no digest.
        settings = {key: value for key, value in vars(program).items() if value}
        described = msgspec.json.encode([claim, protocol, settings, code], order="sorted")
        return cls(name, claim, protocol, program, hashlib.sha256(described).hexdigest())
