"""Every verifier that a command can name: the built-in ones, the configured ones, and script files."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from verifleet.catalogue import agent_source, declarations, scripts, suites
from verifleet.catalogue.supplies import Supplies
from verifleet.catalogue.verifier import Verifier
from verifleet.config import Config
from verifleet.errors import UsageError, suggestion


def select(config: Config, patterns: Sequence[str] = (), supplies: Supplies | None = None) -> list[Verifier]:
    """The verifiers for some names, globs, script files and folders; all known ones if there is none."""
    supplies = supplies or Supplies(config)
    patterns = [f"{each}.*" if each in config.suites else each for each in patterns] or ["*"]
    known = _known(supplies, patterns)
    chosen: dict[str, Verifier] = {}
    for pattern in patterns:
        for verifier in _matching(pattern, known, supplies):
            if chosen.setdefault(verifier.name, verifier) != verifier:
                raise UsageError(
                    f"Two different verifiers are named {verifier.name!r}", "Rename one of them."
                )
    return sorted(chosen.values(), key=lambda verifier: verifier.name)


def names(config: Config) -> list[str]:
    return sorted(_known(Supplies(config), ["*"]))


def find(config: Config, name: str) -> Verifier | None:
    """The built-in or configured verifier of exactly that name."""
    load = _known(Supplies(config), [name]).get(name)
    return load() if load else None


def _known(supplies: Supplies, patterns: Sequence[str]) -> dict[str, Callable[[], Verifier]]:
    """Loaded only when chosen, so that one broken script or suite does not stop the others."""
    config = supplies.config
    known: dict[str, Callable[[], Verifier]] = {}
    for path in filter(agent_source.is_verifier, agent_source.sources()):
        stem = path.removeprefix(agent_source.VERIFIERS).removesuffix(".py")
        name = stem.replace("/", ".").replace("_", "-")
        known[name] = partial(_built_in, name, path)
    for name, table in config.verifiers.items():
        where = f"{config.path}: [verifiers.{name}]"
        if name in known:
            raise UsageError(f"{where}: a built-in verifier has that name", "Choose another.")
        known[name] = partial(scripts.from_config, name, table, supplies, where)
    starts = [re.split(r"[*?[]", pattern)[0] for pattern in patterns]
    for name in config.suites:
        if any(start.startswith(f"{name}.") or f"{name}.".startswith(start) for start in starts):
            members = suites.members(name, supplies)
            if taken := members.keys() & known.keys():
                raise UsageError(
                    f"{config.path}: [suites.{name}]: another verifier is named {min(taken)}",
                    "Choose another name for the suite.",
                )
            known |= members
    return known


def _matching(pattern: str, known: dict[str, Callable[[], Verifier]], supplies: Supplies) -> list[Verifier]:
    if pattern in known:
        return [known[pattern]()]
    if os.path.isdir(pattern):
        if paths := scripts.in_folder(Path(pattern)):
            return [_script(path, known, supplies) for path in paths]
        raise UsageError(
            f"The folder {pattern} holds no script",
            "A script has a #! line or ends in .py or .sh. ELF programs count too.",
        )
    if os.path.lexists(pattern):
        return [_script(Path(pattern), known, supplies)]
    if names := [name for name in known if fnmatchcase(name, pattern)]:
        return [known[name]() for name in names]
    hint = "`verifleet list` shows the verifiers."
    raise UsageError(f"No verifier, script or folder matches {pattern!r}", suggestion(pattern, known, hint))


def _script(path: Path, known: dict[str, Callable[[], Verifier]], supplies: Supplies) -> Verifier:
    """A file that the configuration also names keeps the settings given there."""
    table = supplies.config.verifiers.get(path.stem)
    if isinstance(table, dict) and supplies.path(str(table.get("path"))).resolve() == path.resolve():
        return known[path.stem]()
    return scripts.from_file(path, supplies)


def _built_in(name: str, path: str) -> Verifier:
    declared = declarations.read(agent_source.sources()[path], name)
    assert declared
    program = replace(declared.program(name), module=path.removesuffix(".py").replace("/", "."))
    shared = f"{path.rpartition('/')[0]}/_"  # procedures that the verifiers of one group have in common
    code = agent_source.digest(path) + agent_source.digest(shared) + agent_source.kit_digest()
    return Verifier.make(name, declared.claim, "json", program, code.encode())
