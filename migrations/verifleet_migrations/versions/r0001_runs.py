"""Runs, facts, verifiers, attempts and their output."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "runs",
        sa.Column("id", Id, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("subject", sa.Text),
        sa.Column("started_at", sa.DateTime, nullable=False),
        sa.Column("finished_at", sa.DateTime),
        sa.PrimaryKeyConstraint("id", name="pk_runs"),
        sa.Index("ix_runs_subject", "subject"),
    )
    op.create_table(
        "probes",
        sa.Column("id", Id, nullable=False),
        sa.Column("run_id", Id, sa.ForeignKey("runs.id", name="fk_probes_run_id")),
        sa.Column("host", sa.Text, nullable=False),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("facts", sa.JSON, nullable=False),
        sa.Column("warnings", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_probes"),
        sa.Index("ix_probes_host", "host", "id"),
        sa.Index("ix_probes_run", "run_id"),
    )
    op.create_table(
        "visits",
        sa.Column("run_id", Id, sa.ForeignKey("runs.id", name="fk_visits_run_id"), nullable=False),
        sa.Column("host", sa.Text, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("tags", sa.JSON, nullable=False),
        sa.Column("promises", sa.JSON, nullable=False),
        sa.Column("only_if", sa.JSON, nullable=False),
        sa.Column("probe_id", Id, sa.ForeignKey("probes.id", name="fk_visits_probe_id")),
        sa.PrimaryKeyConstraint("run_id", "host", name="pk_visits"),
    )
    op.create_table(
        "verifiers",
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("claim", sa.Text, nullable=False),
        sa.Column("protocol", sa.Text, nullable=False),
        sa.Column("program", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("name", "digest", name="pk_verifiers"),
    )
    op.create_table(
        "attempts",
        sa.Column("id", Id, nullable=False),
        sa.Column("run_id", Id, sa.ForeignKey("runs.id", name="fk_attempts_run_id"), nullable=False),
        sa.Column("verifier", sa.Text, nullable=False),
        sa.Column("host", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("suite", sa.Text),
        sa.Column("imported", sa.Boolean, nullable=False),
        sa.Column("batch", sa.Text),
        sa.Column("journal", sa.Text),
        sa.Column("verdict", sa.Text, nullable=False),
        sa.Column("cause", sa.Text),
        sa.Column("reason", sa.Text),
        sa.Column("remedy", sa.Text),
        sa.Column("readings", sa.JSON, nullable=False),
        sa.Column("notes", sa.JSON, nullable=False),
        sa.Column("probe_id", Id, sa.ForeignKey("probes.id", name="fk_attempts_probe_id")),
        sa.Column("finished_at", sa.DateTime),
        sa.Column("seconds", sa.Float),
        sa.Column("exit_status", sa.Integer),
        sa.PrimaryKeyConstraint("id", name="pk_attempts"),
        sa.Index("ix_attempts_run", "run_id"),
        sa.Index("ix_attempts_cell", "verifier", "host", "verdict", "id"),
    )
    op.create_table(
        "outputs",
        sa.Column(
            "attempt_id", Id, sa.ForeignKey("attempts.id", name="fk_outputs_attempt_id"), nullable=False
        ),
        sa.Column("stdout", sa.LargeBinary, nullable=False),
        sa.Column("stderr", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("attempt_id", name="pk_outputs"),
    )
