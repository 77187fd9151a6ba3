"""Indexes for finding a host's last result, its last visit, and the runs that are still owed answers."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_index("ix_attempts_version", "attempts", ["verifier", "digest", "host", "verdict", "id"])
    op.create_index("ix_visits_host", "visits", ["host", "run_id"])
    unsettled = sa.text("verdict = 'UNREACHABLE'")
    op.create_index(
        "ix_attempts_unsettled", "attempts", ["run_id"], sqlite_where=unsettled, postgresql_where=unsettled
    )
