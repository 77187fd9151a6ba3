"""Runners, their leases and the blobs that travel to them.

Also an index for one host's share of a run, and the paths of the scripts that a run was given.
"""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("runs", sa.Column("script_paths", sa.JSON(none_as_null=True)))
    op.drop_index("ix_attempts_run", "attempts")
    op.create_index("ix_attempts_share", "attempts", ["run_id", "host"])
    op.create_table(
        "runners",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("pool", sa.Text, nullable=False),
        sa.Column("release", sa.Text, nullable=False),
        sa.Column("lease_seconds", sa.Double, nullable=False),
        sa.Column("joined_at", sa.Double, nullable=False),
        sa.Column("seen_at", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_runners"),
    )
    op.create_table(
        "leases",
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("run_id", sa.BigInteger().with_variant(sa.Integer, "sqlite")),
        sa.Column("pool", sa.Text, nullable=False),
        sa.Column("release", sa.Text, nullable=False),
        sa.Column("terms", sa.LargeBinary, nullable=False),
        sa.Column("cpus", sa.Integer, nullable=False),
        sa.Column("memory", sa.Integer, nullable=False),
        sa.Column("offered_at", sa.Double, nullable=False),
        sa.Column("wanted", sa.Boolean, nullable=False),
        sa.Column("cancelled", sa.Boolean, nullable=False),
        sa.Column("runner", sa.Text),
        sa.Column("token", sa.Text),
        sa.Column("losses", sa.Integer, nullable=False),
        sa.Column("last_loss", sa.Text),
        sa.Column("answer", sa.LargeBinary),
        sa.PrimaryKeyConstraint("key", name="pk_leases"),
    )
    op.create_index("ix_leases_waiting", "leases", ["pool", "wanted", "offered_at"])
    op.create_index("ix_leases_runner", "leases", ["runner"])
    op.create_table(
        "shared_blobs",
        sa.Column("sha256", sa.Text, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("name", sa.Text),
        sa.Column("whole", sa.Boolean, nullable=False),
        sa.Column("used_at", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("sha256", name="pk_shared_blobs"),
    )
    op.create_table(
        "shared_pieces",
        sa.Column("sha256", sa.Text, nullable=False),
        sa.Column("start", sa.BigInteger, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("sha256", "start", name="pk_shared_pieces"),
    )
