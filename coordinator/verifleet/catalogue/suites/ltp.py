"""An installed tree of the Linux Test Project. Each test is started as kirk starts it."""

import os
import re
from collections.abc import Callable, Collection, Sequence
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import Any

import msgspec

from verifleet.catalogue.suites import ltp_needs
from verifleet.catalogue.suites.tree import Test, Tests, entries, text_of
from verifleet.errors import UsageError, suggestion

_OWN_SECONDS = 30  # what LTP allows a test besides its stated timeout and runtime
_MARGIN = 5  # on a debug kernel LTP's own watchdog, which says more than ours, waits four times as long
_FILE_SYSTEMS = 10
_UNKNOWN_SECONDS = 3600
_MAX_SECONDS = 86400

_SCRIPT = """\
cd "$1" && export LTPROOT="$PWD" && cd testcases/bin || exit 127
export PATH="$PATH:$PWD" TMPDIR="${TMPDIR:-/tmp}" LTP_COLORIZE_OUTPUT=0
export LTP_TIMEOUT_MUL="${LTP_TIMEOUT_MUL:-${VERIFLEET_TIMEOUT_FACTOR:-1}}"
eval "set --; $2"
"""


class _Metadata(msgspec.Struct):
    tests: dict[str, dict[str, Any]] = {}


def tests(tree: Path, lists: Sequence[str], env: Collection[str], where: str) -> Tests:
    """`env` names the variables that the user sets."""
    folder = tree / "runtest"
    if not os.path.isdir(folder):
        raise UsageError(
            f"{where}: {tree} has no folder runtest", "Name the folder that `make install` makes."
        )
    known = sorted(path.name for path in folder.glob("*"))
    if not lists:
        raise UsageError(f"{where} needs runtest", f'Name lists in {folder}, such as runtest = ["syscalls"].')
    commands: dict[str, str] = {}
    for name in lists:
        if name not in known:
            raise UsageError(f"{where}: {folder} has no list {name!r}", suggestion(name, known))
        for number, line in entries(folder / name):
            tag, *rest = line.split(maxsplit=1)
            if not rest or rest[0].startswith("#"):
                raise UsageError(
                    f"{folder / name}, line {number}: {tag} has no command", "Write TAG COMMAND."
                )
            # Some tags stand for two commands, and both must run.
            names = (tag.replace("/", ".") + (f".{n}" if n > 1 else "") for n in count(1))
            commands[next(each for each in names if commands.get(each, rest[0]) == rest[0])] = rest[0]
    metadata = cache(partial(_metadata, tree / "metadata" / "ltp.json"))
    return {tag: partial(_describe, tree, command, metadata, env) for tag, command in commands.items()}


def _metadata(path: Path) -> dict[str, dict[str, Any]]:
    try:
        return msgspec.json.decode(text_of(path), type=_Metadata).tests if os.path.lexists(path) else {}
    except (msgspec.DecodeError, RecursionError) as error:
        raise UsageError(
            f"{path} cannot be read: {error}", "Install LTP again, or remove the file."
        ) from None


def _describe(
    tree: Path, command: str, metadata: Callable[[], dict[str, dict[str, Any]]], env: Collection[str]
) -> Test:
    program = command.split()[0]
    # One source may be built as NAME, NAME_16 and NAME_64.
    about = metadata().get(program) or metadata().get(re.sub("_(?:16|64)$", "", program), {})
    needs = ltp_needs.of(about, env, lambda name: os.path.lexists(tree / "testcases" / "bin" / name))
    return Test(f"LTP's `{command}` passes.", "ltp-test", _SCRIPT, [command], _seconds(about), needs)


def _seconds(about: dict[str, Any]) -> float:
    times = [about.get(key, 0) for key in ("timeout", "runtime", "min_runtime", "max_runtime")]
    stated = [ltp_needs.number(each) for each in (*times, about.get("test_variants", 1))]
    numbers = [each for each in stated if each is not None]
    if not about or numbers != stated:
        return _UNKNOWN_SECONDS
    rounds = (numbers.pop() or 1) * (
        _FILE_SYSTEMS if {"all_filesystems", "filesystems"} & about.keys() else 1
    )
    return min(_MARGIN * (_OWN_SECONDS + sum(numbers)) * rounds, _MAX_SECONDS)
