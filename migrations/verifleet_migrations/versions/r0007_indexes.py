"""Cases leave the index of versions, in which nobody seeks them. That of cells gains what histories show."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.drop_index("ix_attempts_cell", "attempts")
    op.create_index(
        "ix_attempts_cell", "attempts", ["verifier", "host", "verdict", "id", "run_id", "imported"]
    )
    whole = sa.text("suite IS NULL")
    op.drop_index("ix_attempts_version", "attempts")
    op.create_index(
        "ix_attempts_version",
        "attempts",
        ["verifier", "digest", "host", "verdict", "id"],
        sqlite_where=whole,
        postgresql_where=whole,
    )
