"""The panel of a cell, of a verifier and of a host."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from verifleet.policy.names import matches_row
from verifleet.reports import words
from verifleet.results.drift import between_probes, fact_order
from verifleet.results.matrix import Cell, Row
from verifleet.results.records import Output, Visit
from verifleet.results.splits import Split, splits
from verifleet.results.text import decode
from verifleet.store.browsing import Browsing
from verifleet.store.investigations import Investigation
from verifleet.web import past, plots
from verifleet.web.past import Past
from verifleet.web.rendering import macro, render
from verifleet.web.views import RunViews
from verifleet.where.ranking import Ranking, Standing
from verifleet_agent.contract.verdicts import Verdict

HISTORY = 30  # attempts at a cell, and probes of a host
_TAIL_BYTES = 8 << 10
_NOT_TEXT = b"This is not text. `verifleet show --save DIR` writes it out."


@dataclass(frozen=True)
class Stream:
    name: str
    text: str
    shortened: bool
    file: str | None = None  # for one that was collected, its name


class Panels:
    def __init__(self, views: RunViews, *, served: bool) -> None:
        self._views = views
        self._matrix = views.matrix
        self._run = views.matrix.run
        self._visits = {visit.host: visit for visit in views.matrix.visits}
        self._served = served
        self._browsing = Browsing(views.store.database)
        self._descriptions: dict[object, str] = {}  # by host and probe

    def named(self, verifier: str, host: str) -> str:
        if not verifier and host in self._visits:
            return self.host(self._visits[host])
        row = self._views.row(verifier)
        if not host:
            return self._verifier(row, self._past(row, row.cells, HISTORY))
        cell = self._views.cell(verifier, host)
        return dict(self._cells(row, [cell], self._past(row, [host], HISTORY)))[host]

    def of_row(self, row: Row, depth: int) -> list[tuple[str, str]]:
        """All of a row's by host, with the verifier's own under no name."""
        history = self._past(row, row.cells, depth)
        return [("", self._verifier(row, history)), *self._cells(row, list(row.cells.values()), history)]

    def host(self, visit: Visit) -> str:
        rows = [row for row in self._matrix.rows if visit.host in row.cells]
        cells = [row.cells[visit.host] for row in rows]
        unblocked: dict[tuple[str, ...], list[Row]] = defaultdict(list)
        for row, cell in zip(rows, cells, strict=True):
            if cell.verdict is Verdict.BLOCKED:
                candidate = self._views.capability.candidate(row, visit.host)
                remedies = (candidate and candidate.remedies) or filter(None, [cell.result.remedy])
                unblocked[tuple(remedies)].append(row)
        probes = self._browsing.probes(visit.probe, HISTORY) if visit.probe else []
        changes = [(new, between_probes(old, new)) for old, new in pairwise(probes)]
        return render(
            "host.html",
            visit=visit,
            first=cells[0].shown if cells else None,
            counts=Counter(map(self._views.overview.state, cells)),
            unblocked=sorted(unblocked.items(), key=lambda item: (len(item[0]) or 99, -len(item[1]))),
            unmeasurable=self._unmeasurable,
            probes=probes,
            changes=[(probe, found) for probe, found in reversed(changes) if found],
            facts=sorted(visit.facts.items(), key=lambda fact: fact_order(fact[0])),
            broken=[promise for host, promise in self._matrix.broken_promises if host == visit.host],
        )

    def _verifier(self, row: Row, history: Past) -> str:
        capability = self._views.capability
        return render(
            "verifier.html",
            row=row,
            run=self._run,
            in_run=self._visits,
            declared=capability.declared(row),
            ranking=_alike(capability.ranking(row)),
            split=self._splits.get(row.verifier),
            strips=history.strips,
            plots=plots.plots(history.plotted),
            frame=plots,
            served=self._served,
        )

    def _cells(self, row: Row, cells: Sequence[Cell], history: Past) -> Iterator[tuple[str, str]]:
        attempts = [attempt for cell in cells for attempt in cell.attempts if not attempt.suite]
        streams = {id: _streams(output) for id, output in self._browsing.outputs(attempts)}
        declared, overview = self._views.capability.declared(row), self._views.overview
        bisections = [it for it in self._bisections if _is_about(str(it.verifier), row)]
        panel, path = macro("cell.html", "panel"), self._script_paths.get(declared.name)
        for cell in cells:
            key = row.verifier, cell.host
            yield cell.host, panel(  # by position, which Jinja takes much quicker than by name
                cell,
                self._run,
                overview.state(cell),
                self._description(cell),
                self._matrix.changed_facts(cell),
                declared,
                path,
                overview.changed.get(key),
                self._views.waived.get(key),
                history.strips.get(cell.host),
                streams,
                next((it for it in bisections if it.host == cell.host), None),
                self._served,
                self._command(path or declared.name, cell.host),
            )  # fmt: skip

    def _description(self, cell: Cell) -> str:
        key = cell.host, cell.shown.probe and cell.shown.probe.id
        if key not in self._descriptions:
            self._descriptions[key] = words.description(self._matrix.facts_of(cell))
        return self._descriptions[key]

    def _past(self, row: Row, hosts: Iterable[str], most: int) -> Past:
        return past.of_row(self._views.store.history, row, hosts, most, self._run)

    def _command(self, verifier: str, host: str) -> str:
        name, options = shlex.quote(verifier), self._options[host]
        return (
            f"verifleet run {options} -- {name}" if verifier[0] == "-" else f"verifleet run {name} {options}"
        )

    @cached_property
    def _options(self) -> dict[str, str]:
        """By host, those that repeat the run there. A subject brings its artifacts along."""
        run = self._run
        given = [f"--artifact={f'{a.name}=' * a.named}{a.file_name}" for a in run.artifacts]
        build = ["--subject", run.subject] if run.subject else given
        kernels = {host: [f"--kernel={it}"] for host, it in self._browsing.other_kernels(run).items()}
        return {host: shlex.join(["--on", host, *kernels.get(host, ()), *build]) for host in self._visits}

    @cached_property
    def _bisections(self) -> list[Investigation]:
        return self._views.store.investigations.bisections()

    @cached_property
    def _script_paths(self) -> Mapping[str, str]:
        return self._browsing.script_paths(self._run)

    @cached_property
    def _unmeasurable(self) -> set[str]:
        rows, _ = self._views.capability.parted(self._views.overview.measured_by(0))
        return {row.verifier for row in rows}

    @cached_property
    def _splits(self) -> dict[str, Split]:
        return {split.verifier: split for split in splits(self._matrix)}


def _is_about(bisected: str, row: Row) -> bool:
    return bisected == row.verifier or bool(
        row.suite and "/" in bisected and matches_row(row.verifier, bisected)
    )


def _alike(ranking: Ranking) -> list[tuple[Standing, tuple[str, ...], list[str]]]:
    """Hosts that have the same thing to say, say it once."""
    groups = defaultdict(list)
    for candidate in ranking.candidates:
        advice = [candidate.problem.reason or ""] if candidate.problem else candidate.remedies
        groups[candidate.standing, tuple(advice)].append(candidate.host)
    return [(*key, hosts) for key, hosts in groups.items()]


def _streams(output: Output) -> list[Stream]:
    def stream(name: str, data: bytes, file: str | None = None) -> Stream:
        text = decode(data[-_TAIL_BYTES:], "replace").rstrip("\n")
        return Stream(name, text, len(data) > _TAIL_BYTES, file)

    printed = (("stdout", output.stdout), ("stderr", output.stderr))
    return [
        *(stream(name, data) for name, data in printed if data),
        *(
            stream(words.collected(f), _NOT_TEXT if b"\0" in f.content else f.content, f.name)
            for f in output.files
        ),
    ]
