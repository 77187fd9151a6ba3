"""Which earlier result each cell of a run is compared with."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from verifleet.changes.diff import Side, one_per_cell
from verifleet.policy.names import parents
from verifleet.results.drift import differences
from verifleet.results.matrix import Matrix
from verifleet.results.observation import CellKey, Observation
from verifleet.results.records import Run, RunKind
from verifleet.store.observations import History
from verifleet_agent.contract.verdicts import MEASURED, Verdict

# Runs of these kinds answer one question. They are never "the latest run".
ASIDE = (RunKind.WHERE, RunKind.IMPORT)
# Two attempts are of one build if they differ in none of these.
_OF_A_BUILD = ("subject", "artifacts", "digest", "kernel.release", "kernel.build")
_CELLS_AT_ONCE = 10_000


@dataclass(frozen=True)
class Baseline:
    previous: Run | None  # the run whose diff came before this one's
    last_time: Side  # that run's cells
    measured: Side  # each cell's last PASS or FAIL
    unmeasured: Side  # for the cells that have neither, their last result

    def was_lost(self, key: CellKey, run: Run) -> bool:
        """Whether the previous run's diff has shown this cell as lost already."""
        old, previous = self.measured.get(key), self.previous
        if old is None or previous is None or old.run.id >= previous.id:
            return False
        if run.kind == RunKind.NIGHTLY != previous.kind:  # to the first nightly, every loss is news
            return False
        return key in self.last_time or (old.attempt.suite, old.attempt.host) in self.last_time


@dataclass(frozen=True)
class _RunsBefore:
    previous: Run | None  # as in `Baseline`
    last_night: Run | None  # only for a nightly
    just_before: Run | None  # of any kind

    @property
    def up_to(self) -> Run | None:
        """The newest that a baseline may come from."""
        return self.last_night or self.just_before


def of_matrix(history: History, matrix: Matrix) -> Iterator[tuple[Side, Baseline]]:
    """Its cells and what they are compared with, a few hosts at a time: both may not fit in memory.

    Most cells pass in both runs. The database finds the others, and only they are read and yielded.
    A nightly follows on from the last nightly, so that a run by hand in between cannot take its news.
    """
    run = matrix.run
    just_before = history.latest_run(before=run.id)
    last_night = history.latest_run(kind=run.kind, before=run.id) if run.kind == RunKind.NIGHTLY else None
    previous = last_night or history.latest_run(but=ASIDE, before=run.id)
    before = _RunsBefore(previous, last_night, just_before)
    gone = history.hosts_of_run(previous.id) if previous else []
    hosts = sorted({*gone, *(visit.host for visit in matrix.visits)})
    step = 1 + _CELLS_AT_ONCE // (len(matrix.rows) or 1)
    for some in (hosts[start : start + step] for start in range(0, len(hosts), step)):
        shown = (Observation(cell.shown, run) for host in some for cell in matrix.column(host))
        now = {seen.key: seen for seen in shown}
        last_time, passed_twice = _last_time(history, now, some, run, before)
        now = {key: seen for key, seen in now.items() if key not in passed_twice}
        baseline = _baseline(history, now, passed_twice, last_time, before)
        is_first_night = run.kind == RunKind.NIGHTLY and not last_night
        yield now, _without_known_failures(baseline, now) if is_first_night else baseline


def _without_known_failures(baseline: Baseline, now: Side) -> Baseline:
    """To the first nightly every FAIL is news, though somebody has seen it by hand."""

    def others(side: Side) -> Side:
        return {
            key: seen
            for key, seen in side.items()
            if not (seen.verdict is Verdict.FAIL and key in now and now[key].verdict is Verdict.FAIL)
        }

    return replace(baseline, measured=others(baseline.measured), unmeasured=others(baseline.unmeasured))


def _last_time(
    history: History, now: Side, hosts: Sequence[str], run: Run, before: _RunsBefore
) -> tuple[Side, set[CellKey]]:
    """The previous run's cells without those that passed both then and now, and the keys of those."""
    if (previous := before.previous) is None:
        return {}, set()
    if previous != before.up_to:  # a run in between may have seen such a cell fail
        return one_per_cell(history.of_run(previous.id, hosts)), set()
    others, then = history.to_compare((previous.id, run.id), hosts, [Verdict.PASS], of=[previous.id])
    return one_per_cell(then), {key for key in now.keys() - others if now[key].verdict is Verdict.PASS}


def _baseline(
    history: History, now: Side, passed_twice: set[CellKey], last_time: Side, before: _RunsBefore
) -> Baseline:
    previous, last_night, up_to = before.previous, before.last_night, before.up_to
    if up_to is None:
        return Baseline(None, {}, {}, {})
    cells = now.keys() | (known_cases(history, now.keys()) - passed_twice)

    # The previous run answers for most cells, and only the rest are looked up.
    own = {key: seen for key, seen in last_time.items() if not seen.attempt.imported}
    measured = {key: seen for key, seen in own.items() if seen.verdict.measured} if previous == up_to else {}
    measured |= last(
        history, cells - measured.keys(), MEASURED, up_to, last_night.kind if last_night else None
    )
    if last_night:
        measured |= _by_hand(history, before.just_before, cells, now, last_time, measured)
    unmeasured = own | last(history, now.keys() - measured.keys() - own.keys(), Verdict, up_to)
    return Baseline(previous, last_time, measured, unmeasured)


def known_cases(history: History, suites: Collection[CellKey]) -> set[CellKey]:
    """The cells of every case that those verifiers have ever reported, on any host."""
    hosts: dict[str, list[str]] = {}
    for verifier, host in suites:
        hosts.setdefault(verifier, []).append(host)
    return {
        (name, host) for name in history.names() for suite in parents(name) for host in hosts.get(suite, ())
    }


def last(
    history: History,
    cells: Collection[CellKey],
    verdicts: Iterable[Verdict],
    up_to: Run | None,
    kind: RunKind | None = None,
) -> dict[CellKey, Observation]:
    """What each cell showed in the last run in which it had one of the verdicts."""
    seen = history.newest(cells, verdicts, up_to=up_to, kind=kind)
    last_run = {observation.key: observation.run.id for observation in seen}
    return one_per_cell(o for o in seen if o.run.id == last_run[o.key])


def _by_hand(
    history: History, up_to: Run | None, cells: set[CellKey], tonight: Side, last_night: Side, by_night: Side
) -> dict[CellKey, Observation]:
    """The results from outside the nightlies that make news of tonight's.

    A cell that only a run by hand has measured is lost if tonight does not measure it. One that passed by
    hand since it last failed has regressed if it fails tonight. Neither holds if that was another build.
    """
    failing = {key for key, seen in tonight.items() if seen.verdict is Verdict.FAIL}
    silent = {
        key for key in cells - by_night.keys() if key not in tonight or not tonight[key].verdict.measured
    }
    first_night = history.first_nightly() or 0

    def counts(seen: Observation) -> bool:
        if seen.run.kind == RunKind.NIGHTLY or (seen.key in failing and seen.verdict is not Verdict.PASS):
            return False
        cell = (seen.attempt.suite or seen.attempt.verifier, seen.attempt.host)
        nights = (night[cell] for night in (tonight, last_night) if cell in night)
        return seen.run.id < first_night or any(_same_build(seen, night) for night in nights)

    return {
        key: seen for key, seen in last(history, failing | silent, MEASURED, up_to).items() if counts(seen)
    }


def _same_build(one: Observation, other: Observation) -> bool:
    return not any(difference.name in _OF_A_BUILD for difference in differences(one, other))
