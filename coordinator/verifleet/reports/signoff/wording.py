"""A decision in sentences, the same in a terminal, in JSON and on paper."""

import glob
import json
import shlex
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

from verifleet.policy.contradictions import ruled_out
from verifleet.policy.file import Policy
from verifleet.policy.waivers import Waiver
from verifleet.reports import words
from verifleet.results.evidence import Fulfilment, Role
from verifleet.results.records import Attempt
from verifleet.signoff.basis import Basis
from verifleet.signoff.decision import Decision, Finding, WaiverState, Weighed
from verifleet.signoff.envelope import Opened
from verifleet_agent.contract.conditions import Condition
from verifleet_agent.contract.verdicts import Verdict

PROGRAM = ("verifleet",)

_ROLE_NOTES = {
    Role.OTHER_DIGEST_FAILED: "from another version of the verifier, and not waived",
    Role.UNANSWERED: "sent, and not answered",
    Role.BROKEN_PROMISE: "its host was not as promised",
    Role.DOUBTS: "not measured there since",
    Role.WAIVED: "waived",
    Role.TOO_OLD: "outside max_age",
    Role.UNKNOWN_FACTS: "its host is not known to match",
    Role.OTHER_DIGEST: "not known to be from this version of the verifier",
    Role.OTHER_BYTES: "not known to be about the subject's artifacts",
    Role.IMPORTED: "imported, which the policy does not allow",
    Role.SUPERSEDED: "measured there since",
}
_LACKS = {
    Role.OTHER_DIGEST_FAILED: "Another version of it failed on {}, and only a waiver sets a FAIL aside.",
    Role.UNANSWERED: "It was sent to {}, where an answer may be waiting.",
    Role.DOUBTS: "It broke on {}, and must be measured there.",
    Role.BROKEN_PROMISE: "It ran on {} under a broken promise. Mend that, and run it there again.",
}
_SUGGESTED_DAYS = 30


def subject_note(basis: Basis) -> str:
    policy = basis.policy
    if basis.lacks_an_artifact:
        return "The policy requires an artifact, and the subject is only a label. Run it with --artifact."
    if basis.artifacts:
        tied = f" It is also tied to {', '.join(policy.tied_to)}." if policy.tied_to else ""
        return f"The subject is bound to its artifacts: a PASS counts only if its host checked them.{tied}"
    facts = ", ".join(policy.tied_to)
    if not facts:
        return (
            "The subject is only a label: it has no artifact, and the policy ties it to no fact of the hosts."
        )
    if loose := dict.fromkeys(str(entry) for entry in policy.entries if not entry.tied_to):
        return f"The subject is tied to {facts} in part. It is only a label on: {'; '.join(loose)}."
    return f"The subject is tied to {facts}: only hosts that report it count."


def terms_note(policy: Policy) -> str:
    age = "of any age counts" if policy.max_age is None else f"counts for {_duration(policy.max_age)}"
    return f"Evidence {age}. Imported results {'count' if policy.allow_imported else 'do not count'}."


def tally(decision: Decision) -> str:
    counts = Counter(finding.standing for finding in decision.findings)
    parts = (f"{counts[standing]} {label(standing)}" for standing in reversed(Fulfilment) if counts[standing])
    return f"{words.count(len(decision.findings), 'requirement')}: {', '.join(parts)}"


def label(standing: Fulfilment) -> str:
    return standing.value.replace("-", " ")


def worth_showing(finding: Finding) -> list[Weighed]:
    """The latest of each kind from each host, decisive ones first. Other digests matter if they failed."""
    latest = {}
    for each in finding.evidence:
        attempt = each.attempt
        failed = attempt.verdict is Verdict.FAIL
        if failed or finding.standing.is_open or each.role not in (Role.OTHER_DIGEST, Role.TOO_OLD):
            latest[attempt.host, attempt.verdict, each.role] = each
    return sorted(latest.values(), key=lambda each: list(Role).index(each.role))


def unwaived(each: Weighed) -> list[str]:
    """The failures that stand, where the reason alone would not tell which those are."""
    result = each.attempt.result
    is_plain = len(result.failures) == 1 and result.verdict is Verdict.FAIL
    return [] if is_plain else [f"not waived: {failure.text}" for failure in each.unwaived]


def circumstances(
    attempt: Attempt, decision: Decision, role: Role | None = None, *, dated: bool = False
) -> str:
    """What follows the verdict: `on HOST (KERNEL), run N, AGE`, and why it does or does not count.

    On paper, which is read much later, it is `dated` instead of aged.
    """
    release = attempt.facts.get("kernel.release")
    parts = [
        f"on {attempt.host}" + (f" ({release})" if release else ""),
        f"run {attempt.run}",
        words.moment(attempt.at) if dated else words.age(attempt.at, decision.basis.now),
        "imported" if attempt.imported and role is not Role.IMPORTED else None,
    ]
    note = _ROLE_NOTES.get(role) if role else None
    return ", ".join(filter(None, parts)) + (f": {note}" if note else "")


def reason(attempt: Attempt) -> str | None:
    """The first line of why it did not pass."""
    result = attempt.result
    if result.verdict is Verdict.PASS and attempt.broken_promises:
        return f"it promised {', '.join(attempt.broken_promises)}"
    if result.verdict is Verdict.PASS or not result.reason:
        return None
    return (f"{result.cause}: " if result.cause else "") + result.reason.partition("\n")[0]


def lack(finding: Finding) -> str | None:
    """What keeps an open requirement from being met."""
    if needs := _ruled_out(finding):
        return (
            f"This cannot be met: it needs {' and '.join(map(str, needs))}, which no such host has. "
            "Change the policy."
        )
    if finding.standing is Fulfilment.MISSING:
        return "No PASS counts." if finding.evidence else "No matching host has reported it for this subject."
    hosts = {role: [e.attempt.host for e in finding.evidence if e.role is role] for role in _LACKS}
    lacks = (_LACKS[role].format(words.listing(list(dict.fromkeys(on)))) for role, on in hosts.items() if on)
    return " ".join(lacks) if finding.standing is Fulfilment.IN_DOUBT else None


def command(findings: Sequence[Finding], basis: Basis, program: Sequence[str] = PROGRAM) -> str | None:
    """One line for a shell that supplies what these findings lack. They share a group of hosts."""
    runs = {run for finding in findings if finding.standing.is_open for run in finding.unanswered_runs}
    if runs:  # first, since their answers may be all that is missing
        return "; ".join(shlex.join([*program, "resume", str(run)]) for run in sorted(runs))
    lacking = [finding for finding in findings if finding.needs_a_run and not _ruled_out(finding)]
    if not lacking:
        return None
    verifiers = dict.fromkeys(finding.wanted.argument or finding.wanted.name for finding in lacking)
    on = dict.fromkeys(text for finding in lacking for text in finding.doubted_hosts or [finding.group.on])
    options = [] if "" in on else [word for text in on for word in ("--on", text)]
    artifact = ["--artifact", "PATH"] if basis.lacks_an_artifact else []
    return shlex.join([*program, "run", *verifiers, *options, "--subject", basis.policy.subject, *artifact])


def waivers_to_write(findings: Sequence[Finding], decision: Decision) -> str | None:
    """Tables that would cover the FAILs of other versions, and no FAIL of today's."""
    expires = (decision.basis.now + timedelta(days=_SUGGESTED_DAYS)).date()
    tables = []
    for finding in findings:
        for each in (each for each in finding.evidence if each.role is Role.OTHER_DIGEST_FAILED):
            for failure in each.unwaived:
                keys = {"verifier": glob.escape(finding.wanted.name), "digest": each.attempt.digest[:12]}
                keys |= {"symptom": failure.text} if failure.fault else {}
                lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in keys.items())
                rest = ('reason = ""  # why that FAIL can be set aside', 'owner = ""', f"expires = {expires}")
                tables.append("\n".join(["[[waive]]", *lines, *rest]))
    return "\n\n".join(dict.fromkeys(tables)) or None


def waiver_note(waiver: Waiver, state: WaiverState) -> str:
    scope = f"{waiver.verifier} on {' or '.join(map(str, waiver.on))}"
    symptom = f', if the failure has "{waiver.symptom}"' if waiver.symptom else ""
    version = f", in its version {waiver.digest[:12]}" if waiver.digest else ""
    term = f"{'ended' if state is WaiverState.EXPIRED else 'until'} {waiver.expires}"
    return f"{scope}{version}{symptom}: {waiver.reason} ({waiver.owner}, {term})"


def origin_note(opened: Opened) -> str:
    shown = "This shows consistency, not origin"
    if opened.signer and opened.signer.principal:
        return (
            f"It is signed by {opened.signer.principal}, an allowed signer, with the key {opened.signer.key}."
        )
    if opened.signer:
        return (
            f"{shown}: it is signed with the key {opened.signer.key}, and only --signers says whose that is."
        )
    if opened.signed:
        return f"{shown}: its signature was not checked, since ssh-keygen is not installed."
    return f"{shown}: it is not signed, so anyone could have written it."


def _ruled_out(finding: Finding) -> list[Condition]:
    if finding.standing is not Fulfilment.MISSING:
        return []
    return ruled_out(finding.wanted.needs, finding.group.selector.conditions)


def _duration(seconds: float) -> str:
    for unit, length, least in (("day", 86400, 3), ("hour", 3600, 1), ("minute", 60, 1)):
        if seconds >= least * length and seconds % length == 0:
            return words.count(int(seconds // length), unit)
    return f"{seconds:.12g} s"
