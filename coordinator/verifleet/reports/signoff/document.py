"""A decision as JSON. These keys are public: add to them, and rename none."""

from collections.abc import Sequence

from verifleet.reports.documents import Document, attempt_document, timestamp
from verifleet.reports.signoff import wording
from verifleet.reports.waivers import waiver_document
from verifleet.signoff.decision import Decision, Finding
from verifleet.signoff.dossier import Observation


def decision_document(decision: Decision, program: Sequence[str] = wording.PROGRAM) -> Document:
    policy = decision.dossier.policy
    return {
        "decision": decision.ruling.value,
        "subject": policy.subject,
        "subject_is_tied": all(entry.tied_to for entry in policy.entries),
        "decided_at": timestamp(decision.dossier.now),
        "requirements": [_requirement(finding, policy.subject, program) for finding in decision.findings],
        "waivers": [{**waiver_document(waiver), "state": state.value} for waiver, state in decision.waivers],
        "other_failures": [_observation(seen) for seen in decision.other_failures],
    }


def _requirement(finding: Finding, subject: str, program: Sequence[str]) -> Document:
    return {
        "verifier": finding.verifier,
        "digest": finding.wanted.digest,
        "on": finding.entry.selector.text,
        "subject_tied_to": list(finding.entry.tied_to),
        "standing": finding.standing.value,
        "evidence": [{**_observation(e.observation), "role": e.role.value} for e in finding.exhibits],
        "missing": wording.lack(finding),
        "command": wording.command([finding], subject, program),
    }


def _observation(seen: Observation) -> Document:
    attempt = seen.attempt
    where = {"verifier": attempt.verifier, "host": attempt.host, "run": attempt.run, "at": timestamp(seen.at)}
    return {**where, **attempt_document(attempt)}
