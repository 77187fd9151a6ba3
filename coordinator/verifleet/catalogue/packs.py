"""A team's own verifiers: the folders that `verifier_paths` and `verifleet.packs` entry points name."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from verifleet.catalogue import declarations, scripts
from verifleet.catalogue.supplies import Supplies
from verifleet.catalogue.verifier import Verifier
from verifleet.config import Config
from verifleet.errors import UsageError

ENTRY_POINTS = "verifleet.packs"
_LEFT_OUT = ("__init__.py", "__pycache__")


@dataclass(frozen=True)
class Member:
    name: str
    path: Path
    root: Path  # its pack's folder
    helpers: tuple[Path, ...]  # files and folders beside it

    def is_meant_by(self, given: Path) -> bool:
        """Whether that is its file, or a folder of its pack that it is in."""
        folders = (folder for folder in self.path.parents if folder.is_relative_to(self.root))
        return given.resolve() in (path.resolve() for path in (self.path, *folders))

    def load(self, supplies: Supplies) -> Verifier:
        folder = self.path.parent
        files = (file for helper in self.helpers for file in _files(helper))
        helpers = {str(file.relative_to(folder)): scripts.read_helper(file) for file in files}
        if sum(map(len, helpers.values())) > scripts.MAX_SCRIPT_BYTES:
            raise UsageError(
                f"The helpers in {folder} are too large to send with each verifier",
                "Give the verifier that needs them a [verifiers] table whose path is a folder.",
            )
        return scripts.from_file(self.path, supplies, self.name, helpers=helpers)


def members(config: Config) -> list[Member]:
    """A folder that is missing or empty is refused, or `*` would silently stand for less."""
    found: dict[Path, Member] = {}  # a checkout may be both installed and listed
    for folder, origin in _folders(config):
        if not folder.is_dir():
            raise UsageError(f"{origin}: {folder} is not a folder", "Name the folder of the verifiers.")
        if not (own := list(_in_group(folder, folder))):
            raise UsageError(f"{origin}: {folder} holds no verifier", "Add one, or take the folder out.")
        found |= {member.path.parent.resolve() / member.path.name: member for member in own}
    return list(found.values())


def _folders(config: Config) -> Iterator[tuple[Path, str]]:
    yield from ((path, f"{config.path}: verifier_paths") for path in config.verifier_paths)
    yield from _installed()


@cache
def _installed() -> tuple[tuple[Path, str], ...]:
    """Once, because it reads a file of every package in the environment."""
    from importlib.metadata import entry_points
    from importlib.util import find_spec

    found: list[tuple[Path, str]] = []
    for entry in entry_points(group=ENTRY_POINTS):
        origin, spec = f"The pack {entry.name}", None
        with suppress(ImportError):
            spec = find_spec(entry.module)
        if not spec or not spec.submodule_search_locations:
            raise UsageError(
                f"{origin} names {entry.value}, which is not an installed package",
                "Reinstall it with an entry point that names the package of its verifiers, or uninstall it.",
            )
        found += ((Path(folder), origin) for folder in spec.submodule_search_locations)
    return tuple(found)


def _in_group(folder: Path, root: Path) -> Iterator[Member]:
    prefix = "".join(f"{group}." for group in folder.relative_to(root).parts)
    programs = scripts.in_folder(folder)
    entries = sorted(path for path in folder.iterdir() if _counts(path.name))
    imported = {name for path in entries if path.suffix == ".py" for name in _imports(path)}
    imported -= sys.stdlib_module_names  # `import signal` does not mean a verifier called signal.py
    helpers = tuple(
        path for path in entries if path.name.startswith("_") or (path.stem in imported and _is_library(path))
    )
    yield from (Member(prefix + path.stem, path, root, helpers) for path in programs if path not in helpers)
    for group in entries:
        if group.is_dir() and group not in helpers:
            if group.resolve() in (folder.resolve(), *folder.resolve().parents):
                raise UsageError(f"{group} links to a folder that it is in", "Remove the link.")
            yield from _in_group(group, root)


def _imports(path: Path) -> list[str]:
    with suppress(UsageError):  # said when that verifier is chosen
        return declarations.modules_imported(scripts.read_helper(path))
    return []


def _is_library(path: Path) -> bool:
    """Whether nothing in it says that it is meant to be run."""
    if path.is_dir():
        return (path / "__init__.py").exists() and all(map(_is_library, _programs_below(path)))
    runs = rb"(?m)\A#!|^#[ \t]*///[ \t]*script|^@[\w.]*verifier\b"
    return path.suffix == ".py" and not re.search(runs, scripts.read_helper(path))


def _programs_below(top: Path) -> Iterator[Path]:
    for folder, inner, _ in os.walk(top):
        inner[:] = [name for name in inner if not name.startswith((".", "_"))]
        yield from scripts.in_folder(Path(folder))


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    inside = (each for each in sorted(path.iterdir()) if each.name == "__init__.py" or _counts(each.name))
    return [file for each in inside for file in _files(each)]


def _counts(name: str) -> bool:
    return not (name.startswith(".") or name.endswith("~") or name in _LEFT_OUT)
