"""The content of an evidence bundle: a decision, and all that it was made from.

The structures here are a stored format. They repeat the records' fields so that those are free to change.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Struct

from verifleet.blobs.artifacts import counterpart
from verifleet.errors import UsageError
from verifleet.policy.file import parse_policy
from verifleet.results.defects import Defect
from verifleet.results.records import Attempt, Probe
from verifleet.results.result import Failure, Reading, Result, Scalar
from verifleet.results.subjects import short
from verifleet.signoff import envelope, first_rules
from verifleet.signoff.basis import Basis, Wanted
from verifleet.signoff.decision import RULES, Decision, decide
from verifleet.signoff.envelope import BadBundle, Opened
from verifleet_agent.contract.conditions import parse_all
from verifleet_agent.contract.facts import Value
from verifleet_agent.contract.faults import Fault
from verifleet_agent.contract.messages import Artifact
from verifleet_agent.contract.verdicts import Cause, Verdict

# Version 2 added the fields that have defaults below, and has other rules.
_RULES = {1: first_rules.decide, RULES: decide}

_Time = Annotated[datetime, msgspec.Meta(tz=True)]
# The fields that a stored attempt shares with the records.
_OF_RESULT = ("verdict", "cause", "reason", "remedy", "notes", "unfinished")
_OF_ATTEMPT = (
    "id",
    "run",
    "verifier",
    "suite",
    "host",
    "digest",
    "imported",
    "finished_at",
    "seconds",
    "exit_status",
    "tags",
    "unanswered",
    "parent",
    "is_detail",
    "artifacts",
)


class _Verifier(Struct):
    name: str
    digest: str
    claim: str
    cases: str | None
    argument: str | None


class _Probe(Struct):
    id: int
    host: str
    at: _Time
    facts: dict[str, Value]
    warnings: tuple[str, ...]
    promises: tuple[str, ...] = ()


class _Reading(Struct):
    name: str
    value: Scalar
    unit: str | None


class _Failure(Struct, omit_defaults=True):
    text: str
    fault: Fault | None
    own: bool = False


class _Attempt(Struct):
    id: int
    run: int
    verifier: str
    suite: str | None
    host: str
    tags: tuple[str, ...]
    digest: str
    imported: bool
    probe: int | None
    at: _Time
    finished_at: _Time | None
    seconds: float | None
    exit_status: int | None
    verdict: Verdict
    cause: Cause | None
    reason: str | None
    remedy: str | None
    readings: list[_Reading]
    notes: tuple[str, ...]
    failures: tuple[_Failure, ...] = ()
    unfinished: Verdict | None = None
    unanswered: bool = False
    parent: int | None = None
    artifacts: dict[str, str] = {}
    is_detail: bool = False


class _Artifact(Struct):
    name: str
    sha256: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{64}$")]
    size: int


class _Defect(Struct):
    verifier: str
    symptom: str
    summary: str
    kernels: tuple[str, ...]
    warning: str


class _Requirement(Struct):
    verifier: str
    on: str
    standing: str
    attempts: dict[str, list[int]]  # by role


class _Content(Struct):
    version: int
    subject: str
    decision: str
    decided_at: _Time
    policy: str
    named_hosts: list[str]  # the policy's words that are hosts' names, not facts
    requirements: list[_Requirement]
    verifiers: dict[str, list[_Verifier]]  # by the policy's pattern
    probes: list[_Probe]
    attempts: list[_Attempt]
    artifacts: list[_Artifact] = []
    known_defects: list[_Defect] = []  # what the policy's waive_known_defects stood for


@dataclass(frozen=True)
class Verified:
    decision: Decision  # made afresh
    envelope: Opened


class OtherBytes(BadBundle):
    """The bundle is sound, but its evidence is not about this artifact."""

    def __init__(self, artifact: Artifact, about: Sequence[Artifact]) -> None:
        super().__init__(
            f"it is about {', '.join(map(short, about)) or 'a label only'}, not {short(artifact)}"
        )
        self.about = about


def write(decision: Decision, key: Path | None = None) -> str:
    basis, policy = decision.basis, decision.basis.policy
    probes = {attempt.probe.id: attempt.probe for attempt in basis.attempts if attempt.probe}
    content = _Content(
        version=decision.rules,
        subject=policy.subject,
        decision=decision.ruling.value,
        decided_at=basis.now,
        policy=policy.text,
        named_hosts=sorted(policy.named_hosts),
        requirements=_requirements(decision),
        verifiers={
            pattern: [_Verifier(w.name, w.digest, w.claim, w.cases, w.argument) for w in wanted]
            for pattern, wanted in basis.wanted.items()
        },
        probes=[_Probe(p.id, p.host, p.at, dict(p.facts), p.warnings, p.promises) for p in probes.values()],
        attempts=[_stored(attempt) for attempt in basis.attempts],
        artifacts=[_Artifact(a.name, a.sha256, a.size) for a in basis.artifacts],
        known_defects=[_Defect(**asdict(defect)) for defect in policy.known_defects],
    )
    return envelope.seal(msgspec.to_builtins(content), key)


def verify(data: bytes, signers: bytes | None = None, artifacts: Sequence[Artifact] = ()) -> Verified:
    """Raises BadBundle unless the content is intact and its evidence gives the decision that it records."""
    opened = envelope.unseal(data, signers)
    version = opened.content.get("version")
    if isinstance(version, int) and version > RULES:
        raise UsageError("The bundle is of a later version than this program reads", "Upgrade Verifleet.")
    try:
        content = msgspec.convert(opened.content, _Content)
        if content.version not in _RULES:
            raise ValueError(f"there is no version {content.version}")
        decision = _RULES[content.version](_basis(content))
    except (ValueError, OverflowError) as error:
        raise BadBundle(f"its content is malformed ({error})") from None
    except UsageError as error:
        raise BadBundle(error.cause) from None
    if content.decision != decision.ruling:
        raise BadBundle(f"it records {content.decision[:40]}, but its evidence gives {decision.ruling}")
    if content.requirements != _requirements(decision):
        raise BadBundle("the requirements that it records do not follow from its evidence")
    for artifact in artifacts:
        if not counterpart(artifact, decision.basis.artifacts):
            raise OtherBytes(artifact, decision.basis.artifacts)
    return Verified(decision, opened)


def _requirements(decision: Decision) -> list[_Requirement]:
    recorded = []
    for finding in decision.findings:
        by_role: dict[str, list[int]] = {}
        for each in finding.evidence:
            by_role.setdefault(each.role.value, []).append(each.attempt.id)
        on = finding.group.selector.text
        recorded.append(_Requirement(finding.verifier, on, finding.standing.value, by_role))
    return recorded


def _stored(attempt: Attempt) -> _Attempt:
    result = attempt.result
    return _Attempt(
        **_picked(attempt, _OF_ATTEMPT),
        **_picked(result, _OF_RESULT),
        probe=attempt.probe.id if attempt.probe else None,
        at=attempt.at,
        readings=[_Reading(reading.name, reading.value, reading.unit) for reading in result.readings],
        failures=tuple(_Failure(it.text, it.fault, it.own) for it in result.failures),
    )


def _basis(content: _Content) -> Basis:
    known = tuple(Defect(**msgspec.structs.asdict(defect)) for defect in content.known_defects)
    policy = parse_policy(content.policy, content.named_hosts, content.subject, "its policy", known)
    wanted = {
        pattern: tuple(Wanted(v.name, v.digest, v.claim, v.cases, v.argument) for v in verifiers)
        for pattern, verifiers in content.verifiers.items()
    }
    if not all(wanted.get(pattern) for r in policy.requirements for pattern in r.patterns):
        raise ValueError("a pattern of the policy has no verifier")
    probes = {p.id: Probe(p.id, p.host, p.at, p.facts, p.warnings, p.promises) for p in content.probes}
    parse_all(promise for probe in probes.values() for promise in probe.promises)
    if len(probes) < len(content.probes) or len({a.id for a in content.attempts}) < len(content.attempts):
        raise ValueError("an id is used twice")
    attempts = tuple(_attempt(stored, probes) for stored in content.attempts)
    if content.version == 1 and (content.artifacts or policy.require_artifact):
        raise ValueError("version 1 has no artifacts")
    artifacts = tuple(Artifact(a.name, a.sha256, a.size) for a in content.artifacts)
    return Basis(policy, wanted, attempts, content.decided_at.astimezone(UTC), artifacts)


def _attempt(stored: _Attempt, probes: dict[int, Probe]) -> Attempt:
    probe = None if stored.probe is None else probes.get(stored.probe)
    if stored.probe is not None and (probe is None or probe.host != stored.host):
        raise ValueError(f"the facts of attempt {stored.id} are missing")
    readings = tuple(Reading(reading.name, reading.value, reading.unit) for reading in stored.readings)
    failures = tuple(Failure(it.text, it.fault, it.own) for it in stored.failures)
    result = Result(**_picked(stored, _OF_RESULT), readings=readings, failures=failures)
    return Attempt(**_picked(stored, _OF_ATTEMPT), result=result, at=stored.at.astimezone(UTC), probe=probe)


def _picked(record: object, fields: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(record, name) for name in fields}
