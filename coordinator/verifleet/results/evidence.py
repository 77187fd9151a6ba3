"""What do these attempts show? Every command, page and export takes its answer from here.

docs/evidence.md gives the rules in words. Bundles are decided again by later releases, so a change to `weigh`
needs a new bundle version.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from functools import lru_cache

from verifleet.results.records import Attempt
from verifleet_agent.contract.verdicts import Verdict


class Match(Enum):
    """Whether an attempt's host is one of those asked about."""

    YES = auto()
    NO = auto()
    UNKNOWN = auto()  # it turns on a fact that was not probed


class Role(StrEnum):
    """What one attempt means for a question. Those that decide come first."""

    REJECTS = "rejects"
    OTHER_DIGEST_FAILED = "other-digest-failed"
    UNANSWERED = "unanswered"
    DOUBTS = "doubts"  # it broke, and that host has not measured since
    BROKEN_PROMISE = "broken-promise"
    WAIVED = "waived"
    PROVES = "proves"
    TOO_OLD = "too-old"
    UNKNOWN_FACTS = "unknown-facts"
    OTHER_DIGEST = "other-digest"
    OTHER_BYTES = "other-bytes"  # its host did not check the subject's artifacts
    IMPORTED = "imported"
    SUPERSEDED = "superseded"
    UNMEASURED = "unmeasured"

    @property
    def is_doubt(self) -> bool:
        return self in (Role.OTHER_DIGEST_FAILED, Role.UNANSWERED, Role.DOUBTS, Role.BROKEN_PROMISE)

    @property
    def is_proof(self) -> bool:
        return self in (Role.PROVES, Role.WAIVED)

    @property
    def calls_for_a_run(self) -> bool:
        """Whether it is a doubt that measuring again on that host would end."""
        return self in (Role.DOUBTS, Role.BROKEN_PROMISE)


class Fulfilment(StrEnum):
    """What all the attempts together say of a question."""

    PASSED = "passed"
    WAIVED = "waived"
    MISSING = "missing"
    IN_DOUBT = "in-doubt"
    FAILED = "failed"

    @classmethod
    def of(cls, roles: Collection[Role], *, uses_a_waiver: bool = False) -> "Fulfilment":
        if Role.REJECTS in roles:
            return cls.FAILED
        if any(role.is_doubt for role in roles):
            return cls.IN_DOUBT
        if not any(role.is_proof for role in roles):
            return cls.MISSING
        return cls.WAIVED if uses_a_waiver or Role.WAIVED in roles else cls.PASSED

    @property
    def is_open(self) -> bool:
        return self in (Fulfilment.MISSING, Fulfilment.IN_DOUBT)

    @property
    def is_met(self) -> bool:
        return self in (Fulfilment.PASSED, Fulfilment.WAIVED)


@dataclass(frozen=True, slots=True)
class Terms:
    """The question: does this version of this verifier hold, on the hosts that match?

    Attempts of another name, such as a case's suite, can reject and raise doubt, but prove nothing.
    """

    verifier: str
    digest: str
    is_waived: Callable[[Attempt], bool]  # asked only of one that has failures
    match: Callable[[Attempt], Match] = lambda attempt: Match.YES
    is_fresh: Callable[[Attempt], bool] = lambda attempt: True
    allow_imported: bool = True
    has_the_bytes: Callable[[Attempt], bool] = lambda attempt: True


def weigh(attempts: Sequence[Attempt], terms: Terms) -> list[tuple[Attempt, Role]]:
    """Each attempt on a host that matches, or may, with its role."""
    by_host: dict[str, list[Attempt]] = defaultdict(list)
    for attempt in attempts:
        by_host[attempt.host].append(attempt)
    relevant = (attempt for attempt in attempts if terms.match(attempt) is not Match.NO)
    return [(attempt, _role(attempt, by_host[attempt.host], terms)) for attempt in relevant]


def apart_from_failures(attempts: Sequence[Attempt]) -> set[Role]:
    """The roles of one cell's attempts if every failure were waived: was it soundly measured?"""
    latest = attempts[-1]
    return {role for _, role in weigh(attempts, _waiving_all(latest.verifier, latest.digest))}


def doubting(attempts: Sequence[Attempt]) -> Attempt | None:
    """The last of one cell's attempts that broke or went unanswered, and is not settled."""
    latest = attempts[-1]
    weighed = weigh(attempts, _waiving_all(latest.verifier, latest.digest))
    return next((it for it, role in reversed(weighed) if role in (Role.DOUBTS, Role.UNANSWERED)), None)


def shown(attempts: Iterable[Attempt]) -> Attempt:
    """The one that stands for a cell: its last with a kernel fault, or else its last FAIL, or else its last.

    The kernel gives many a warning only once, so a repeat that lacks it must not hide it.
    """
    return max(attempts, key=lambda it: (it.verdict is Verdict.FAIL, bool(it.result.faults), it.id))


def is_sound(attempt: Attempt) -> bool:
    """It measured to its end, on a host that was as promised."""
    return attempt.result.apart_from_failures is Verdict.PASS and not attempt.broken_promises


@lru_cache(1)  # cells come row by row
def _waiving_all(verifier: str, digest: str) -> Terms:
    return Terms(verifier, digest, lambda _: True)


def _role(attempt: Attempt, on_its_host: Sequence[Attempt], terms: Terms) -> Role:
    if attempt.imported and not terms.allow_imported:
        return Role.IMPORTED
    if attempt.unanswered:
        return Role.UNANSWERED
    if _has_standing_failure(attempt, terms):
        return Role.REJECTS if attempt.digest == terms.digest else Role.OTHER_DIGEST_FAILED
    if attempt.digest != terms.digest:
        return Role.OTHER_DIGEST

    rest, matches = attempt.result.apart_from_failures, terms.match(attempt) is Match.YES
    if rest is Verdict.ERROR:
        since = _since(attempt, on_its_host, terms)
        measured = (later for later in since if is_sound(later) and terms.has_the_bytes(later))
        settled = any(not matches or terms.match(later) is Match.YES for later in measured)
        return Role.SUPERSEDED if settled else Role.DOUBTS
    if rest is not Verdict.PASS or attempt.verifier != terms.verifier:
        return Role.UNMEASURED
    if attempt.broken_promises:
        # Once mended, the host may no longer match, or be BLOCKED. Any answer from it will do.
        answers = (a for a in _since(attempt, on_its_host, terms) if a.verdict is not Verdict.UNREACHABLE)
        mended = any(later.probe and not later.broken_promises for later in answers)
        return Role.SUPERSEDED if mended else Role.BROKEN_PROMISE
    if not terms.has_the_bytes(attempt):
        return Role.OTHER_BYTES
    if not matches:
        return Role.UNKNOWN_FACTS
    if not terms.is_fresh(attempt):
        return Role.TOO_OLD
    return Role.WAIVED if attempt.result.failures else Role.PROVES


def _has_standing_failure(attempt: Attempt, terms: Terms) -> bool:
    return bool(attempt.result.failures) and not terms.is_waived(attempt)


def _since(earlier: Attempt, on_its_host: Sequence[Attempt], terms: Terms) -> list[Attempt]:
    """The later attempts that may settle a doubt about it."""
    return [
        attempt
        for attempt in on_its_host
        if (attempt.verifier, attempt.digest) == (terms.verifier, terms.digest)
        and (terms.allow_imported or not attempt.imported)
        and not _has_standing_failure(attempt, terms)
        and _follows(attempt, earlier)
    ]


def _follows(later: Attempt, earlier: Attempt) -> bool:
    """By the store's ids, never by clocks. A case is exactly as late as the attempt that reported it.

    An attempt gets its id when it is planned, and `resume` may send it long after. The probe before it is
    stored when it is sent, so that id comes first.
    """
    if later.probe and earlier.probe and later.probe.id != earlier.probe.id:
        return later.probe.id > earlier.probe.id
    return (later.parent or later.id) > (earlier.parent or earlier.id)
