"""One run as a page: what the summary, the grid and the panels are all drawn from."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from verifleet.changes import comparing
from verifleet.changes.diff import Diff
from verifleet.errors import UsageError
from verifleet.hosts.host import Host
from verifleet.policy.waivers import Waiver
from verifleet.reports.timelines import changed_fact_lines
from verifleet.results.matrix import Cell, Matrix, Row
from verifleet.results.observation import CellKey
from verifleet.store import Store
from verifleet.store.browsing import Place
from verifleet.web import grid
from verifleet.web.capability import Capability
from verifleet.web.overview import Overview
from verifleet.web.rendering import Layout, page_pieces
from verifleet_agent.contract.messages import Collected


class RunViews:
    def __init__(
        self,
        store: Store,
        matrix: Matrix,
        waived: Mapping[CellKey, Waiver] | None = None,
        hosts: Mapping[str, Host] | None = None,
        diff: Diff | None = None,
    ) -> None:
        """`hosts` are the configured ones. A waived FAIL is marked as such, and is still a FAIL."""
        self.store = Store(store.database, at_hand=matrix)
        self.matrix = matrix
        self.waived = waived or {}
        self.capability = Capability(self.store, matrix, hosts or {})
        self._diff = diff

    @cached_property
    def diff(self) -> Diff:
        return self._diff or comparing.of_matrix(self.store, self.matrix)

    @cached_property
    def overview(self) -> Overview:
        return Overview(self.matrix, self.diff, self.waived)

    def page(self, place: Place) -> str:
        """For the server, from which the page fetches its panels."""
        address = f"/runs/{place.run.id}"
        return "".join(self._page(Layout.RUN_SERVED, address, place=place, blocks=(), version=place.version))

    def file(self, blocks: Iterable[tuple[str, str]]) -> Iterator[str]:
        return self._page(Layout.RUN_FILE, None, place=None, blocks=blocks)

    def row(self, verifier: str) -> Row:
        if verifier not in self._rows:
            raise UsageError(
                f"Run {self.matrix.run.id} has no verifier named {verifier!r}",
                "The matrix shows what it has.",
            )
        return self._rows[verifier]

    def cell(self, verifier: str, host: str) -> Cell:
        if host not in self.row(verifier).cells:
            raise UsageError(f"{verifier} was not run on {host!r}", "The matrix shows what was.")
        return self._rows[verifier].cells[host]

    def collected(self, verifier: str, host: str, attempt: int, name: str) -> Collected:
        for tried in self.cell(verifier, host).attempts:
            for file in self.store.results.output(tried).files if tried.id == attempt else ():
                if file.name == name:
                    return file
        raise UsageError(f"That attempt has no file named {name!r}", "Old outputs may have been pruned.")

    def _page(self, layout: Layout, address: str | None, **values: object) -> Iterator[str]:
        return page_pieces(
            "run.html",
            layout,
            matrix=self.matrix,
            overview=self.overview,
            capability=self.capability,
            changed_facts=changed_fact_lines(self.matrix),
            short_names=grid.short_names([visit.host for visit in self.matrix.visits]),
            data=grid.data_pieces(self.matrix, self.overview, address),
            **values,
        )

    @cached_property
    def _rows(self) -> dict[str, Row]:
        return {row.verifier: row for row in self.matrix.rows}
