"""The answers of `where` and `coverage`, in a terminal and as JSON."""

from verifleet.reports import words
from verifleet.reports.documents import Document, timestamp
from verifleet.reports.page import Page, verdict_span, width_of
from verifleet.reports.terminal import print_reading_table
from verifleet.reports.timelines import observation_document
from verifleet.results.text import plain
from verifleet.where.coverage import Coverage, Opportunity
from verifleet.where.proposal import propose
from verifleet.where.ranking import Candidate, Ranking, Standing
from verifleet_agent.contract.verdicts import Verdict

_STYLES = {
    Standing.PROVEN: "bold green",
    Standing.READY: "bold",  # not green: nothing has been measured there yet
    Standing.FIXABLE: "yellow",
    Standing.NO: "red",
    Standing.UNKNOWN: "cyan",
}
_INDENT = 9


def ranking_document(ranking: Ranking) -> Document:
    return {
        "verifier": ranking.question.name or None,
        "needs": list(map(str, ranking.question.needs)),
        "hosts": [_candidate_document(candidate) for candidate in ranking.candidates],
        "lab_host": None if ranking.qualifying else "\n".join(_lab_host(ranking)) or None,
    }


def coverage_document(coverage: Coverage) -> Document:
    verifiers = [
        {"name": ranking.question.name, **{standing.value: ranking.hosts(standing) for standing in Standing}}
        for ranking in coverage.rankings
    ]
    best = coverage.opportunities[0] if coverage.opportunities else None
    return {
        "verifiers": verifiers,
        "unmeasured": [ranking.question.name for ranking in coverage.measured_by(0)],
        "one_host": [ranking.question.name for ranking in coverage.measured_by(1)],
        "best_change": best and {"host": best.host, "remedy": best.remedy, "verifiers": list(best.verifiers)},
    }


def print_ranking(page: Page, ranking: Ranking, *, cached: bool) -> None:
    question = ranking.question
    needs = [*map(str, question.needs), *(["a scratch cgroup"] if question.scratch else [])]
    page.line((question.name or "The question", "bold"), f" needs {', '.join(needs) or 'nothing'}", hang=2)
    page.line()
    width = max(width_of(candidate.host) for candidate in ranking.candidates)
    for candidate in ranking.candidates:
        known = candidate.known
        about = [
            *words.traits(known.facts),
            f"probed {words.age(known.seen_at)}" if cached and known.seen_at else "",
        ]
        page.line(
            (candidate.standing.ljust(_INDENT), _STYLES[candidate.standing]),
            (candidate.host, "bold"),
            " " * (width - width_of(candidate.host) + 2),
            ("" if candidate.problem else ", ".join(filter(None, about)), "dim"),
            hang=_INDENT,
        )
        if candidate.problem:
            _print_unknown(page, candidate)
        elif candidate.fixes:
            _print_fixes(page, candidate)
        else:
            _print_evidence(page, candidate, with_readings=candidate is ranking.candidates[0])
    if not ranking.qualifying:
        entry = _lab_host(ranking)
        page.heading(
            f"No host qualifies{'. This lab host should:' if entry else ', and no lab host is known to.'}"
        )
        for line in ("", *entry) if entry else ():
            page.verbatim(line)


def print_coverage(page: Page, coverage: Coverage) -> None:
    none, one = coverage.measured_by(0), coverage.measured_by(1)
    total = len(coverage.rankings)
    page.line(
        (words.count(total, "verifier"), "bold"),
        f": {total - len(none) - len(one)} measured on several hosts, {len(one)} on one, {len(none)} on none",
    )
    for title, rankings in (("No host measures", none), ("Only one host measures", one)):
        if rankings:
            page.heading(title)
        for ranking in rankings:
            hopes = (
                f"{standing} on {words.listing(hosts, 3)}"
                for standing in Standing
                if standing is not Standing.NO and (hosts := ranking.hosts(standing))
            )
            page.line(f"{ranking.question.name}: {'; '.join(hopes) or 'no host can'}", indent=2, hang=4)
    if coverage.opportunities:
        _print_opportunity(page, coverage.opportunities[0])


def _print_opportunity(page: Page, best: Opportunity) -> None:
    page.heading("The change that would unblock the most")
    page.line(f"On {best.host}: {best.remedy}", indent=2, hang=2)
    page.line(f"It unblocks {words.listing(best.verifiers)}", indent=2, hang=2)
    for nth, names in (("first", best.first_host_for), ("second", best.second_host_for)):
        if names:
            page.line(f"It would be the {nth} host for {words.listing(names)}", indent=2, hang=2)


def _print_evidence(page: Page, candidate: Candidate, *, with_readings: bool) -> None:
    if (seen := candidate.evidence) is None:
        return
    when = f" {words.age(seen.attempt.finished_at or seen.run.started_at)}, in run {seen.run.id}"
    readings = seen.attempt.result.readings
    if candidate.standing is not Standing.PROVEN:
        since = "; the host has changed since"
        if broken := seen.attempt.broken_promises:
            since = f", while it broke its promise of {', '.join(broken)}"
        elif seen.verdict is Verdict.ERROR or seen.attempt.result.unfinished:
            since = ""
        page.line(f"gave {seen.verdict}{when}{since}", indent=_INDENT, hang=2)
    elif with_readings or not readings:
        page.line(verdict_span(seen.verdict), when, indent=_INDENT)
        print_reading_table(page, readings, indent=_INDENT + 2)
    else:
        values = words.listing([f"{r.name}={words.reading_value(r)}" for r in readings], 2)
        page.line(verdict_span(seen.verdict), f"{when}: {values}", indent=_INDENT, hang=2)


def _print_fixes(page: Page, candidate: Candidate) -> None:
    for remedy in candidate.remedies:
        for fix in candidate.fixes:
            if fix.remedy == remedy:
                page.line(f"{fix.obstacle.cause}: {fix.obstacle.reason}", indent=_INDENT, hang=2)
        page.advice(remedy, indent=_INDENT + 2)


def _print_unknown(page: Page, candidate: Candidate) -> None:
    known, problem = candidate.known, candidate.problem
    if problem and problem.reason:
        page.line(problem.reason, indent=_INDENT, hang=2)
    if problem and problem.remedy:
        page.advice(problem.remedy, indent=_INDENT + 2)
    if known.seen_at:
        then = ", ".join(filter(None, (candidate.last_standing, *words.traits(known.facts))))
        page.line(f"last seen {words.age(known.seen_at)}: {then}", indent=_INDENT, hang=2)


def _lab_host(ranking: Ranking) -> list[str]:
    proposal = propose(ranking)
    return list(map(plain, proposal.lines())) if proposal else []


def _candidate_document(candidate: Candidate) -> Document:
    obstacle, problem = candidate.obstacle, candidate.problem
    return {
        "host": candidate.host,
        "standing": candidate.standing.value,
        "cause": obstacle and obstacle.cause.value,
        "reason": problem.reason if problem else obstacle and obstacle.reason,
        "remedy": problem.remedy if problem else "; ".join(candidate.remedies) or None,
        "obstacles": [
            {"cause": fix.obstacle.cause.value, "reason": fix.obstacle.reason, "remedy": fix.remedy}
            for fix in candidate.fixes
        ],
        "last_attempt": candidate.evidence and observation_document(candidate.evidence),
        "last_standing": candidate.last_standing and candidate.last_standing.value,
        "probed_at": timestamp(candidate.known.seen_at),
    }
