"""Brings a policy file, the catalogue and the store together for a decision."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from verifleet.catalogue import lookup
from verifleet.catalogue.supplies import Supplies
from verifleet.catalogue.verifier import Verifier
from verifleet.config import Config
from verifleet.errors import UsageError
from verifleet.policy.file import Policy, read_policy
from verifleet.results.subjects import canonical
from verifleet.signoff.basis import Basis, Wanted
from verifleet.signoff.decision import Decision, decide
from verifleet.store import Store


@dataclass(frozen=True)
class Gate:
    """A policy whose patterns have been looked up."""

    policy: Policy
    wanted: Mapping[str, tuple[Wanted, ...]]
    verifiers: Mapping[str, Verifier]

    def decide(self, store: Store) -> Decision:
        """On what the store holds now."""
        seen = store.history.of_subject(self.policy.subject, list(self.verifiers))
        attempts, artifacts = (
            tuple(each.attempt for each in seen),
            store.subjects.artifacts(self.policy.subject),
        )
        return decide(Basis(self.policy, self.wanted, attempts, datetime.now(UTC), artifacts))


def open_gate(path: Path, subject: str, config: Config, store: Store) -> Gate:
    subject = canonical(subject)
    # A host that has left the configuration, or whose results were imported, can still be named.
    policy = read_policy(path, {*config.hosts, *store.history.hosts_of_subject(subject)}, subject)
    wanted: dict[str, tuple[Wanted, ...]] = {}
    verifiers: dict[str, Verifier] = {}
    supplies = Supplies(config)
    for pattern in (pattern for requirement in policy.requirements for pattern in requirement.patterns):
        try:
            found, cases, argument = _look_up(pattern, path.parent, supplies)
        except UsageError as error:
            raise UsageError(f"{path}: {error.cause}", error.next_step) from None
        for verifier in found:
            if verifiers.setdefault(verifier.name, verifier) != verifier:
                raise UsageError(
                    f"{path}: two different verifiers are named {verifier.name!r}", "Rename one of them."
                )
        wanted[pattern] = tuple(
            Wanted(v.name, v.digest, v.claim, cases, _argument(argument, v), v.needs) for v in found
        )
    return Gate(policy, wanted, verifiers)


def _look_up(
    pattern: str, folder: Path, supplies: Supplies
) -> tuple[list[Verifier], str | None, Path | None]:
    """The verifiers, the glob for their cases, and the script or folder if the pattern is one."""
    config = supplies.config
    named, cases = lookup.split(pattern, config, folder)
    places = () if named in config.verifiers else (folder / named, Path(named))
    path = next(filter(os.path.lexists, places), None)
    found = lookup.select(config, [os.path.join(os.curdir, path) if path else named], supplies)
    return found if cases is None else lookup.suites_among(found, named, cases), cases, path


def _argument(path: Path | None, verifier: Verifier) -> str | None:
    if path and path.is_dir():
        file = verifier.program.script or verifier.program.command[0]
        # A pack's verifier in a group lies deeper, and goes by its name.
        return str(path / file) if Path(file).stem == verifier.name else None
    return str(path) if path else None
