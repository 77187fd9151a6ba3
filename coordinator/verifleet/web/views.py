"""One run as HTML: its page, and the panel of each cell, verifier and host."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from verifleet.catalogue.verifier import Verifier
from verifleet.changes import comparing, timeline
from verifleet.changes.diff import Diff
from verifleet.changes.timeline import Timeline
from verifleet.errors import UsageError
from verifleet.policy.waivers import Waiver
from verifleet.reports import words
from verifleet.reports.documents import Document
from verifleet.reports.timelines import changed_fact_lines
from verifleet.results.drift import changed_facts, fact_order
from verifleet.results.matrix import Cell, Row
from verifleet.results.observation import CellKey
from verifleet.results.records import Output, Run, Visit
from verifleet.results.splits import Split, splits
from verifleet.results.text import decode
from verifleet.store import Store
from verifleet.store.browsing import Browsing, Place
from verifleet.web import plots
from verifleet.web.overview import Overview
from verifleet.web.rendering import Layout, render, render_page
from verifleet.where import survey
from verifleet.where.ranking import Candidate, Ranking, Standing
from verifleet_agent.contract.facts import FACTS, FAMILIES, Fact
from verifleet_agent.contract.verdicts import Verdict

HISTORY = 30  # attempts at a cell, and probes of a host
_FILE_HISTORY = 60_000  # attempts in all, so that a large fleet's file stays quick to write and to open
_TAIL_BYTES = 8 << 10
_NOT_TEXT = b"This is not text. `verifleet show --save DIR` writes it out."


@dataclass(frozen=True)
class Stream:
    name: str
    text: str
    shortened: bool


class RunViews:
    def __init__(self, store: Store, run: Run, waived: Mapping[CellKey, Waiver] | None = None) -> None:
        self._store = store
        self._waived = waived or {}
        self._browsing = Browsing(store.database)
        self._verifiers: dict[str, Verifier] = {}
        self.matrix = store.results.matrix(run.id)
        self._visits = {visit.host: visit for visit in self.matrix.visits}
        self._rows = {row.verifier: row for row in self.matrix.rows}

    @cached_property
    def diff(self) -> Diff:
        return comparing.of_run(self._store, self.matrix.run)

    @cached_property
    def overview(self) -> Overview:
        return Overview(self.matrix, self.diff, self._waived)

    def page(self, place: Place) -> str:
        """For the server, from which the page fetches its panels."""
        return self._page(
            Layout.RUN_SERVED, f"/runs/{place.run.id}", place=place, blocks=(), version=place.version
        )

    def file(self, blocks: Iterable[tuple[str, str]]) -> str:
        return self._page(Layout.RUN_FILE, None, place=None, blocks=blocks)

    def panel(self, verifier: str, host: str) -> str:
        if not verifier and host in self._visits:
            return self.host(self._visits[host])
        row = self.row(verifier)
        if not host:
            return self._verifier(row, self._timelines(row, row.cells, HISTORY))
        cell = self.cell(verifier, host)
        return dict(self._cells(row, [cell], self._timelines(row, [host], HISTORY)))[host]

    def panels(self, row: Row) -> list[tuple[str, str]]:
        """All of a row's by host, with the verifier's own under no name."""
        depth = max(2, min(HISTORY, _FILE_HISTORY // self.overview.counts.total()))
        timelines = self._timelines(row, row.cells, depth)
        return [("", self._verifier(row, timelines)), *self._cells(row, list(row.cells.values()), timelines)]

    def host(self, visit: Visit) -> str:
        rows = [row for row in self.matrix.rows if visit.host in row.cells]
        unblocked: dict[tuple[str, ...], list[Row]] = defaultdict(list)
        for row in rows:
            if (result := row.cells[visit.host].result).verdict is Verdict.BLOCKED:
                candidates = () if Overview.suite_of(row) else self.ranking(row).candidates
                remedies = next((p.remedies for p in candidates if p.host == visit.host), None)
                unblocked[tuple(remedies or filter(None, [result.remedy]))].append(row)
        probes = self._browsing.probes(visit.probe, HISTORY) if visit.probe else []
        changes = [(new, changed_facts(old.facts, new.facts)) for old, new in pairwise(probes)]
        return render(
            "host.html",
            visit=visit,
            cells=[row.cells[visit.host] for row in rows],
            unblocked=sorted(unblocked.items(), key=lambda item: (len(item[0]) or 99, -len(item[1]))),
            unmeasured=self._unmeasured,
            probes=probes,
            changes=[(probe, found) for probe, found in reversed(changes) if found],
            facts=sorted(visit.facts.items(), key=lambda fact: fact_order(fact[0])),
            broken=[promise for host, promise in self._broken_promises if host == visit.host],
        )

    def row(self, verifier: str) -> Row:
        if verifier not in self._rows:
            raise UsageError(
                f"Run {self.matrix.run.id} has no verifier named {verifier!r}",
                "The matrix shows what it has.",
            )
        return self._rows[verifier]

    def cell(self, verifier: str, host: str) -> Cell:
        if host not in self.row(verifier).cells:
            raise UsageError(f"{verifier} was not run on {host!r}", "The matrix shows what was.")
        return self._rows[verifier].cells[host]

    def ranking(self, row: Row) -> Ranking:
        """By what this run alone saw. A case has its suite's."""
        return self._rankings[self._declared(row).name]

    def _page(self, layout: Layout, address: str | None, **values: object) -> str:
        return render_page(
            "run.html",
            layout,
            matrix=self.matrix,
            overview=self.overview,
            ranking=self.ranking,
            broken_promises=self._broken_promises,
            changed_facts=changed_fact_lines(self.matrix),
            data=self._filter_data(address),
            **values,
        )

    def _filter_data(self, address: str | None) -> Document:
        def searched(row: Row) -> str:
            results = [cell.result for cell in row.cells.values()]
            said = dict.fromkeys(text[:200] for r in results for text in (r.cause, r.reason) if text)
            return "\n".join((row.verifier, row.claim, *said)).lower()

        return {
            "address": address,
            "facts": {name: _described(fact) for name, fact in FACTS.items()},
            "families": [[pattern, _described(fact)] for pattern, fact in FAMILIES.items()],
            "hosts": [{"name": v.host, "tags": v.tags, "facts": v.facts} for v in self.matrix.visits],
            "rows": [{"name": row.verifier, "text": searched(row)} for row in self.overview.rows],
        }

    def _verifier(self, row: Row, timelines: Mapping[str, Timeline]) -> str:
        return render(
            "verifier.html",
            row=row,
            run=self.matrix.run,
            declared=self._declared(row),
            ranking=_alike(self.ranking(row)),
            split=self._splits.get(row.verifier),
            timelines=timelines,
            plots=plots.plots(list(timelines.values())),
            frame=plots,
        )

    def _cells(
        self, row: Row, cells: Sequence[Cell], timelines: Mapping[str, Timeline]
    ) -> Iterator[tuple[str, str]]:
        attempts = [attempt for cell in cells for attempt in cell.attempts]
        streams = {id: _streams(output) for id, output in self._browsing.outputs(attempts)}
        declared, run = self._declared(row), self.matrix.run
        for cell in cells:
            host = cell.host
            yield host, render(
                "cell.html",
                cell=cell,
                run=run,
                facts=self.matrix.facts_of(cell),
                changed_facts=self.matrix.changed_facts(cell),
                declared=declared,
                change=self.overview.changed.get((row.verifier, host)),
                waiver=self._waived.get((row.verifier, host)),
                timeline=timelines.get(host),
                streams=streams,
                command=_command(declared.name, host, run),
            )  # fmt: skip

    def _timelines(self, row: Row, hosts: Iterable[str], most: int) -> dict[str, Timeline]:
        seen = self._store.history.recent(row.verifier, hosts, most)
        found = {timeline.host: timeline for timeline in timeline.timelines(seen)}
        return {host: found[host] for host in row.cells if host in found}

    def _declared(self, row: Row) -> Verifier:
        """For a case, its suite."""
        if row.verifier not in self._verifiers:
            self._verifiers[row.verifier] = self._store.results.verifier(next(iter(row.cells.values())).shown)
        return self._verifiers[row.verifier]

    @cached_property
    def _rankings(self) -> dict[str, Ranking]:
        return {each.question.name: each for each in survey.rankings_of_run(self._store, self.matrix.run.id)}

    @cached_property
    def _unmeasured(self) -> set[str]:
        return set(self.matrix.unmeasured)

    @cached_property
    def _splits(self) -> dict[str, Split]:
        return {split.verifier: split for split in splits(self.matrix)}

    @cached_property
    def _broken_promises(self) -> list[tuple[str, str]]:
        return self.matrix.broken_promises


def _alike(
    ranking: Ranking,
) -> list[tuple[Standing, tuple[str, ...], list[Candidate]]]:
    """Hosts that have the same thing to say, say it once."""
    groups = defaultdict(list)
    for candidate in ranking.candidates:
        advice = [candidate.problem.reason or ""] if candidate.problem else candidate.remedies
        groups[candidate.standing, tuple(advice)].append(candidate)
    return [(*key, candidates) for key, candidates in groups.items()]


def _streams(output: Output) -> list[Stream]:
    printed = [(name, data) for name, data in (("stdout", output.stdout), ("stderr", output.stderr)) if data]
    files = [(words.collected(f), _NOT_TEXT if b"\0" in f.content else f.content) for f in output.files]
    return [
        Stream(name, decode(data[-_TAIL_BYTES:], "replace").rstrip("\n"), len(data) > _TAIL_BYTES)
        for name, data in (*printed, *files)
    ]


def _command(verifier: str, host: str, run: Run) -> str:
    """A subject brings its artifacts along."""
    given = [f"--artifact={f'{a.name}=' * a.named}{a.file_name}" for a in run.artifacts]
    options = ["--on", host, *(["--subject", run.subject] if run.subject else given)]
    arguments = [*options, "--", verifier] if verifier.startswith("-") else [verifier, *options]
    return shlex.join(["verifleet", "run", *arguments])


def _described(fact: Fact) -> dict[str, object]:
    return {"kind": fact.kind.name, "choices": fact.choices, "mayBeUnknown": fact.may_be_unknown}
