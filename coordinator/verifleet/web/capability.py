"""Which hosts can measure a run's verifiers today: the answer that `where --cached` gives."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from verifleet.catalogue.verifier import Verifier
from verifleet.hosts.host import Host
from verifleet.hosts.selection import Target
from verifleet.results.matrix import Matrix, Row
from verifleet.store import Store
from verifleet.where import survey
from verifleet.where.ranking import Candidate, Knowledge, Question, Ranking


class Capability:
    def __init__(self, store: Store, matrix: Matrix, configured: Mapping[str, Host]) -> None:
        self._store = store
        self._matrix = matrix
        self._configured = configured
        self._rankings: dict[str, Ranking] = {}
        self._candidates: dict[str, dict[str, Candidate]] = {}

    def declared(self, row: Row) -> Verifier:
        """As it was in the run. For a case, its suite."""
        return self._verifiers[row.suite or row.verifier]

    def ranking(self, row: Row) -> Ranking:
        """A case's is not kept, since there may be very many."""
        if row.suite:
            return survey.ranking_of_case(self._store, self.declared(row), row.verifier, self._known)
        return self._of_whole(self.declared(row))

    def candidate(self, row: Row, host: str) -> Candidate | None:
        if row.suite:
            return None
        if row.verifier not in self._candidates:
            self._candidates[row.verifier] = {each.host: each for each in self.ranking(row).candidates}
        return self._candidates[row.verifier].get(host)

    def elsewhere(self, row: Row) -> list[str]:
        """The hosts that can measure it, and were not asked to in this run."""
        if row.cells.keys() >= set(
            self._of_whole(self.declared(row)).qualifying
        ):  # which spares ranking most cases
            return []
        return [host for host in self.ranking(row).qualifying if host not in row.cells]

    def parted(self, unmeasured: Iterable[Row]) -> tuple[list[Row], list[Row]]:
        """Those that nobody can measure, and those that hosts outside the run can."""
        nobody, others = list[Row](), list[Row]()
        for row in unmeasured:
            (others if self.elsewhere(row) else nobody).append(row)
        return nobody, others

    def _of_whole(self, verifier: Verifier) -> Ranking:
        if verifier.name not in self._rankings:
            (self._rankings[verifier.name],) = survey.rankings(self._store, [verifier], self._known)
        return self._rankings[verifier.name]

    @cached_property
    def _verifiers(self) -> dict[str, Verifier]:
        return {each.name: each for each in self._store.history.verifiers_of(self._matrix.run.id)}

    @cached_property
    def _known(self) -> list[Knowledge]:
        """Of the configured hosts, and of those in the run that are configured no longer."""
        reached = {cell.host for cell in self._matrix.cells if not cell.shown.imported}
        hosts = {v.host: Host(v.host, "") for v in self._matrix.visits if v.host in reached}
        targets = [Target(host) for host in {**hosts, **self._configured}.values()]
        needs = {need for each in self._verifiers.values() for need in Question.about(each).to_probe}
        return survey.recall(self._store, targets, list(needs)) if targets else []
