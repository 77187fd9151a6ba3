"""Two runs or two subjects side by side."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby

from verifleet.changes.diff import Change, Diff
from verifleet.reports import changes as wording
from verifleet.results.drift import Difference
from verifleet.results.observation import Observation
from verifleet.results.result import Reading
from verifleet.web.rendering import Layout, render_page
from verifleet_agent.contract.verdicts import Verdict

_MOST_OF_A_KIND = 200


def comparison_page(diff: Diff) -> str:
    by_kind = groupby(diff.changes, key=lambda change: change.kind)
    kinds = {kind: sorted(changes, key=_is_no_failure) for kind, changes in by_kind}
    return render_page(
        "comparison.html",
        Layout.REPORT,
        diff=diff,
        kinds=kinds,
        most=_MOST_OF_A_KIND,
        besides=_besides(diff.changes),
        readings=_readings,
        wording=wording,
    )


def _is_no_failure(change: Change) -> bool:
    """Failures go first, since only so many of a kind are shown."""
    return not change.after or change.after.verdict is not Verdict.FAIL


def _besides(changes: Iterable[Change]) -> list[tuple[list[str], list[Difference]]]:
    """What else changed on the hosts of those cells, said once for hosts that changed alike."""
    by_host: dict[str, dict[str, Difference]] = defaultdict(dict)
    for change in changes:
        for difference in change.differences:
            if difference.name not in ("subject", "artifacts", "digest"):
                by_host[change.host].setdefault(difference.name, difference)
    alike: dict[str, tuple[list[str], list[Difference]]] = {}
    for host, found in by_host.items():
        alike.setdefault(repr(found), ([], list(found.values())))[0].append(host)
    return list(alike.values())


def _readings(seen: Observation, other: Observation | None) -> list[tuple[Reading, bool]]:
    """Each with whether the other side read something else."""
    theirs = {reading.name: reading for reading in other.attempt.result.readings} if other else {}
    return [(ours, theirs.get(ours.name, ours) != ours) for ours in seen.attempt.result.readings]
