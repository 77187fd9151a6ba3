"""The `ltp` protocol: result lines, the Summary block, and an exit code that is a mask."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from verifleet.protocols import console, suites
from verifleet.protocols.excerpts import bounded, broke
from verifleet.results.result import Judgement, Result
from verifleet_agent.contract.messages import Outcome
from verifleet_agent.contract.verdicts import Verdict

_TFAIL, _TBROK, _TWARN, _TCONF = 1, 2, 4, 32
_KINDS = {"passed": "TPASS", "failed": "TFAIL", "broken": "TBROK", "skipped": "TCONF", "warnings": "TWARN"}
# `abort01.c:62: TPASS: ...` from the C library, `du01 2 TPASS: ...` from the shell's, and
# `fork01    1  TPASS  :  ...` from the old C library, which prints no summary.
_LINE = re.compile(r"(?:(\S+:[0-9]+):|(\S+) +([0-9]+))? *(TPASS|TFAIL|TBROK|TCONF|TWARN)( *): *(.*)")
_VERSION, _TIMEOUT = "TINFO: LTP version: ", "TINFO: Overall timeout per run is "
_NEW_SHELL = re.compile("TINFO: (?:timeout per run is|Running: )")
_COUNT = re.compile(rf" *({'|'.join(_KINDS)}):? +([0-9]{{1,9}})$")


def read(outcome: Outcome) -> Judgement:
    status = outcome.status or 0
    of_stderr = console.lines_of(outcome.stderr)
    lines = [*console.lines_of(outcome.stdout), *of_stderr]
    found = [match for line in lines if (match := _LINE.match(line[:4000]))]
    cases = suites.distinct((_name(m, n), _result(m[4], m[6])) for n, m in enumerate(found, 1))
    printed: Counter[str] = Counter(match[4] for match in found)
    summary = _summary(lines)
    counts = printed if summary is None else printed | summary

    problem = None
    if status & ~(_TFAIL | _TBROK | _TWARN | _TCONF):
        problem = f"exited {status}, which is no mask of LTP's results"
    elif summary is None and not found and status != _TCONF:
        problem = f"exited {status} and printed no LTP results"
    elif summary is None and not status and _owes_a_summary(found, lines, of_stderr):
        problem = "the output was cut short: it has no Summary"
    elif summary is not None and _one_never_ended(lines):
        problem = "a test began, and never printed its Summary"
    elif status & _TFAIL and not counts["TFAIL"]:
        problem = f"exited {status}, which means TFAIL, but reported no failure"
    elif summary is not None and printed["TPASS"] > summary["TPASS"]:
        problem = f"printed {printed['TPASS']} passes, but its Summary has {summary['TPASS']}"
    result = broke(problem, outcome).result if problem else _overall(status, counts, cases)
    unlisted = list(_unlisted(status, counts, printed)) if printed["TFAIL"] else []
    if result.failures:  # one that has no line may belong to any
        lineless = (failure for _, case in unlisted for failure in suites.in_its_own_right(case).failures)
        result = replace(result, failures=(*result.failures, *lineless))
    return Judgement(result, (*cases, *unlisted))


def _owes_a_summary(found: Sequence[re.Match[str]], lines: Sequence[str], of_stderr: Sequence[str]) -> bool:
    """The old libraries print none. The shell's differs from its successor only in using standard output."""
    is_new_shell = any(_LINE.match(line[:4000]) for line in of_stderr) or any(map(_NEW_SHELL.search, lines))
    return not all(match[5] or (match[2] and not is_new_shell) for match in found)


def _one_never_ended(lines: Sequence[str]) -> bool:
    """Of several that ran in a row. A test may repeat its timeout, so its version is the better sign."""
    opening = _VERSION if any(_VERSION in line for line in lines) else _TIMEOUT
    is_running = False
    for line in lines:
        if opening in line and is_running:
            return True
        is_running = opening in line or (is_running and line.strip() != "Summary:")
    return is_running


def _unlisted(status: int, counts: Counter[str], printed: Counter[str]) -> Iterator[suites.Case]:
    """Rows for what only the Summary or the mask tells, or waiving the printed failures would hide it."""
    more = counts - printed
    if more["TFAIL"]:
        yield "unlisted failures", Result(Verdict.FAIL, f"its Summary counts {more['TFAIL']} more")
    if (
        more["TBROK"]
        or more["TWARN"]
        or (status & (_TBROK | _TWARN) and not counts["TBROK"] + counts["TWARN"])
    ):
        yield "unlisted errors", Result(Verdict.ERROR, "it reported TBROK or TWARN, and printed no such line")


def _overall(status: int, counts: Counter[str], cases: Sequence[suites.Case]) -> Result:
    """The counts decide, since a quiet run prints fewer lines than it has results."""
    broken = counts["TBROK"] + counts["TWARN"]
    readings = suites.tally(counts["TPASS"], counts["TFAIL"], counts["TCONF"], broken)

    def first(verdict: Verdict, otherwise: str) -> str:
        return next((str(r.reason) for _, r in cases if r.verdict is verdict), otherwise)

    has_broken = broken or status & (_TBROK | _TWARN)
    if counts["TFAIL"]:
        reason = first(Verdict.FAIL, "its Summary counts failures")
        return Result(
            Verdict.FAIL, reason, readings=readings, unfinished=Verdict.ERROR if has_broken else None
        )
    if has_broken:
        return Result(Verdict.ERROR, first(Verdict.ERROR, "it reported TBROK or TWARN"), readings=readings)
    if not counts["TPASS"]:
        if counts["TCONF"] or status & _TCONF:
            return suites.skipped(first(Verdict.BLOCKED, ""))
        return Result(Verdict.ERROR, "its Summary counts no result at all")
    passed = Result(Verdict.PASS, readings=readings)
    total = counts["TPASS"] + counts["TCONF"]
    return (
        replace(passed, reason=f"{counts['TCONF']} of {total} cases skipped") if counts["TCONF"] else passed
    )


def _summary(lines: Sequence[str]) -> Counter[str] | None:
    """The sum of the Summary blocks. None if there is none, or if one stops before its failures are told."""
    blocks: list[dict[str, int]] = []
    inside = False
    for line in lines:
        count = _COUNT.match(line) if inside else None
        if count:
            blocks[-1][_KINDS[count[1]]] = int(count[2])
        elif inside := line.strip() == "Summary:":
            blocks.append({})
    if not blocks or not all({"TPASS", "TFAIL"} <= block.keys() for block in blocks):
        return None
    return sum(map(Counter, blocks), Counter())


def _name(match: re.Match[str], position: int) -> str:
    if match[1]:
        return match[1].rpartition("/")[2]
    return f"{match[2]}:{match[3]}" if match[2] else str(position)


def _result(kind: str, message: str) -> Result:
    if kind == "TCONF":
        return suites.skipped(message)
    if kind in ("TBROK", "TWARN"):
        return Result(Verdict.ERROR, bounded(f"{kind}: {message}"))
    return Result(Verdict.PASS if kind == "TPASS" else Verdict.FAIL, bounded(message) or kind)
