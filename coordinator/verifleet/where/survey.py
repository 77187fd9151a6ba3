"""Gathers what `where` and `coverage` judge by, from the hosts or from the store."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache

from verifleet.catalogue.verifier import Verifier
from verifleet.hosts.host import Host
from verifleet.hosts.selection import Target, no_match
from verifleet.results.matrix import Matrix, Row
from verifleet.results.observation import Observation
from verifleet.results.records import Attempt, Probe
from verifleet.runs import cases, probing
from verifleet.store import Store
from verifleet.where.ranking import VANTAGE, Knowledge, Question, Ranking, not_probed, rank, unprobed
from verifleet_agent.contract.conditions import Condition, parse
from verifleet_agent.contract.facts import PROFILE, Facts, sought_in_vain, was_probed
from verifleet_agent.contract.verdicts import Verdict

_LOOK_BACK = 20  # probes of a host, for a fact that its last one did not ask for


def recall(store: Store, targets: Sequence[Target], needs: Sequence[Condition] = ()) -> list[Knowledge]:
    """Touches no host."""
    history = store.history
    names = [target.host.name for target in targets]
    probes = history.last_probes(names)
    missed = {observation.attempt.host: observation for observation in history.missed_visits(names)}
    outside_runs = cache(history.probes_outside_runs)

    def earlier(host: str, naming: Sequence[str]) -> list[Probe]:
        """Those that no run took may have asked for more, so as many of them again."""
        return history.recent_probes(host, _LOOK_BACK, outside_runs().get(host, [])[:_LOOK_BACK], naming)

    known = []
    for target in targets:
        probe, miss = probes.get(target.host.name), missed.get(target.host.name)
        seen_since = miss and probe and probe.id > history.last_probe_before(miss.run)
        problem = miss.attempt.result if miss and not seen_since else None
        asked = target.to_probe(needs)
        if probe is None:
            known.append(Knowledge(target.host, {}, None, problem))
            continue
        facts = _completed(target.host, probe.facts, asked, earlier)
        if (missing := _to_confirm(target, facts)) is not None:
            doubt = not_probed(missing[0]) if missing else None
            known.append(Knowledge(target.host, facts, probe.at, problem or doubt))
    if not known:
        raise no_match(targets)
    return known


def _to_confirm(target: Target, facts: Facts) -> list[str] | None:
    """The facts still to be probed before a host is known to match `--on`. None if it is known not to."""
    possible = []
    for text in target.only_if:
        each = {condition: unprobed(condition, target.host, facts) for condition in parse(text)}
        if all(missing or condition.holds(facts) for condition, missing in each.items()):
            possible.append([name for missing in each.values() for name in missing])
    return min(possible, key=len, default=None) if target.only_if else []


def _completed(
    host: Host, last: Facts, asked: Sequence[str], look_back: Callable[[str, Sequence[str]], list[Probe]]
) -> Facts:
    """With what earlier probes of the same kernel found besides, and today's profiles."""
    facts = dict(last)
    wanted = [name for name in host.definitions.behind(asked) if not name.startswith(PROFILE)]
    if missing := [name for name in wanted if not was_probed(name, facts)]:
        for earlier in look_back(host.name, missing):
            if any(earlier.facts.get(name) != last.get(name) for name in VANTAGE):
                break
            for name in (n for n in wanted if was_probed(n, earlier.facts) and not was_probed(n, facts)):
                if name in earlier.facts:
                    facts[name] = earlier.facts[name]
                else:
                    facts["probe.unknown"] = [*sought_in_vain(facts), name]
    facts = host.definitions.only(asked).with_profiles(facts)
    return last if facts == last else facts  # the same object is quicker to compare, for every verifier


def remembered(
    store: Store, targets: Sequence[Target], needs: Sequence[Condition] = ()
) -> list[probing.Probed]:
    """Probes the hosts, and stores what they say."""
    hosts = {target.host.name: target.host for target in targets}
    answers = probing.probe_hosts(targets, needs, store)
    for answer in answers:
        if answer.problem is None:
            store.delivery.record_probe(hosts[answer.host], answer.facts, answer.warnings)
    return answers


def probe(store: Store, targets: Sequence[Target], needs: Sequence[Condition]) -> list[Knowledge]:
    """Asks the hosts, and keeps their facts. Those that do not answer keep their old ones."""
    hosts = {target.host.name: target.host for target in targets}
    answers = remembered(store, targets, needs)
    stale = store.history.last_probes(s.host for s in answers if s.problem)
    known = []
    for answer in answers:
        host = hosts[answer.host]
        if answer.problem is None:
            known.append(Knowledge(host, answer.facts, datetime.now(UTC)))
        elif old := stale.get(host.name):
            known.append(Knowledge(host, old.facts, old.at, answer.problem))
        else:
            known.append(Knowledge(host, {}, None, answer.problem))
    return known


def rankings(
    store: Store, verifiers: Sequence[Verifier], known: Sequence[Knowledge], more: Sequence[Condition] = ()
) -> list[Ranking]:
    """One for each verifier. `more` are conditions that a host must meet besides its needs."""
    return _rank(verifiers, known, _newest(store, verifiers, known), more)


def rankings_of_cases(
    store: Store,
    suite: Verifier,
    glob: str,
    known: Sequence[Knowledge],
    more: Sequence[Condition] = (),
    *,
    apart: bool = False,
) -> list[Ranking]:
    """One for all the cases that match, or with `apart`, one for each."""
    runs = _newest(store, [suite], known)
    reported: dict[int | None, dict[str, Attempt]] = defaultdict(dict)
    for case in store.history.cases_of(seen.attempt for seen in runs):
        reported[case.attempt.parent][case.attempt.verifier] = case.attempt
    names = cases.chosen(suite.name, glob, dict.fromkeys(name for each in reported.values() for name in each))
    questions = {name: [name] for name in names} if apart else {f"{suite.name}/{glob}": names}
    return [
        rank(replace(Question.about(suite, more), name=name), known, _for_cases(wanted, runs, reported))
        for name, wanted in questions.items()
    ]


def ranking_of_case(store: Store, suite: Verifier, name: str, known: Sequence[Knowledge]) -> Ranking:
    """For one row. None of the suite's other cases is read."""
    runs = _newest(store, [suite], known)
    reported = store.history.cases_of((seen.attempt for seen in runs), only=name)
    return _rank_case(suite, name, known, runs, (case.attempt for case in reported))


def _rank_case(
    suite: Verifier,
    name: str,
    known: Sequence[Knowledge],
    runs: Sequence[Observation],
    tried: Iterable[Attempt],
) -> Ranking:
    reported = {case.parent: {name: case} for case in tried}
    return rank(replace(Question.about(suite), name=name), known, _for_cases([name], runs, reported))


def _for_cases(
    wanted: Sequence[str], runs: Sequence[Observation], reported: Mapping[int | None, Mapping[str, Attempt]]
) -> list[Observation]:
    """What each attempt at a suite shows of some of its cases: the weakest of them."""

    def weakest(attempt: Attempt) -> Attempt:
        if attempt.result.apart_from_failures is Verdict.ERROR:
            return attempt
        own = (reported.get(attempt.id, {}).get(name) or cases.unreported(attempt, name) for name in wanted)
        case = min(own, key=lambda case: (case.verdict.measured, case.verdict is Verdict.PASS))
        return attempt if case.verdict.measured and attempt.result.beyond_its_cases else case

    return [Observation(weakest(seen.attempt), seen.run) for seen in runs]


def ranking(
    store: Store, verifier: Verifier, glob: str | None, known: Sequence[Knowledge], more: Sequence[Condition]
) -> Ranking:
    """Of a verifier, or of those of its cases that match `glob`."""
    if glob is None:
        return rankings(store, [verifier], known, more)[0]
    return rankings_of_cases(store, verifier, glob, known, more)[0]


def _newest(store: Store, verifiers: Sequence[Verifier], known: Sequence[Knowledge]) -> list[Observation]:
    answers = (verdict for verdict in Verdict if verdict is not Verdict.UNREACHABLE)
    return store.history.newest_of_version(verifiers, (each.host.name for each in known), answers)


def ranking_in_run(matrix: Matrix, row: Row, verifier: Verifier) -> Ranking:
    """By what that run alone saw, with no configuration. For a case, `verifier` is its suite."""
    attempts = (attempt for cell in matrix.cells for attempt in cell.attempts if not attempt.suite)
    seen = [Observation(attempt, matrix.run) for attempt in sorted(attempts, key=lambda a: a.id)]
    known = []
    for host, last in {o.attempt.host: o for o in seen if not o.attempt.imported}.items():
        problem = None if last.probe else last.attempt.result
        known.append(Knowledge(Host(host, ""), last.facts, last.probe.at if last.probe else None, problem))
    if row.suite:
        runs = [each for each in seen if each.attempt.verifier == row.suite]
        tried = (attempt for cell in row.cells.values() for attempt in cell.attempts)
        return _rank_case(verifier, row.verifier, known, runs, tried)
    return _rank([verifier], known, seen, ())[0]


def _rank(
    verifiers: Sequence[Verifier],
    known: Sequence[Knowledge],
    seen: Sequence[Observation],
    more: Sequence[Condition],
) -> list[Ranking]:
    past: dict[str, list[Observation]] = defaultdict(list)
    for observation in seen:
        past[observation.attempt.verifier].append(observation)
    return [rank(Question.about(verifier, more), known, past[verifier.name]) for verifier in verifiers]
