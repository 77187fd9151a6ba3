"""A row's earlier and later attempts, as its panels show them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache, lru_cache
from operator import attrgetter

from markupsafe import Markup

from verifleet.changes.timeline import Timeline, timelines
from verifleet.reports import words
from verifleet.results.matrix import Row
from verifleet.results.records import Run
from verifleet.store.observations import History
from verifleet.web.plots import MOST_HOSTS
from verifleet.web.rendering import SIGNS
from verifleet_agent.contract.verdicts import Verdict

_SHOWN = attrgetter("verdict", "imported", "run")
_FLAKY = (
    '<span class="tag warn" title="It flipped between PASS and FAIL while nothing else changed">flaky</span>'
)


@dataclass(frozen=True, slots=True)
class Strip:
    """One host's verdicts, oldest first."""

    length: int
    html: Markup


@dataclass(frozen=True)
class Past:
    strips: Mapping[str, Strip]  # by host, in the order of the columns
    plotted: Sequence[Timeline]


def of_row(history: History, row: Row, hosts: Iterable[str], most: int, around: Run) -> Past:
    """Whole attempts are read only for the hosts that are plotted, and for those that may be flaky."""
    marks = history.marks(row.verifier, hosts, most, around)
    columns = [host for host in row.cells if host in marks]
    passed, failed = (
        {host for host in columns if any(mark.verdict is verdict for mark in marks[host])}
        for verdict in (Verdict.PASS, Verdict.FAIL)
    )
    plotted = set(sorted(columns, key=lambda host: (host not in failed, host not in passed))[:MOST_HOSTS])
    wanted = [mark.attempt for host in plotted | (passed & failed) for mark in marks[host]]
    whole = {timeline.host: timeline for timeline in timelines(history.by_id(wanted))}
    flaky = {host for host, timeline in whole.items() if timeline.flaky}
    dates = history.run_dates(mark.run for of_host in marks.values() for mark in of_host)

    @cache  # most hosts have the same past
    def strip(shown: tuple[tuple[Verdict, bool, int], ...], is_flaky: bool) -> Strip:
        signs = "".join(_sign(*each, dates[each[-1]], each[-1] == around.id) for each in shown)
        return Strip(len(shown), Markup(f'<div class="strip">{signs}\n{_FLAKY * is_flaky}</div>'))

    strips = {host: strip(tuple(map(_SHOWN, marks[host])), host in flaky) for host in columns}
    return Past(strips, [whole[host] for host in columns if host in plotted])


@lru_cache(4096)
def _sign(verdict: Verdict, imported: bool, run: int, at: datetime, is_current: bool) -> str:
    """Not in a template, because a file has tens of thousands of these, and few that differ."""
    classes = " ".join(["mark", verdict, *["imported"] * imported, *["this"] * is_current])
    title = ", ".join([verdict, *["imported"] * imported, f"run {run}", words.moment(at)])
    return f'<span class="{classes}" role="img" title="{title}">{SIGNS[verdict]}</span>'
