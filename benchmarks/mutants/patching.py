"""One commit of Linux that holds every mutant, each behind the same run-time switch."""

import os
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

SWITCH = "/sys/module/kernel/parameters/mutant"
_BUGS = Path(__file__).with_name("bugs")
_DEFINITION = "int verifleet_mutant;\ncore_param(mutant, verifleet_mutant, int, 0644);\n"


@dataclass(frozen=True)
class Mutant:
    """A table of bugs/AREA.toml. In `replace`, MUTANT is true while it is on, and {found} is `find`."""

    name: str
    number: int
    behaviour: str
    source: str
    file: str
    find: str
    replace: str
    hierarchy: str = "v2"

    @property
    def area(self) -> str:
        return self.name.partition("/")[0]


def load() -> list[Mutant]:
    tables = [
        (f"{path.stem}/{name}", table)
        for path in sorted(_BUGS.glob("*.toml"))
        for name, table in tomllib.loads(path.read_text()).items()
    ]
    return [Mutant(name, number, **table) for number, (name, table) in enumerate(tables, 1)]


def mutate(text: str, mutants: list[Mutant]) -> str:
    """Every place is looked up in the file as it came, so that no mutant depends on another."""
    if astray := [mutant.name for mutant in mutants if text.count(mutant.find) != 1]:
        sys.exit(f"The place of {', '.join(astray)} is not in this tree exactly once. Use Linux 6.12.")
    pieces, done = ["extern int verifleet_mutant;\n"], 0
    for mutant in sorted(mutants, key=lambda mutant: text.index(mutant.find)):
        start = text.index(mutant.find)
        if start < done:
            sys.exit(f"{mutant.name} overlaps another mutant. Give it a shorter `find`.")
        new = mutant.replace.replace("MUTANT", f"(verifleet_mutant == {mutant.number})")
        pieces += [text[done:start], new.replace("{found}", mutant.find)]
        done = start + len(mutant.find)
    return "".join([*pieces, text[done:]])


def commit(repository: Path, clone: Path) -> str:
    """On top of the repository's HEAD, in a clone of it. The same mutants give the same id, and no build."""
    when = "2000-01-01T00:00:00Z"
    env = os.environ | {"GIT_AUTHOR_DATE": when, "GIT_COMMITTER_DATE": when}

    def git(folder: Path, *words: str) -> str:
        who = ("-c", "user.name=mutants", "-c", "user.email=mutants@localhost")
        return subprocess.check_output(["git", "-C", folder, *who, *words], text=True, env=env).strip()

    if not clone.exists():
        git(repository, "clone", "--quiet", "--shared", ".", str(clone))
    git(clone, "checkout", "--quiet", "--force", "--detach", git(repository, "rev-parse", "HEAD"))
    mutants = load()
    for name in {mutant.file for mutant in mutants}:
        path = clone / name
        path.write_text(mutate(path.read_text(), [mutant for mutant in mutants if mutant.file == name]))
    with (clone / "kernel/params.c").open("a") as file:
        file.write(_DEFINITION)
    git(clone, "commit", "--quiet", "--all", "--message", "Mutants")
    return git(clone, "rev-parse", "HEAD")
