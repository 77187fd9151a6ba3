"""Reading runs back."""

import sqlalchemy as sa

from verifleet.catalogue.verifier import Verifier
from verifleet.errors import UsageError, suggestion
from verifleet.results import matrix
from verifleet.results.matrix import Cell, Matrix
from verifleet.results.records import Attempt, Output, Probe, Run, Visit
from verifleet.store import rows
from verifleet.store.database import Database
from verifleet.store.reading import Reader
from verifleet.store.tables import attempts, outputs, runs, verifiers, visits


class Results:
    def __init__(self, database: Database) -> None:
        self._database = database

    def run(self, run: int | None = None) -> Run:
        """By default the latest."""
        with self._database.reading() as connection:
            latest = connection.execute(runs.select().order_by(runs.c.id.desc()).limit(1)).first()
            if latest is None:
                raise UsageError(
                    f"There are no runs in {self._database.name}", "Start one with `verifleet run`."
                )
            if run is None:
                return rows.as_run(latest)
            if 0 < run <= latest.id and (row := connection.execute(runs.select().filter_by(id=run)).first()):
                return rows.as_run(row)
        raise UsageError(f"There is no run {run}", f"The latest is {latest.id}.")

    def matrix(self, run: int | None = None, *, cases: bool = True) -> Matrix:
        found, known = self.run(run), dict[int, Probe]()
        with self._database.reading() as connection:
            tried = Reader(connection, known).of_run(found.id, cases=cases)
            planned = connection.execute(
                visits.select().filter_by(run_id=found.id).order_by(visits.c.position)
            ).all()
            rows.probes_by_id(connection, (row.probe_id for row in planned), known)
            claims = sa.select(verifiers.c.name, verifiers.c.claim).where(rows.used_in(found.id))
            claim_of = {row.name: row.claim for row in connection.execute(claims)}
        columns = [Visit(row.host, tuple(row.tags), known.get(row.probe_id)) for row in planned]
        return matrix.build(found, columns, tried, claim_of)

    def cell(self, verifier: str, host: str, run: int | None = None) -> Cell:
        """By default from the latest run that has it."""
        in_cell = (attempts.c.verifier == verifier) & (attempts.c.host == host)
        searched = self.run(run)
        with self._database.reading() as connection:
            if run is None:
                run = connection.scalar(sa.select(sa.func.max(attempts.c.run_id)).where(in_cell))
            if tried := Reader(connection).observations(in_cell & (attempts.c.run_id == run)):
                return Cell(tuple(seen.attempt for seen in tried))
        whole = self.matrix(searched.id)
        for what, name, known in (
            ("verifier", verifier, [row.verifier for row in whole.rows]),
            ("host", host, [visit.host for visit in whole.visits]),
        ):
            if name not in known:
                hint = suggestion(name, known, "`verifleet matrix` shows what it has.")
                raise UsageError(f"Run {searched.id} has no {what} named {name!r}", hint)
        raise UsageError(f"{verifier} was not run on {host}", "`verifleet matrix` shows what was.")

    def output(self, attempt: Attempt) -> Output:
        """A case has the output of the suite that reported it."""
        with self._database.reading() as connection:
            row = connection.execute(
                outputs.select().filter_by(attempt_id=attempt.parent or attempt.id)
            ).first()
        return rows.as_output(row) if row else Output()

    def verifier(self, attempt: Attempt) -> Verifier:
        """The verifier as it was when the attempt was planned; for a case, its suite."""
        query = verifiers.select().filter_by(name=attempt.suite or attempt.verifier, digest=attempt.digest)
        with self._database.reading() as connection:
            return rows.as_verifier(connection.execute(query).one())
