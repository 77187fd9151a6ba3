"""JUnit XML: a suite for each host, and a case for each cell."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape

from verifleet.reports import streaming
from verifleet.reports.exports.sheet import Sheet
from verifleet.results.matrix import Cell
from verifleet.results.text import plain
from verifleet_agent.contract import needs
from verifleet_agent.contract.facts import Facts
from verifleet_agent.contract.verdicts import Verdict

_NOT_IN_XML = re.compile("[\ufffe\uffff]")


@dataclass(frozen=True)
class _Suite:
    cells: Sequence[Cell]
    facts: Facts
    broken_promises: Sequence[str]
    outcomes: Counter[str | None]
    seconds: float


def pieces(sheet: Sheet) -> Iterator[str]:
    # In ASCII, so that the declaration is true whatever the encoding of the stream.
    return (text.encode("ascii", "xmlcharrefreplace").decode() for text in streaming.lines(_lines(sheet)))


def _lines(sheet: Sheet) -> Iterator[str]:
    suites = list(_suites(sheet))
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield f'<testsuites name="verifleet run {sheet.matrix.run.id}" {_counts(suites)}>'
    for suite in suites:
        yield from _suite(sheet, suite)
    yield "</testsuites>"


def _suites(sheet: Sheet) -> Iterator[_Suite]:
    """A suite's properties are the facts of all its cases, so a host whose facts changed has several."""
    matrix = sheet.matrix
    for visit in matrix.visits:
        alike: dict[str, list[Cell]] = defaultdict(list)
        for cell in matrix.column(visit.host):
            alike[repr(matrix.changed_facts(cell))].append(cell)
        promises = [promise for host, promise in matrix.broken_promises if host == visit.host]
        for cells in alike.values():
            facts = cells[0].shown.facts if matrix.changed_facts(cells[0]) else visit.facts
            outcomes = Counter(_outcome(sheet, cell) for cell in cells) + Counter(error=len(promises))
            yield _Suite(cells, facts, promises, outcomes, sum(round(c.shown.seconds or 0, 3) for c in cells))
            promises = []


def _suite(sheet: Sheet, suite: _Suite) -> Iterator[str]:
    run, host = sheet.matrix.run, _text(suite.cells[0].host)
    started = f"{run.started_at:%Y-%m-%dT%H:%M:%S}"
    yield f'  <testsuite name="{host}" hostname="{host}" timestamp="{started}" {_counts([suite])}>'
    yield "    <properties>"
    artifacts = {f"artifact.{artifact.name}": artifact.sha256 for artifact in run.artifacts}
    for name, value in {"run": run.id, "subject": run.subject, **artifacts, **suite.facts}.items():
        if value is not None:
            yield f'      <property name="{_text(name)}" value="{_text(needs.show(value))}" />'
    yield "    </properties>"
    for cell in suite.cells:
        time = "" if cell.shown.seconds is None else f' time="{cell.shown.seconds:.3f}"'
        yield f'    <testcase name="{_text(cell.verifier)}" classname="{host}"{time}>{_inside(sheet, cell)}'
    for promise in map(_text, suite.broken_promises):
        error = f'<error type="PROMISE" message="the host promises {promise}, which does not hold" />'
        yield f'    <testcase name="promise {promise}" classname="{host}">{error}</testcase>'
    yield "  </testsuite>"


def _outcome(sheet: Sheet, cell: Cell) -> str | None:
    """The element that tells it. A pass has none."""
    if sheet.is_green(cell):
        return None
    if sheet.is_excused(cell) or sheet.may_skip(cell):
        return "skipped"
    return "failure" if cell.verdict is Verdict.FAIL and not sheet.waiver(cell) else "error"


def _inside(sheet: Sheet, cell: Cell) -> str:
    told = ""
    if (tag := _outcome(sheet, cell)) == "skipped":
        told = f'<skipped message="{_text(sheet.summary(cell))}" />'
    elif tag:
        summary = sheet.summary(cell)
        body = _paragraph(summary.split("\n"))
        told = f'<{tag} type="{cell.verdict}" message="{_text(summary)}">{body}</{tag}>'
    if details := sheet.details(cell):
        told += f"<system-out>{_paragraph(details)}</system-out>"
    return f"{told}</testcase>"


def _counts(suites: Sequence[_Suite]) -> str:
    found = sum((suite.outcomes for suite in suites), Counter[str | None]())
    return (
        f'tests="{found.total()}" failures="{found["failure"]}" errors="{found["error"]}" '
        f'skipped="{found["skipped"]}" time="{sum(suite.seconds for suite in suites):.3f}"'
    )


def _paragraph(lines: Iterable[str]) -> str:
    return "\n".join(map(_text, lines))


def _text(text: str) -> str:
    """XML 1.0 cannot hold control characters, even as references. A bare tab would be read as a space."""
    return escape(_NOT_IN_XML.sub("\ufffd", plain(text))).replace("\t", "&#09;")
