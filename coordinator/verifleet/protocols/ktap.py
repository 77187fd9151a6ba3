"""The `ktap` protocol: a row for each case, and a suite that must keep to its plan."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from verifleet.protocols import console, ktap_reasons, ktap_syntax, suites
from verifleet.protocols.excerpts import TIMED_OUT, bounded, broke, joined
from verifleet.protocols.ktap_syntax import Point, Stream
from verifleet.protocols.suites import Case
from verifleet.results.result import Judgement, Result
from verifleet_agent.contract.messages import Outcome
from verifleet_agent.contract.verdicts import Verdict

# kselftest's exit codes, each of which a line with that directive must account for.
_EXIT_DIRECTIVES = {2: "XFAIL", 3: "XPASS", 4: "SKIP"}
_SKIP = 4
# What the kselftest runner says of a test that it could not start.
_NOT_STARTED = re.compile(
    r"(?:^|; )(?:exit=12[67]|Warning: file \S+ is (?:missing!|not executable, correct this.))$"
)
_EXITED = re.compile(r"^exit=([0-9]{1,3})$")
_SIGNALLED = 128  # a shell adds this to the signal that killed its command


def read(outcome: Outcome) -> Judgement:
    try:
        streams = ktap_syntax.parse(console.lines_of(outcome.stdout))
    except ktap_syntax.TooDeep:
        return broke(f"printed KTAP that is nested more than {ktap_syntax.MAX_DEPTH} deep")
    if not streams:
        return broke(f"exited {outcome.status} and printed no KTAP", outcome)
    result, cases = _level(streams, says_skip=outcome.status == _SKIP)
    if result.verdict in (Verdict.PASS, Verdict.BLOCKED) and not _explains(streams, outcome.status):
        result = broke(f"reported no failure, but exited {outcome.status}", outcome).result
    if any(stream.plan is None for stream in streams):
        if (outcome.status or 0) > _SIGNALLED:
            result = broke(f"the output was cut short: it has no plan, and exited {outcome.status}").result
        result = replace(result, notes=("it printed no plan, so missing cases would not be noticed",))
    return Judgement(result, tuple(cases))


def has_results(outcome: Outcome) -> bool:
    """Not just a version, or a plan whose results a child process never flushed."""
    try:
        streams = ktap_syntax.parse(console.lines_of(outcome.stdout))
    except ktap_syntax.TooDeep:
        return True
    return any(
        s.bailed or s.dangling or s.plan == 0 or any(p.number or s.plan or not p.ok for p in s.points)
        for s in streams
    )


def _explains(streams: Sequence[Stream], status: int | None) -> bool:
    directives = {point.directive for stream in streams for point in stream.points}
    if any(stream.plan == 0 for stream in streams):
        directives.add("SKIP")
    return not status or _EXIT_DIRECTIVES.get(status) in directives


def _level(streams: Sequence[Stream], *, says_skip: bool) -> tuple[Result, list[Case]]:
    """The result of one level, and its cases with all that are nested in them."""
    points = [point for stream in streams for point in stream.points]
    if len(streams) == 1 and not (streams[0].bailed or streams[0].dangling):
        if streams[0].plan == 0 and not points:
            return suites.skipped(streams[0].plan_comment), []
        if says_skip and _skips_the_rest(streams[0]):
            earlier, cases = _level(
                [replace(streams[0], plan=len(points) - 1, points=points[:-1])], says_skip=False
            )
            is_worse = earlier.verdict in (Verdict.FAIL, Verdict.ERROR)
            return earlier if is_worse else suites.skipped(points[-1].comment), cases

    judged = [case for stream in streams for case in _cases(stream)]
    judged += [
        ("skipped", suites.skipped(s.plan_comment), []) for s in streams if s.plan == 0 and not s.points
    ]
    judged += [
        (
            str(len(s.points) + 1),
            Result(Verdict.ERROR, "it was cut short"),
            _level(s.dangling, says_skip=False)[1],
        )
        for s in streams
        if s.dangling
    ]
    own = suites.distinct((name, result) for name, result, _ in judged)
    rows: list[Case] = []
    for (name, result), (_, _, inner) in zip(own, judged):
        rows += [(name, result), *((f"{name}/{part}", found) for part, found in inner)]
    return suites.summarize(own, next(filter(None, map(_problem, streams)), None)), rows


def _skips_the_rest(stream: Stream) -> bool:
    """Once it has printed a plan, kselftest gives up with one nameless skip, numbered one too high."""
    seen = len(stream.points)
    if not seen or stream.points[-1].directive != "SKIP" or stream.points[-1].description:
        return False
    return stream.points[-1].number == seen + 1 or seen == 1 < (stream.plan or 0)


def _cases(stream: Stream) -> Iterator[tuple[str, Result, list[Case]]]:
    failures = [point.remarks for point in stream.points if not (point.ok or point.directive)]
    after = ktap_reasons.come_after(failures, stream.is_kernels)
    for position, point in enumerate(stream.points, 1):
        yield (_name(point, position), *_case(point, ktap_reasons.told(point.remarks, after)))


def _problem(stream: Stream) -> str | None:
    seen = len(stream.points)
    # A kselftest also bails out after its last case, only to say that some failed.
    if stream.bailed and not (stream.plan == seen and any(not point.ok for point in stream.points)):
        return stream.bailed
    if stream.plan is not None and stream.plan != seen:
        what = "was cut short" if seen < stream.plan else "disagrees with its plan"
        return f"the output {what}: it planned {stream.plan} cases and reported {seen}"
    if stream.dangling:
        return "the output was cut short: nested cases have no parent"
    if stream.plan is None and not seen:
        return "the output was cut short: it has no plan and no case"
    if stream.plan is None and not stream.versioned and all(p.number is None for p in stream.points):
        return "the output is not KTAP: it has no version, no plan and no numbered case"
    if stream.plan is None and stream.buried:
        return f"a result is behind other text, and no plan tells how many there are: {stream.buried}"
    numbers = [position if p.number is None else p.number for position, p in enumerate(stream.points, 1)]
    for position, number in enumerate(sorted(numbers), 1):  # TAP 14 allows any order
        if number != position:
            return f"the output disagrees with its plan: case {position} is numbered {number}"
    return None


def _name(point: Point, position: int) -> str:
    """kselftest may put the name after the directive."""
    return point.description or (point.comment if point.directive else "") or str(point.number or position)


def _case(point: Point, diagnostics: Sequence[str]) -> tuple[Result, list[Case]]:
    own = _own_result(point, diagnostics)
    if not point.inner:
        return own, []
    below, cases = _level(point.inner, says_skip=own.verdict is Verdict.BLOCKED)
    if own.verdict is Verdict.FAIL:
        failed = below if below.verdict is Verdict.FAIL else own
        if below.verdict is Verdict.ERROR:
            return suites.ended_early(failed, str(below.reason)), cases
        status = _EXITED.search(point.comment)
        crashed = status and int(status[1]) > _SIGNALLED
        return suites.ended_early(failed, f"it ended with {point.comment}") if crashed else failed, cases
    if own.verdict is Verdict.ERROR:
        return own, cases
    if own.verdict is Verdict.BLOCKED and below.verdict is Verdict.PASS:
        return own, cases
    return below, cases


def _own_result(point: Point, diagnostics: Sequence[str]) -> Result:
    said = point.comment if point.description or not point.directive or " " in point.comment else ""
    if point.directive == "SKIP":
        return suites.skipped(said)
    if point.directive == "TODO":
        return suites.skipped(joined("marked TODO", said))
    if point.directive in ("TIMEOUT", "ERROR"):
        what = TIMED_OUT if point.directive == "TIMEOUT" else "the suite reported an error"
        return Result(Verdict.ERROR, joined(what, said))
    if point.directive == "XFAIL":
        return Result(Verdict.PASS, joined("failed, as the suite expects", said))
    if point.ok:
        return suites.PASSED
    why = "; ".join(filter(None, (*diagnostics, said)))
    if _NOT_STARTED.search(why):
        return Result(Verdict.ERROR, joined("it could not be run", why))
    return suites.in_its_own_right(Result(Verdict.FAIL, bounded(why) or "the suite reported `not ok`"))
