"""KTAP and TAP as really printed: nested by indentation, in braces, or by the kselftest runner's `# `."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from verifleet.protocols import console, ktap_reasons
from verifleet.protocols.ktap_reasons import Remarks

MAX_DEPTH = 8

_VERSION = re.compile(r"K?TAP version [0-9]+$")
_PLAN = re.compile(r"1\.\.([0-9]{1,9})(?:\s*#\s*(?:(?i:skip)\S*\s*)?(.*))?$")
_RESULT = re.compile(r"(not )?ok(?:\s+([0-9]{1,9})(?![^\s#:]):?)?(?![^\s#])\s*(?:-(?:\s+|$))?(.*)")
# Not in the middle of a word, as in `Cgroup#skip`, and not KTAP's data, as in `# timeout=30`.
_DIRECTIVE = re.compile(
    r"(?i)(?:(?<!\S)#\s*|(?<!\\)#\s+)(skip|todo|xfail|xpass|timeout|error)(?:ped)?\b(?!=):?\s*(.*)"
)
_COMMENT = re.compile(r"(?:^|\s)#(?:\s+|$)(.*)")
_ANYWHERE = re.compile(r"(?:not |(?<![a-z]))ok ([0-9]{1,9})\b")
_BRACE = re.compile(r" \{(?=$| #)")
_DURATION = re.compile(r" in [0-9]{1,12}ms$")


@dataclass(frozen=True)
class Point:
    """One result line."""

    ok: bool
    number: int | None
    description: str
    directive: str  # in upper case, or empty
    comment: str
    remarks: Remarks
    inner: tuple[Stream, ...]


@dataclass
class Stream:
    """One document. A script that runs several tests prints several, one after another."""

    versioned: bool = False
    plan: int | None = None
    plan_comment: str = ""
    points: list[Point] = field(default_factory=list)
    bailed: str | None = None
    # Nested results that no result line followed.
    dangling: tuple[Stream, ...] = ()
    is_kernels: bool = False
    # A line after the last result that holds the next one, behind some other text.
    buried: str | None = None


class TooDeep(ValueError):
    pass


def parse(lines: Sequence[str]) -> tuple[Stream, ...]:
    return _parse(console.without_stamps(console.mended(lines, _are_halves)), 0)


def announces_itself(lines: Sequence[str]) -> bool:
    """Whether the text has a version or a plan."""
    return any(_VERSION.match(line) or _PLAN.match(line) for line in console.without_stamps(lines))


def _are_halves(head: str, rest: str) -> bool:
    head = head.lstrip("# \t")
    if head and ("not ok".startswith(head) or head == "o"):
        return bool(_RESULT.match(head + rest))
    return bool(_RESULT.match(head)) and not _is_syntax(rest.lstrip("# \t"))


def _parse(lines: Sequence[str], depth: int) -> tuple[Stream, ...]:
    if depth > MAX_DEPTH:
        raise TooDeep
    lines = _parents_last(lines)
    # Among numbered results, a bare "ok" is a line of somebody's log.
    numbered = any(match and match[2] for match in map(_RESULT.match, lines))
    streams: list[Stream] = []
    between: list[str] = []

    def current(*, fresh: bool = False) -> Stream:
        if fresh or not streams:
            streams.append(Stream())
        return streams[-1]

    taken = 0
    for position, line in enumerate(lines, 1):
        if taken:
            taken -= 1
        elif _VERSION.match(line):
            if streams and (streams[-1].points or streams[-1].plan is not None):
                streams[-1].dangling, between = _nested(between, depth), []
                current(fresh=True)
            current().versioned = True
            current().is_kernels = line.startswith("K")
        elif plan := _PLAN.match(line):
            stream = current(fresh=current().plan is not None)
            stream.plan, stream.plan_comment = int(plan[1]), plan[2] or ""
        elif line.startswith("Bail out!"):
            current().bailed = line
        elif (result := _RESULT.match(line)) and (result[1] or result[2] or not numbered):
            after, taken = ktap_reasons.following(lines, position)
            current().points.append(_point(result, between, Remarks((), after, bool(taken)), depth))
            current().buried, between = None, []
        else:
            between.append(line)
            if streams:
                _notice(streams[-1], line)
    if dangling := _nested(between, depth):
        current().dangling = dangling
    return tuple(map(_without_durations, streams))


def _notice(stream: Stream, line: str) -> None:
    stream.is_kernels |= line.startswith(("# Totals: pass:", "# selftests: "))
    if any(int(number) == len(stream.points) + 1 for number in _ANYWHERE.findall(line)):
        stream.buried = line


def _parents_last(lines: Sequence[str]) -> Sequence[str]:
    """Perl's Test2 and node-tap can print a result first, and its children after it in braces."""
    ordered = list(lines)
    opened = None
    for position, line in enumerate(lines):
        if _RESULT.match(line):
            opened = position if _BRACE.search(line) else None
        elif line == "}" and opened is not None:
            ordered[opened], ordered[position] = "", _BRACE.sub("", lines[opened], count=1)
            opened = None
    return ordered


def _without_durations(stream: Stream) -> Stream:
    """`bats --timing` ends every name with one."""
    if not stream.versioned and all(_DURATION.search(point.description) for point in stream.points):
        stream.points = [replace(p, description=_DURATION.sub("", p.description)) for p in stream.points]
    return stream


def _point(result: re.Match[str], between: Sequence[str], remarks: Remarks, depth: int) -> Point:
    rest = result[3]
    if found := _DIRECTIVE.search(rest):
        directive, comment = found[1].upper(), found[2]
    else:
        found = _COMMENT.search(rest)
        directive, comment = "", found[1] if found else ""
    description = (rest[: found.start()] if found else rest).strip().replace("\\#", "#")
    inner = _nested(between, depth)
    remarks = replace(remarks, before=() if inner else ktap_reasons.comments(between))
    number = int(result[2]) if result[2] else None
    return Point(not result[1], number, description, directive, comment, remarks, inner)


def _nested(lines: Sequence[str], depth: int) -> tuple[Stream, ...]:
    indented = [line for line in lines if line[:1] in (" ", "\t")]
    margins = [
        len(line) - len(line.lstrip()) for line in _outside_yaml(indented) if _is_syntax(line.lstrip())
    ]
    if margins:
        margin = min(margins)
        return _parse([line[margin:] for line in indented if line[:margin].isspace()], depth + 1)
    quoted = [line[2:] for line in lines if line.startswith("# ")]
    return _parse(quoted, depth + 1) if any(map(_is_syntax, quoted)) else ()


def _is_syntax(line: str) -> bool:
    result = _RESULT.match(line)
    return bool(_VERSION.match(line) or _PLAN.match(line) or (result and result[2]))


def _outside_yaml(lines: Sequence[str]) -> Iterator[str]:
    """TAP 13 lets a block from `---` to `...` follow a result, and hold anything."""
    block: list[str] = []
    for line in lines:
        if block and line == block[0].replace("---", "..."):
            block = []
        elif block or line.strip() == "---":
            block.append(line)
        else:
            yield line
    yield from block  # never closed, so it was only a rule in a log
