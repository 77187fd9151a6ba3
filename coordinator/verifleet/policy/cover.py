"""Which failures the waivers in force cover."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from verifleet.policy.names import parents
from verifleet.policy.waivers import Waiver
from verifleet.results.matrix import Matrix
from verifleet.results.observation import CellKey
from verifleet.results.records import Attempt
from verifleet.results.result import Failure
from verifleet_agent.contract.verdicts import Verdict


@dataclass(frozen=True, slots=True)
class Cover:
    """What waivers make of some failures."""

    waivers: tuple[Waiver, ...] = ()  # each excuses at least one
    left: tuple[Failure, ...] = ()  # those that none excuses

    def __add__(self, other: "Cover") -> "Cover":
        return Cover(tuple(dict.fromkeys(self.waivers + other.waivers)), self.left + other.left)


def covers(waivers: Iterable[Waiver], attempts: Iterable[Attempt], now: datetime) -> dict[int, Cover]:
    """For each attempt that has failures, by its id."""
    in_force = [waiver for waiver in waivers if not waiver.expired(now)]
    failed = [attempt for attempt in attempts if attempt.result.failures]
    found = {}
    below = defaultdict[tuple[int, str], list[Cover]](list)  # by the reporting attempt, and a row's name
    for attempt in sorted(failed, key=lambda attempt: len(attempt.verifier), reverse=True):  # cases first
        about = [waiver for waiver in in_force if waiver.is_about(attempt)]
        report = attempt.parent or attempt.id
        of_checks = _of_checks(attempt, about, below[report, attempt.verifier])
        for name in parents(attempt.verifier) if of_checks != Cover() else ():
            below[report, name].append(of_checks)
        found[attempt.id] = of_checks + _match(about, attempt.result.faults)
    return found


def beyond_its_cases(waivers: Iterable[Waiver], attempt: Attempt, now: datetime) -> Cover:
    """Of a suite's attempt, leaving out what only sums up its cases."""
    about = [waiver for waiver in waivers if not waiver.expired(now) and waiver.is_about(attempt)]
    return _match(about, attempt.result.beyond_its_cases)


def waived_cells(matrix: Matrix, waivers: Iterable[Waiver], now: datetime) -> dict[CellKey, Waiver]:
    """The FAIL cells in which every failure of every attempt is waived."""
    failed = [cell for cell in matrix.cells if cell.verdict is Verdict.FAIL]
    found = covers(waivers, (attempt for cell in failed for attempt in cell.attempts), now)
    return {
        (cell.verifier, cell.host): found[cell.shown.id].waivers[0]
        for cell in failed
        if not any(found[attempt.id].left for attempt in cell.attempts if attempt.id in found)
    }


def _of_checks(attempt: Attempt, about: Sequence[Waiver], cases: Sequence[Cover]) -> Cover:
    """Where a failure only sums up those of cases, a symptom must match them, and not the summary."""
    checks = [failure for failure in attempt.result.failures if not failure.fault]
    summary = tuple(failure for failure in checks if cases and not failure.own)
    direct = _match(about, [failure for failure in checks if failure.own or not cases])
    if not summary:
        return direct
    if whole := [waiver for waiver in about if not waiver.symptom]:
        return _match(whole, summary) + direct
    used = dict.fromkeys(waiver for case in cases for waiver in case.waivers)
    return Cover(tuple(used), summary if any(case.left for case in cases) else ()) + direct


def _match(waivers: Sequence[Waiver], failures: Sequence[Failure]) -> Cover:
    return Cover(
        tuple(waiver for waiver in waivers if any(map(waiver.excuses, failures))),
        tuple(failure for failure in failures if not any(waiver.excuses(failure) for waiver in waivers)),
    )
