"""Which lines of a TAP stream tell why a case failed. Producers differ, and a waiver relies on the answer."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

# How bats and Perl begin the comments that explain the result above them.
_OPENER = re.compile(r"#\s+(?:\((?:in test file|in file|from function) |Failed (?:\(TODO\) )?test)")
_MESSAGE = re.compile(r"(\s*)(?:message|error):\s*(?:[|>][-+0-9]*$)?(.*)")
_OF_NO_CASE = ("# Subtest", "# Totals:", "# Looks like you")
_LAST_LINES = 3


@dataclass(frozen=True)
class Remarks:
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    is_own: bool = False  # `after` is this result's for certain


def following(lines: Sequence[str], start: int) -> tuple[tuple[str, ...], int]:
    """What is said from `start` on, below a result, and how many lines are that result's for certain."""
    end = start
    if start < len(lines) and lines[start][:1].isspace() and lines[start].strip() == "---":
        closing = lines[start].replace("---", "...")
        while end < len(lines) and lines[end] != closing and not lines[end][:1].strip():
            end += 1
        if end < len(lines) and lines[end] == closing:
            return _message(lines[start:end]), end + 1 - start
        return (), 0
    while end < len(lines) and lines[end].startswith("#") and not lines[end].startswith(_OF_NO_CASE):
        end += 1
    return comments(lines[start:end]), end - start if end > start and _OPENER.match(lines[start]) else 0


def comments(lines: Sequence[str]) -> tuple[str, ...]:
    said = (line for line in map(str.lstrip, lines) if line.startswith("#"))
    return tuple(filter(None, (line.lstrip("# \t") for line in said if not line.startswith(_OF_NO_CASE))))


def _message(block: Sequence[str]) -> tuple[str, ...]:
    """Of a YAML block: the value of `message` or `error`, on its line or indented below."""
    for number, line in enumerate(block):
        if found := _MESSAGE.match(line):
            said = [found[2].strip("'\"")]
            for more in filter(None, block[number + 1 :]):
                if not more[: len(found[1]) + 1].isspace():
                    break
                said.append(more.strip())
            return tuple(filter(None, said))
    return ()


def come_after(failures: Sequence[Remarks], is_kernels: bool) -> bool:
    """The kernel's tests explain first. For a stranger's, go by the side that explains more failures."""
    if any(remarks.is_own for remarks in failures):
        return True
    return not is_kernels and sum(bool(r.after) - bool(r.before) for r in failures) > 0


def told(remarks: Remarks, after: bool) -> tuple[str, ...]:
    return remarks.after if after else remarks.before[-_LAST_LINES:]
