"""`SUITE/CASE`: the part of a suite's result that was asked for. The suite runs, and is stored, whole."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from msgspec import structs

from verifleet.policy.names import matches_case, parents
from verifleet.results.matrix import Cell, Matrix, Row
from verifleet.results.records import Attempt
from verifleet.results.result import Result
from verifleet_agent.contract.verdicts import Cause, Verdict

Globs = Mapping[str, Sequence[str]]  # by suite


def narrowed(matrix: Matrix, globs: Globs) -> Matrix:
    """Without the other cases. A suite's or a parent's row stays where the cases do not tell all."""
    cases: dict[str, dict[str, Row]] = {suite: {} for suite in globs}
    others = []
    for row in matrix.rows:
        if row.suite and row.suite in globs:
            cases[row.suite][row.verifier] = row
        else:
            others.append(row)
    rows = (
        kept
        for row in others
        for kept in (_rows(row, cases[row.verifier], globs[row.verifier]) if row.verifier in globs else [row])
    )
    return replace(matrix, rows=tuple(rows))


def chosen(suite: str, glob: str, reported: Iterable[str]) -> list[str]:
    """The rows that a glob stands for. If there is none, it is a row itself, which nothing has measured."""
    return [name for name in reported if matches_case(name[len(suite) + 1 :], glob)] or [f"{suite}/{glob}"]


def _casts_doubt(suite: Attempt) -> bool:
    """Whether more went wrong than that some cases failed or were skipped."""
    rest = suite.result.apart_from_failures
    return bool(suite.result.beyond_its_cases) or rest not in (Verdict.PASS, Verdict.BLOCKED)


def unreported(suite: Attempt, name: str) -> Attempt:
    """What a suite's attempt says of a case that it did not report."""
    result = suite.result
    if suite.verdict.measured:
        reason = f"{suite.verifier} reported no case {name[len(suite.verifier) + 1 :]}"
        remedy = f"Check the name: `verifleet matrix {suite.run}` shows the cases"
        result = Result(Verdict.BLOCKED, reason, cause=Cause.REPORTED, remedy=remedy)
    return structs.replace(suite, verifier=name, suite=suite.verifier, parent=suite.id, result=result)


def _rows(suite: Row, cases: Mapping[str, Row], globs: Sequence[str]) -> Iterator[Row]:
    if doubtful := {h: cell for h, cell in suite.cells.items() if any(map(_casts_doubt, cell.attempts))}:
        yield replace(suite, cells=doubtful)
    names = dict.fromkeys(name for glob in globs for name in chosen(suite.verifier, glob, cases))
    for above in dict.fromkeys(
        it for name in names for it in parents(name) if it in cases and it not in names
    ):
        each = cases[above].cells.items()
        if failed := {h: cell for h, cell in each if any(a.result.has_own_failure for a in cell.attempts)}:
            yield replace(cases[above], cells=failed)
    for name in names:
        row = cases.get(name) or Row(name, "", {})
        cells = {
            host: row.cells.get(host) or Cell((unreported(cell.shown, name),))
            for host, cell in suite.cells.items()
        }
        yield replace(row, cells={host: _insisted_on(cell) for host, cell in cells.items()})


def _insisted_on(cell: Cell) -> Cell:
    return Cell(tuple(structs.replace(attempt, is_detail=False) for attempt in cell.attempts))
