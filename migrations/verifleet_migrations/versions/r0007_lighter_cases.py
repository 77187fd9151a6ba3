"""Nothing asks for a case by its digest, and the cases in that index were a third of a large database."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    whole = sa.text("suite IS NULL")
    op.drop_index("ix_attempts_version", "attempts")
    op.create_index(
        "ix_attempts_version",
        "attempts",
        ["verifier", "digest", "host", "verdict", "id"],
        sqlite_where=whole,
        postgresql_where=whole,
    )
