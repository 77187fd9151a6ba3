"""The matrix in a terminal."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from verifleet.reports import folding, words
from verifleet.reports.page import STYLES, Page, Span, verdict_span, width_of
from verifleet.reports.timelines import changed_fact_lines
from verifleet.results.defects import Defect
from verifleet.results.matrix import Cell, Matrix, Row
from verifleet.results.records import Visit
from verifleet.results.result import Reading
from verifleet.results.splits import Separator, Split, splits
from verifleet.results.status import Status
from verifleet.results.subjects import short
from verifleet_agent.contract.facts import Value
from verifleet_agent.contract.needs import show
from verifleet_agent.contract.verdicts import Cause, Verdict

# Readings are printed for this many measured cells at most; `show` has the rest.
_MOST_READINGS = 8
_MOST_PROBLEMS = 20
_ROWS_ON_A_SCREEN = 60
_FEW_OBSTACLES = 2  # of each cause, so that a long matrix does not end in pages of BLOCKED
_GROUP = 10
_GROUPS_BEFORE_NAMES = 4  # this many get room first, and a name too long for the rest takes its own line


def print_matrix(page: Page, matrix: Matrix) -> None:
    run = matrix.run
    about = [f"subject {run.subject}"] if run.subject else []
    about += [words.moment(run.started_at), *([] if run.finished_at else ["not finished"])]
    page.line((f"Run {run.id}", "bold"), f"  {', '.join(about)}")
    for artifact in run.artifacts:
        page.line(f"Artifact {short(artifact)}", hang=2)
    page.line()
    grid = folding.folded(matrix)
    if is_long := len(grid.rows) > _ROWS_ON_A_SCREEN:
        _print_lead(page, matrix)
    if not _print_named_grid(page, grid):
        _print_numbered_grid(page, grid)
    if left_out := len(matrix.rows) - len(grid.rows):
        page.line(f"The rows of {left_out} cases are left out here; --json has them all.")

    cells = matrix.cells
    by_verdict = {verdict: [cell for cell in cells if cell.verdict is verdict] for verdict in Verdict}
    _print_readings(page, [cell for cell in cells if cell.verdict.measured and cell.result.readings])
    _print_blocked(page, by_verdict[Verdict.BLOCKED], _FEW_OBSTACLES if is_long else _MOST_PROBLEMS)
    for verdict in (Verdict.UNREACHABLE, Verdict.ERROR, Verdict.FAIL):
        _print_problems(page, verdict, by_verdict[verdict])
    _print_splits(page, splits(matrix))
    _print_doubts(page, matrix)
    page.line()
    page.line(*tally(Counter({verdict: len(found) for verdict, found in by_verdict.items()})))


def tally(counts: Counter[Verdict]) -> list[Span]:
    spans: list[Span] = []
    for verdict in Verdict:
        if counts[verdict]:
            spans += [", ", (f"{counts[verdict]} {verdict}", STYLES[verdict])]
    return spans[1:]


def print_reading_table(page: Page, readings: Sequence[Reading], indent: int) -> None:
    page.table(([reading.name, words.reading_value(reading)] for reading in readings), indent)


def _print_lead(page: Page, matrix: Matrix) -> None:
    """For whoever reads a log from its top."""
    page.line(*tally(matrix.counts), ": not proven" * (matrix.status is Status.NOT_PROVEN))
    troubles: dict[tuple[bool, Verdict], dict[str, None]] = defaultdict(dict)
    for cell in matrix.cells:
        if cell.verdict not in (Verdict.PASS, Verdict.BLOCKED):
            name = cell.host if cell.verdict is Verdict.UNREACHABLE else cell.shown.suite or cell.verifier
            troubles[bool(cell.known_defect), cell.verdict][name] = None
    for (is_known, verdict), names in sorted(troubles.items(), key=lambda item: item[0][0]):
        kind = " from known kernel defects" * is_known
        page.line(verdict_span(verdict), f"{kind}: {words.listing(list(names))}", indent=2, hang=2)
    page.line()


def _print_named_grid(page: Page, matrix: Matrix) -> bool:
    """Whole words under the hosts' names and facts, if that fits."""
    heads = [(visit.host, *words.traits(visit.facts)) for visit in matrix.visits]
    needed = max((width_of(row.verifier) for row in matrix.rows), default=0)
    for visit, head in zip(matrix.visits, heads, strict=True):
        labels = [_label(row.cells[visit.host]) for row in matrix.rows if visit.host in row.cells]
        needed += 2 + max(map(width_of, (*head, *labels)))
    if needed > page.width:
        return False
    table: list[list[Span]] = [
        ["", *((text, "dim" if index else "bold") for text in line)]
        for index, line in enumerate(zip(*heads, strict=True))
        if any(line)
    ]
    for row in matrix.rows:
        cells = (row.cells.get(visit.host) for visit in matrix.visits)
        table.append([row.verifier, *((_label(c), STYLES[c.verdict]) if c else "-" for c in cells)])
    page.table(table)
    return True


def _label(cell: Cell) -> str:
    marks = ["known defect"] * bool(cell.known_defect) + ["imported"] * cell.shown.imported
    return f"{cell.verdict} ({', '.join(marks)})" if marks else str(cell.verdict)


def _print_numbered_grid(page: Page, matrix: Matrix) -> None:
    """A letter for each cell under the hosts' numbers, in as many panels as it takes."""
    numbered = list(enumerate(matrix.visits, 1))
    page.table(
        [(f"{n:>3}", "dim"), (visit.host, "bold"), *words.traits(visit.facts)] for n, visit in numbered
    )
    packed = min(math.ceil(len(numbered) / _GROUP), _GROUPS_BEFORE_NAMES) * (_GROUP + 1)
    margin = min(max(width_of(row.verifier) for row in matrix.rows), max(page.width - packed - 1, 10)) + 1
    room = page.width - margin
    spaced = 3 * len(numbered) <= room and len(numbered) < 100
    per_panel = len(numbered) if spaced else max(room // (_GROUP + 1), 1) * _GROUP
    for start in range(0, len(numbered), per_panel):
        panel = numbered[start : start + per_panel]
        gaps = ["  " if spaced else " " * (index % _GROUP == 0) for index in range(len(panel))]
        page.line()
        if spaced:
            page.verbatim(("".join(f"{number:>3}" for number, _ in panel), "dim"), indent=margin)
        else:  # the numbers read downwards
            depth = len(str(panel[-1][0]))
            for digits in zip(*(f"{number:>{depth}}" for number, _ in panel), strict=True):
                page.verbatim(("".join(map(str.__add__, gaps, digits)), "dim"), indent=margin)
        for row in matrix.rows:
            _print_letters(page, row, [visit for _, visit in panel], gaps, margin)
    page.line()
    key = [span for verdict in Verdict for span in ((verdict[0], STYLES[verdict]), f" {verdict.lower()}  ")]
    imported = any(cell.shown.imported for cell in matrix.cells)
    page.line(*key, "- not run", "  lower case: imported" if imported else "")


def _print_letters(page: Page, row: Row, visits: list[Visit], gaps: list[str], margin: int) -> None:
    name = row.verifier
    if width_of(name) >= margin:
        page.line(name)
        name = ""
    spans: list[Span] = [name, " " * (margin - width_of(name))]
    for visit, gap in zip(visits, gaps, strict=True):
        if cell := row.cells.get(visit.host):
            spans.append((gap + folding.letter(cell), STYLES[cell.verdict]))
        else:
            spans.append(gap + "-")
    page.verbatim(*spans)


def _print_readings(page: Page, cells: list[Cell]) -> None:
    if len(cells) > _MOST_READINGS:
        page.line()
        page.line("`verifleet show VERIFIER HOST` has a cell's readings and output.")
        return
    for cell in cells:
        page.heading(verdict_span(cell.verdict), f" {cell.verifier} on {cell.host}")
        print_reading_table(page, cell.result.readings, indent=2)


def _print_blocked(page: Page, cells: list[Cell], most: int) -> None:
    by_cause: dict[Cause, list[Cell]] = defaultdict(list)
    for cell in cells:
        by_cause[cell.result.cause or Cause.REPORTED].append(cell)
    for cause in sorted(by_cause, key=lambda cause: cause.rank):
        page.heading(verdict_span(Verdict.BLOCKED), f" {cause}, {words.count(len(by_cause[cause]), 'cell')}")
        _print_grouped(page, by_cause[cause], most)


def _print_problems(page: Page, verdict: Verdict, cells: list[Cell]) -> None:
    if cells:
        page.heading(verdict_span(verdict), f" {words.count(len(cells), 'cell')}")
        _print_grouped(page, cells)


def _print_grouped(page: Page, cells: list[Cell], most: int = _MOST_PROBLEMS) -> None:
    """Cells that have the same thing to say, say it once."""
    groups: dict[tuple[str | None, str | None, Defect | None], list[Cell]] = defaultdict(list)
    for cell in cells:
        groups[cell.result.reason, cell.result.remedy, cell.known_defect].append(cell)
    ordered = list(groups.items())
    if len(ordered) > most:
        ordered.sort(key=lambda group: -len(group[1]))
    news_first = sorted(ordered, key=lambda group: bool(group[0][2]))
    for (reason, remedy, defect), alike in news_first[:most]:
        verifiers = list(dict.fromkeys(cell.verifier for cell in alike))
        hosts = list(dict.fromkeys(cell.host for cell in alike))
        what = words.listing(verifiers) if len(verifiers) <= 3 else words.count(len(verifiers), "verifier")
        page.line(f"{what} on {words.listing(hosts)}", indent=2, hang=4)
        for line in (reason or "no reason was given").split("\n")[:25]:
            page.line(line, indent=4, hang=2)
        if remedy:
            page.advice(remedy, indent=4)
        if defect:
            page.line((f"A {defect}", "dim"), indent=4, hang=2)
    if len(groups) > most:
        page.line(f"and {len(groups) - most} more; --json has them all", indent=2)


def _print_splits(page: Page, found: list[Split]) -> None:
    alike: dict[tuple[tuple[str, ...], ...], list[Split]] = defaultdict(list)
    for split in found:
        alike[split.passing, split.failing].append(split)
    for (passing, failing), group in list(alike.items())[:_MOST_PROBLEMS]:
        page.heading(f"Split: {words.listing([split.verifier for split in group], 3)}")
        page.line(f"passes on {words.listing(passing)}; fails on {words.listing(failing)}", indent=2, hang=2)
        if separators := group[0].separators:
            page.line("Each of these facts alone separates them:", indent=2)
            for separator in separators:
                page.line(_separation(separator), indent=4, hang=2)
        else:
            page.line("No single fact separates them.", indent=2)


def _separation(separator: Separator) -> str:
    def side(values: Sequence[Value]) -> str:
        return words.listing([show(value) for value in values], 3)

    return f"{separator.fact}: PASS with {side(separator.passing)}; FAIL with {side(separator.failing)}"


def _print_doubts(page: Page, matrix: Matrix) -> None:
    warnings = [f"{v.host}: {text}" for v in matrix.visits if v.probe for text in v.probe.warnings]
    promises = [f"{host}: {promise} does not hold" for host, promise in matrix.broken_promises]
    others = [f"{c.verifier} on {c.host}: {f.text}" for c in matrix.cells for f in c.other_failures]
    for title, lines in (
        ("Failures of other attempts", others),
        ("Not what the label says", warnings),
        ("Broken promises", promises),
        ("In doubt", [f"{c.verifier} on {c.host}: {words.DOUBTS[c.doubt]}" for c in matrix.hidden_doubts]),
        ("Facts changed during the run", changed_fact_lines(matrix)),
        ("No host could measure", matrix.unmeasured),
    ):
        page.section(title, lines)
