"""What `nightly` writes after its run."""

from datetime import datetime

import sqlalchemy as sa

from verifleet.results.records import RunKind
from verifleet.store import rows
from verifleet.store.database import Database
from verifleet.store.tables import attempts, outputs, runs
from verifleet_agent.contract.verdicts import Verdict


class Nights:
    def __init__(self, database: Database) -> None:
        self._database = database

    def label_as_nightly(self, run: int, failures: int) -> None:
        """Unless it has more attempts that FAIL than were reported, as a runner that woke late can cause."""
        stored = sa.select(sa.func.count()).where(
            attempts.c.run_id == run, attempts.c.verdict == Verdict.FAIL
        )
        night = runs.update().filter_by(id=run).where(stored.scalar_subquery() <= failures)
        with self._database.writing() as connection:
            connection.execute(night.values(kind=RunKind.NIGHTLY))

    def prune_outputs(self, older_than: datetime) -> int:
        """Deletes what verifiers printed. Verdicts, readings and facts stay."""
        old = sa.exists().where(attempts.c.id == outputs.c.attempt_id, attempts.c.finished_at < older_than)
        with self._database.reading() as connection:
            ids = connection.scalars(sa.select(outputs.c.attempt_id).where(old)).all()
        for part in rows.in_parts(ids):  # in short transactions, so that a run beside this one can commit
            with self._database.writing() as connection:
                connection.execute(outputs.delete().where(outputs.c.attempt_id.in_(part)))
        return len(ids)
