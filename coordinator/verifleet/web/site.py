"""The store as the server sees it: runs found by an address, and kept while they do not change."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache, partial
from threading import Lock

from verifleet.catalogue.verifier import Verifier
from verifleet.changes import comparing
from verifleet.changes.diff import Diff
from verifleet.changes.timeline import Timeline, timelines
from verifleet.errors import UsageError
from verifleet.hosts.host import Host
from verifleet.store import Store
from verifleet.store.browsing import Browsing, Place, ReadOnlyDatabase, Tally
from verifleet.store.investigations import Investigation
from verifleet.web.fleet import fleet_page
from verifleet.web.panels import Panels
from verifleet.web.views import RunViews

Catalogue = Callable[[], Sequence[Verifier]]

RUNS_AT_ONCE = 50
_KEPT = 4


class OpenRun:
    """One state of a run. Its readers take turns, so that the first one's work serves the others."""

    def __init__(self, store: Store, hosts: Mapping[str, Host], place: Place) -> None:
        self._store, self._hosts, self._place = store, hosts, place
        self.turn = Lock()

    @cached_property
    def views(self) -> RunViews:
        return RunViews(self._store, self._store.results.matrix(self._place.run.id), hosts=self._hosts)

    @cached_property
    def panels(self) -> Panels:
        return Panels(self.views, served=True)

    @cached_property
    def page(self) -> str:
        return self.views.page(self._place)


class Site:
    def __init__(
        self, database: ReadOnlyDatabase, hosts: Mapping[str, Host], catalogue: Catalogue = tuple
    ) -> None:
        self.database = database
        self.store = Store(database)
        self._hosts = hosts
        self._browsing = Browsing(database)
        self._kept = lru_cache(_KEPT)(partial(OpenRun, self.store, hosts))
        self._choosing = Lock()
        self._catalogue = catalogue
        self._surveying = Lock()  # the fleet's page is costly, so its readers take turns

    def filled(self) -> Store:
        if not self.database.has_tables():
            raise UsageError("Nothing has been stored yet", "Start with `verifleet probe`.")
        return self.store

    def place(self, run: str) -> Place:
        """`run` is a number, or `latest`."""
        if not self.database.has_runs():
            raise UsageError("There are no runs yet", "Start one with `verifleet run`.")
        if run != "latest" and not re.fullmatch("[0-9]{1,18}", run):
            raise UsageError(f"There is no run {run!r}", "Give its number, or latest.")
        return self._browsing.place(self.store.results.run(None if run == "latest" else int(run)))

    @contextmanager
    def reading(self, place: Place) -> Iterator[OpenRun]:
        with self._choosing:
            reading = self._kept(place)
        with reading.turn:
            yield reading

    def version_of_runs(self) -> str:
        """It changes with any run, since an earlier one may still be going."""
        if not self.database.has_runs():
            return "empty"
        return f"{self.place('latest').version}-{self._browsing.unanswered()}"

    def runs(self, before: int | None) -> tuple[list[Tally], int | None]:
        """Some runs, and if there are older ones the `before` that gives them."""
        found = self._browsing.tallies(RUNS_AT_ONCE + 1, before) if self.database.has_runs() else []
        return found[:RUNS_AT_ONCE], found[-2].run.id if len(found) > RUNS_AT_ONCE else None

    def investigations(self, before: int | None) -> tuple[list[Investigation], int | None]:
        """In pages, as `runs` are."""
        found = (
            self.store.investigations.latest(RUNS_AT_ONCE + 1, before) if self.database.has_tables() else []
        )
        return found[:RUNS_AT_ONCE], found[-2].id if len(found) > RUNS_AT_ONCE else None

    def between_runs(self, before: str, after: str) -> Diff:
        return comparing.between_runs(self.store, self.place(before).run.id, self.place(after).run.id)

    def between_subjects(self, before: str, after: str) -> Diff:
        return comparing.between_subjects(self.filled(), before, after)

    def fleet(self) -> str:
        if not self._hosts:
            raise UsageError("The server knows no hosts", "Start it with a configuration that has some.")
        with self._surveying:
            return fleet_page(self.filled(), self._hosts, self._catalogue())

    def history(self, verifier: str, last: int) -> list[Timeline]:
        past = self.store.history
        hosts = past.hosts(verifier) if self.database.has_runs() else []
        if not hosts:
            raise UsageError(
                f"No run has a verifier named {verifier!r}", "The matrix shows the names of a run."
            )
        return timelines(past.recent(verifier, hosts, last))
