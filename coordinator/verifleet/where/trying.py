"""`where --run`: trying the hosts in order until one measures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from verifleet.blobs.artifacts import Given
from verifleet.catalogue.verifier import Verifier
from verifleet.hosts.host import Host
from verifleet.hosts.selection import Target
from verifleet.results.matrix import Matrix
from verifleet.results.progress import Display, unwatched
from verifleet.results.records import Attempt, RunKind
from verifleet.results.status import Status
from verifleet.runs import cases, dispatch
from verifleet.store import Store
from verifleet.where import survey
from verifleet.where.proposal import propose
from verifleet.where.ranking import Ranking
from verifleet_agent.contract.conditions import Condition
from verifleet_agent.contract.messages import Settings
from verifleet_agent.contract.verdicts import Verdict

_MOST_GUESTS = 3


@dataclass(frozen=True)
class Search:
    ranking: Ranking  # with what the tries have shown
    tried: tuple[Matrix, ...]
    unanswered: tuple[Attempt, ...]  # what earlier runs of the same subject sent to these hosts

    @property
    def status(self) -> Status:
        last = self.tried[-1].status if self.tried else Status.NOT_PROVEN
        return Status.NOT_PROVEN if last is Status.GOOD and self.unanswered else last


def search(
    store: Store,
    verifier: Verifier,
    ranking: Ranking,
    targets: Sequence[Target],
    more: Sequence[Condition] = (),
    subject: str | None = None,
    artifacts: Sequence[Given] = (),
    glob: str | None = None,
    display: Display = unwatched,
) -> Search:
    """`more` are conditions that a host must meet besides the verifier's needs. `glob` chooses its cases."""
    store.subjects.check(subject, [given.artifact for given in artifacts])
    proposed = {candidate.host: Target(candidate.known.host) for candidate in ranking.candidates}
    by_name = {target.host.name: target for target in targets}
    by_name |= {name: target for name, target in proposed.items() if name not in by_name}
    earlier = [seen.attempt for seen in store.history.of_subject(subject, [verifier.name])] if subject else []
    unanswered = tuple(a for a in earlier if a.unanswered and a.host in by_name)
    in_order = [_narrowed(by_name[candidate.host], more) for candidate in ranking.candidates]
    tried = tuple(_try_in_order(store, verifier, in_order, subject, artifacts, glob, display))
    visited = [Target(by_name[matrix.visits[0].host].host) for matrix in tried]
    news = (
        {each.host.name: each for each in survey.recall(store, visited, ranking.question.to_probe)}
        if visited
        else {}
    )
    before = {candidate.host: candidate.known for candidate in ranking.candidates}
    known = [news.get(name, before[name]) for name in by_name if name in before]
    return Search(survey.ranking(store, verifier, glob, known, more), tried, unanswered)


def with_lab_host(
    store: Store, verifier: Verifier, ranking: Ranking, more: Sequence[Condition], glob: str | None = None
) -> Ranking:
    """Adds the guest that would be proposed. If its probe shows that it will not do, the next one."""
    known = [candidate.known for candidate in ranking.candidates]
    definitions = known[0].host.definitions
    for _ in range(_MOST_GUESTS):
        if ranking.qualifying or not (proposal := propose(ranking)):
            break
        host = Host(proposal.name, "lab", settings=Settings(disposable=True), definitions=definitions)
        known += survey.probe(store, [Target(host.with_guest(proposal.guest))], ranking.question.to_probe)
        ranking = survey.ranking(store, verifier, glob, known, more)
    return ranking


def _narrowed(target: Target, more: Sequence[Condition]) -> Target:
    only_if = (", ".join(filter(None, (text, *map(str, more)))) for text in target.only_if or ("",))
    return replace(target, only_if=tuple(filter(None, only_if)))


def _try_in_order(
    store: Store,
    verifier: Verifier,
    targets: Sequence[Target],
    subject: str | None,
    artifacts: Sequence[Given],
    glob: str | None,
    display: Display,
) -> Iterator[Matrix]:
    """A run on each host in turn, until the verifier may have started on one.

    An ERROR or a lost answer ends the search as a FAIL does, because a PASS on the next host would bury it.
    """
    for target in targets:
        with display(1) as progress:
            run = dispatch.run_cells(
                store, RunKind.WHERE, subject, [(target, [verifier])], progress, artifacts
            )
        if run:
            matrix = store.outcome_of(run)
            if glob is not None:
                matrix = cases.narrowed(matrix, {verifier.name: [glob]})
            yield matrix
            cells = matrix.cells if glob is not None else matrix.cells[:1]
            if any(c.doubt or c.verdict not in (Verdict.BLOCKED, Verdict.UNREACHABLE) for c in cells):
                return
