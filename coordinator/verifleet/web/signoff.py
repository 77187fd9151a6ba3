"""A release decision as one page, to print or to attach."""

from collections import defaultdict
from collections.abc import Sequence

from verifleet.policy.entries import HostGroup
from verifleet.reports.signoff import wording
from verifleet.signoff.decision import Decision, Finding
from verifleet.web.rendering import Layout, render_page

_TITLES = _FAILED, _OPEN, _MET = "Failed", "Not proven", "Met"


def signoff_html(decision: Decision, program: Sequence[str] = wording.PROGRAM) -> str:
    """`program` is how the commands that supply missing evidence begin."""
    # What failed comes first, then what is open, then what is met, each by its hosts.
    sections: dict[tuple[str, HostGroup], list[Finding]] = defaultdict(list)
    for title in _TITLES:
        for finding in (finding for finding in decision.findings if _title(finding) == title):
            sections[title, finding.group].append(finding)
    others = {(attempt.verifier, attempt.host): attempt for attempt in decision.other_failures}
    return render_page(
        "signoff.html",
        Layout.SIGNOFF,
        decision=decision,
        sections=sections,
        other_failures=others.values(),
        program=program,
        wording=wording,
    )


def _title(finding: Finding) -> str:
    return _MET if finding.standing.is_met else _OPEN if finding.standing.is_open else _FAILED
