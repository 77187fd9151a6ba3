"""What one run at one revision showed."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from verifleet.results.matrix import Matrix
from verifleet.results.status import Status
from verifleet.results.text import shape
from verifleet_agent.contract.verdicts import Verdict


@dataclass(frozen=True)
class Outcome:
    passed: bool = False
    symptoms: tuple[str, ...] = ()  # its failures, without their numbers
    words: str = ""  # for people, if it did not pass
    is_final: bool = False  # another run would give the same, as after a failed build
    cases: frozenset[str] = frozenset()  # those that a suite reported


def outcome_of(matrix: Matrix) -> Outcome:
    """Of one verifier on one host. Only what would make `run` exit 0 has passed."""
    cases = frozenset(row.verifier for row in matrix.rows if row.suite and not row.is_detail)
    if matrix.status is Status.GOOD:
        return Outcome(passed=True, cases=cases)
    worst = min(matrix.cells, key=lambda cell: (cell.verdict is not Verdict.FAIL, cell.verdict.measured))
    broken = [f"the host broke its promise of {promise}" for _, promise in matrix.broken_promises]
    if broken:
        return Outcome(words=broken[0])
    words = f"{worst.verdict}: {worst.result.reason}"
    return Outcome(symptoms=tuple(dict.fromkeys(_symptoms(matrix))), words=words, cases=cases)


def usual(outcomes: Iterable[Outcome]) -> tuple[tuple[str, ...], int]:
    """The commonest symptom with those that always come with it, and how often it was seen."""
    failed = [outcome.symptoms for outcome in outcomes if outcome.symptoms]
    if not failed:
        return (), 0
    [(commonest, times)] = Counter(symptom for symptoms in failed for symptom in symptoms).most_common(1)
    first, *others = (symptoms for symptoms in failed if commonest in symptoms)
    return tuple(symptom for symptom in first if all(symptom in other for other in others)), times


def cases_behind(symptoms: Iterable[str], outcomes: Iterable[Outcome]) -> frozenset[str]:
    """The cases that showed them. A run that has none of those cannot tell."""
    reported = {case for outcome in outcomes for case in outcome.cases}
    return frozenset(case for symptom in symptoms for case in reported if symptom.startswith(f"{case}: "))


def _symptoms(matrix: Matrix) -> Iterator[str]:
    """A suite's own failure only counts its cases, so each failed case stands for itself, by its name."""
    attempts = [cell.shown for cell in matrix.cells]
    summed_up = {attempt.suite for attempt in attempts if attempt.result.failures}
    for attempt in attempts:
        case = f"{attempt.verifier}: " if attempt.suite and not attempt.is_detail else ""
        for failure in attempt.result.failures:
            if failure.fault:
                yield f"kernel {failure.fault}: {shape(failure.text)}"
            elif failure.own or attempt.verifier not in summed_up:
                yield case + shape(failure.text)
