"""Plays sequences on the hosts. None of these runs reaches the user's database."""

import gzip
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from verifleet import store
from verifleet.catalogue.scripts import from_file
from verifleet.catalogue.supplies import Supplies
from verifleet.catalogue.verifier import Verifier
from verifleet.config import Config
from verifleet.errors import UsageError
from verifleet.explore import scripts
from verifleet.explore.discrepancies import Trace
from verifleet.explore.generating import Steps
from verifleet.hosts.selection import Target
from verifleet.results.progress import Display
from verifleet.results.records import Attempt, Output, RunKind
from verifleet.results.result import Result
from verifleet.runs import dispatch
from verifleet.runs.probing import probe_hosts
from verifleet_agent.contract.facts import Facts
from verifleet_agent.contract.verdicts import Verdict
from verifleet_agent.kit.sequences import TRACES
from verifleet_agent.kit.sequences.values import CONTROLLERS

_BATCH = 100
_SECONDS_FOR_ONE = 10


@dataclass(frozen=True)
class _Played:
    answers: list[str | dict[str, str]]
    breaches: list[tuple[int, str, str]]


@dataclass(frozen=True)
class _Recorded:
    offered: frozenset[str]
    traces: list[_Played]


class Player:
    def __init__(self, config: Config, targets: Sequence[Target], display: Display) -> None:
        if host := next((target.host for target in targets if not target.host.settings.disposable), None):
            raise UsageError(
                f"explore is for hosts that can be thrown away, and {host.name} is not disposable",
                "Choose lab hosts with --on, or set disposable = true for it.",
            )
        self._supplies, self._display = Supplies(config), display
        probes = probe_hosts(targets)
        by_name = {target.host.name: replace(target, only_if=()) for target in targets}
        self.hosts = [probe.host for probe in probes]
        # By host, the first thing that kept it from playing a batch soundly.
        self.problems = {probe.host: probe.problem for probe in probes if probe.problem}
        self._ready = [(by_name[p.host], _controllers(p.facts)) for p in probes if not p.problem]

    def play(self, sequences: Sequence[Steps]) -> list[dict[str, Trace]]:
        traces: list[dict[str, Trace]] = [{} for _ in sequences]
        starts: dict[str, int] = {}
        cells = []
        for target, controllers in self._ready:
            batches = {
                start: self._verifier(start, sequences[start : start + _BATCH], controllers)
                for start in range(0, len(sequences), _BATCH)
            }
            starts |= {verifier.name: start for start, verifier in batches.items()}
            cells.append((target, list(batches.values())))
        if not starts:
            return traces
        with store.throwaway() as own, self._display(sum(len(batches) for _, batches in cells)) as progress:
            matrix = own.results.matrix(dispatch.run_cells(own, RunKind.RUN, None, cells, progress))
            for attempt in (cell.shown for cell in matrix.cells):
                for number, trace in enumerate(self._traces(attempt, own.results.output(attempt))):
                    traces[starts[attempt.verifier] + number][attempt.host] = trace
        return [{host: found[host] for host in self.hosts if host in found} for found in traces]

    def _verifier(self, start: int, batch: Sequence[Steps], controllers: Sequence[str]) -> Verifier:
        settings: dict[str, object] = {"collect": [TRACES], "timeout": 60 + _SECONDS_FOR_ONE * len(batch)}
        with TemporaryDirectory() as folder:
            path = Path(folder, "-".join(["sequences", str(start), *controllers]) + ".py")
            path.write_text(scripts.for_batch(batch, controllers))
            return from_file(path, self._supplies, overrides=settings)

    def _traces(self, attempt: Attempt, output: Output) -> list[Trace]:
        if attempt.broken_promises:
            broken = f"it broke its promise of {', '.join(attempt.broken_promises)}"
            self.problems.setdefault(attempt.host, Result(Verdict.ERROR, broken))
        earlier = self.problems.get(attempt.host)
        if attempt.result.faults and not (earlier and earlier.faults):
            self.problems[attempt.host] = attempt.result
        elif attempt.verdict is not Verdict.PASS:
            self.problems.setdefault(attempt.host, attempt.result)
        if attempt.result.apart_from_failures is not Verdict.PASS:
            return []
        recorded = msgspec.json.decode(gzip.decompress(output.files[0].content), type=_Recorded)
        return [Trace(recorded.offered, played.answers, played.breaches) for played in recorded.traces]


def _controllers(facts: Facts) -> list[str]:
    return [
        name
        for name in CONTROLLERS
        if facts.get(f"{name}.hierarchy") == "v2" and facts.get(f"{name}.sources")
    ]
