"""Every verifier that a command can name: built in, in a pack, configured, or a script file."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from verifleet import agent_source, protocols
from verifleet.catalogue import declarations, packs, scripts, suites
from verifleet.catalogue.supplies import Supplies
from verifleet.catalogue.verifier import Verifier
from verifleet.config import Config
from verifleet.errors import UsageError, suggestion
from verifleet_agent import boot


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


def select_cases(config: Config, patterns: Sequence[str]) -> tuple[list[Verifier], dict[str, list[str]]]:
    """Also takes `SUITE/CASE`. With the verifiers come the globs of those that are wanted in part."""
    supplies = Supplies(config)
    parts = [split(pattern, config) for pattern in patterns]
    verifiers = select(config, [suite for suite, _ in parts], supplies)
    cases: dict[str, list[str]] = {}
    for suite, glob in parts:
        if glob is not None:
            for verifier in suites_among(select(config, [suite], supplies), suite, glob):
                cases.setdefault(verifier.name, []).append(glob)
    if not cases:
        return verifiers, {}
    whole = [suite for suite, glob in parts if glob is None]
    in_full = {verifier.name for verifier in select(config, whole, supplies)} if whole else set()
    wanted = [verifier for verifier in verifiers if verifier.name in in_full or verifier.name in cases]
    return wanted, {name: globs for name, globs in cases.items() if name not in in_full}


def split(pattern: str, config: Config, folder: Path = Path()) -> tuple[str, str | None]:
    """What names verifiers, and the glob for their cases. A script's path may also start at `folder`."""
    if pattern not in config.verifiers and not (
        os.path.lexists(folder / pattern) or os.path.lexists(pattern)
    ):
        for slash in re.finditer("(?<=.)/(?=.)", pattern):
            suite = pattern[: slash.start()]
            if suite in config.verifiers or not (os.path.isdir(folder / suite) or os.path.isdir(suite)):
                return suite, pattern[slash.end() :]
    return pattern, None


def suites_among(found: Sequence[Verifier], pattern: str, cases: str) -> list[Verifier]:
    if with_cases := [verifier for verifier in found if verifier.protocol in protocols.SUITES]:
        return with_cases
    raise UsageError(
        f"'{pattern}/{cases}' names cases, but {pattern} is not a suite", f"Name {pattern} whole."
    )


def names(config: Config) -> list[str]:
    return sorted(_known(Supplies(config), ["*"]))


def find(config: Config, name: str) -> Verifier | None:
    """The known verifier of exactly that name."""
    load = _known(Supplies(config), [name]).get(name)
    return load() if load else None


def built_ins() -> dict[str, Verifier]:
    return {name: load() for name, load in _built_ins().items()}


def _built_ins() -> dict[str, Callable[[], Verifier]]:
    known: dict[str, Callable[[], Verifier]] = {}
    for path in filter(boot.is_verifier, agent_source.sources()):
        stem = path.removeprefix(boot.VERIFIERS).removesuffix(".py")
        name = stem.replace("/", ".").replace("_", "-")
        known[name] = partial(_built_in, name, path)
    return known


def _known(supplies: Supplies, patterns: Sequence[str]) -> dict[str, Callable[[], Verifier]]:
    """Loaded only when chosen, so that one broken script or suite does not stop the others."""
    config = supplies.config
    known = _built_ins()
    owners = dict.fromkeys(known, "a built-in verifier")

    def add(name: str, where: str, load: Callable[[], Verifier]) -> None:
        if name in known:
            raise UsageError(f"{where}: {owners[name]} has that name", "Choose another.")
        known[name], owners[name] = load, where

    for member in packs.members(config):
        add(member.name, str(member.path), partial(member.load, supplies))
    for name, table in config.verifiers.items():
        where = f"{config.path}: [verifiers.{name}]"
        add(name, where, partial(scripts.from_config, name, table, supplies, where))
    starts = [re.split(r"[*?[]", pattern)[0] for pattern in patterns]
    for name in config.suites:
        if any(start.startswith(f"{name}.") or f"{name}.".startswith(start) for start in starts):
            members = suites.members(name, supplies)
            if taken := {name, *members} & known.keys():
                raise UsageError(
                    f"{config.path}: [suites.{name}]: another verifier is named {min(taken)}",
                    "Choose another name for the suite.",
                )
            known |= members
    return known


def _matching(pattern: str, known: dict[str, Callable[[], Verifier]], supplies: Supplies) -> list[Verifier]:
    if pattern in known:
        return [known[pattern]()]
    # A pack's verifier is the same, whether it is chosen by its name or by its path.
    members = packs.members(supplies.config) if os.path.lexists(pattern) else []
    if packed := [member for member in members if member.is_meant_by(Path(pattern))]:
        return [known[member.name]() for member in packed]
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
    """A file keeps the settings of a `[verifiers]` table that has its stem and its path."""
    table = supplies.config.verifiers.get(path.stem)
    if isinstance(table, dict) and supplies.path(str(table.get("path"))).resolve() == path.resolve():
        return known[path.stem]()
    return replace(scripts.from_file(path, supplies), path=os.path.abspath(path))


def _built_in(name: str, path: str) -> Verifier:
    declared = declarations.read(agent_source.sources()[path], name)
    assert declared
    program = replace(declared.program(name), module=path.removesuffix(".py").replace("/", "."))
    shared = f"{path.rpartition('/')[0]}/_"  # procedures that the verifiers of one group have in common
    code = agent_source.digest(path) + agent_source.digest(shared) + agent_source.kit_digest()
    return Verifier.make(name, declared.claim, "json", program, code.encode())
