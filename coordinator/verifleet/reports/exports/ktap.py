"""KTAP version 1. It is flat, so that a plain TAP parser also sees every cell."""

from collections.abc import Iterator

from verifleet.protocols.excerpts import TIMED_OUT
from verifleet.reports import streaming, words
from verifleet.reports.exports.sheet import Sheet
from verifleet.results.matrix import Cell
from verifleet.results.text import plain
from verifleet_agent.contract.verdicts import Verdict


def pieces(sheet: Sheet) -> Iterator[str]:
    return streaming.lines(_lines(sheet))


def _lines(sheet: Sheet) -> Iterator[str]:
    matrix = sheet.matrix
    cells, promises = matrix.cells, matrix.broken_promises
    yield from ("KTAP version 1", f"1..{len(cells) + len(promises)}", f"# run: {matrix.run.id}")
    if matrix.run.subject:
        yield f"# subject: {_text(matrix.run.subject)}"
    yield from (f"# artifact: {_text(words.artifact(artifact))}" for artifact in matrix.run.artifacts)
    for number, cell in enumerate(cells, 1):
        yield from (f"# {_text(line)}" for line in sheet.details(cell))
        name = f"{number} {_text(cell.verifier)} on {_text(cell.host)}"
        if sheet.is_green(cell):
            yield f"ok {name}"
        else:
            ok = "ok" if sheet.may_skip(cell) else "not ok"
            yield f"{ok} {name} # {_directive(sheet, cell)}{_text(sheet.summary(cell))}"
    for number, (host, promise) in enumerate(promises, len(cells) + 1):
        yield f"not ok {number} promise {_text(promise)} on {_text(host)} # ERROR it does not hold"


def _directive(sheet: Sheet, cell: Cell) -> str:
    if cell.verdict is Verdict.FAIL:
        return "XFAIL " if sheet.is_excused(cell) else "ERROR " if sheet.waiver(cell) else ""
    if cell.verdict is Verdict.ERROR:
        return "TIMEOUT " if (cell.result.reason or "").startswith(TIMED_OUT) else "ERROR "
    return "SKIP " if sheet.may_skip(cell) else "ERROR "


def _text(text: str) -> str:
    """KTAP has no escape for #, which would start a directive."""
    return plain(text).replace("#", r"\x23")
