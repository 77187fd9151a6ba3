"""A large matrix, cut down to a grid that a person can read."""

from collections import defaultdict
from dataclasses import replace

from verifleet.reports import words
from verifleet.reports.page import MOST_LINES
from verifleet.results.matrix import Cell, Matrix, Row
from verifleet.results.records import Visit
from verifleet_agent.contract.verdicts import Verdict

_MOST_HOSTS = 200


def folded(matrix: Matrix) -> Matrix:
    """For display alone: its counts and its status are not the run's."""
    visits = _unlike(matrix) if len(matrix.visits) > _MOST_HOSTS else {v.host: v for v in matrix.visits}
    rows = tuple(
        replace(row, cells={visits[host].host: cell for host, cell in row.cells.items() if host in visits})
        for row in _with_few_cases(matrix)
    )
    return Matrix(matrix.run, tuple(visits.values()), rows)


def letter(cell: Cell) -> str:
    """Its verdict's first, in lower case if it was imported."""
    return cell.verdict[0].lower() if cell.shown.imported else cell.verdict[0]


def _with_few_cases(matrix: Matrix) -> list[Row]:
    """Of very many, only the first that failed or broke."""
    cases = [row for row in matrix.rows if row.suite]
    if len(cases) > MOST_LINES:
        cases = [
            r for r in cases if any(c.verdict in (Verdict.FAIL, Verdict.ERROR) for c in r.cells.values())
        ]
    kept = {row.verifier for row in cases[:MOST_LINES]}
    return [row for row in matrix.rows if not row.suite or row.verifier in kept]


def _unlike(matrix: Matrix) -> dict[str, Visit]:
    """By its first host, one column for those with the same heading and the same verdict in every row."""
    alike = defaultdict(list)
    for visit in matrix.visits:
        cells = (row.cells.get(visit.host) for row in matrix.rows)
        verdicts = "".join(letter(cell) if cell else "-" for cell in cells)
        alike[words.traits(visit.facts), verdicts].append(visit)
    return {
        first.host: replace(first, host=f"{first.host} and {len(rest)} like it") if rest else first
        for first, *rest in alike.values()
    }
