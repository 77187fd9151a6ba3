"""The schema. Any change here needs a migration, and a test checks that the two agree."""

from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Connection,
    DateTime,
    Dialect,
    Double,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    event,
    text,
)


class Utc(TypeDecorator[datetime]):
    """SQLite would drop an offset without converting."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class AnyText(TypeDecorator[str]):
    """Text from outside. PostgreSQL refuses NUL and what its encoding lacks; both refuse lone surrogates."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        if not value:
            return value
        text, encoding = value.replace("\0", "\ufffd").encode(errors="replace").decode(), encoding_of(dialect)
        return text.encode(encoding, "backslashreplace").decode(encoding)


def encoding_of(dialect: Dialect) -> str:
    """`Database` notes it on the dialect when it connects."""
    return getattr(dialect, "text_encoding", "utf-8")


Id = BigInteger().with_variant(Integer, "sqlite")
# As text, because a database uses a partial index only for a condition that has no parameter.
UNSETTLED = text("verdict = 'UNREACHABLE'")
NOT_A_CASE = text("suite IS NULL")

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
    }
)

runs = Table(
    "runs",
    metadata,
    Column("id", Id, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("subject", AnyText),
    Column("started_at", Utc, nullable=False),
    Column("finished_at", Utc),
    Column("last_probe", Id),  # the newest probe of any host when it was planned, to order the two by ids
    Column("artifacts", JSON(none_as_null=True)),
    Column("script_paths", JSON(none_as_null=True)),  # by name, the verifiers that only a path can choose
    Index("ix_runs_subject", "subject"),
)

# The labels that are bound to artifacts. A row never changes.
subjects = Table(
    "subjects",
    metadata,
    Column("label", AnyText, primary_key=True),
    Column("artifacts", JSON, nullable=False),
)

probes = Table(
    "probes",
    metadata,
    Column("id", Id, primary_key=True),
    Column("run_id", ForeignKey("runs.id")),
    Column("host", AnyText, nullable=False),
    Column("at", Utc, nullable=False),
    Column("facts", JSON, nullable=False),
    Column("warnings", JSON, nullable=False),
    Column("tags", JSON),  # the host's, as configured at the time
    Column("promises", JSON),
    Index("ix_probes_host", "host", "id"),
    Index("ix_probes_run", "run_id"),
)

visits = Table(
    "visits",
    metadata,
    Column("run_id", ForeignKey("runs.id"), primary_key=True),
    Column("host", AnyText, primary_key=True),
    Column("position", Integer, nullable=False),
    Column("tags", JSON, nullable=False),
    Column("promises", JSON, nullable=False),
    Column("only_if", JSON, nullable=False),
    Column("probe_id", ForeignKey("probes.id")),
    Column("asked", JSON),  # facts to look for, besides those that needs and conditions name
    Column("kernel", JSON(none_as_null=True)),  # of a lab host, with a commit in place of a branch
    Column("kernel_entry", Text),  # what that resolved to in the lab's cache; written once
    Column("other_kernel", Boolean),  # it came from --kernel, so the probe says nothing of the host as it is
    Index("ix_visits_host", "host", "run_id"),
)

# Each version of each verifier, with all that `resume` needs to send it again.
verifiers = Table(
    "verifiers",
    metadata,
    Column("name", AnyText, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("claim", AnyText, nullable=False),
    Column("protocol", Text, nullable=False),
    Column("program", LargeBinary, nullable=False),
)

attempts = Table(
    "attempts",
    metadata,
    Column("id", Id, primary_key=True),
    Column("run_id", ForeignKey("runs.id"), nullable=False),
    Column("verifier", AnyText, nullable=False),
    Column("host", AnyText, nullable=False),
    Column("digest", Text, nullable=False),
    Column("suite", AnyText),
    Column("imported", Boolean, nullable=False),
    Column("batch", Text),
    Column("journal", AnyText),  # the journal that it was sent to; null if it never was
    Column("verdict", Text, nullable=False),  # UNREACHABLE until it is settled
    Column("cause", Text),
    Column("reason", AnyText),
    Column("remedy", AnyText),
    Column("readings", JSON, nullable=False),  # [name, value, unit] for each
    Column("notes", JSON, nullable=False),
    Column("probe_id", ForeignKey("probes.id")),
    Column("finished_at", Utc),
    Column("seconds", Float),
    Column("exit_status", Integer),
    # [text, fault] or [text, fault, "own"] for each. If null, a FAIL's reason is its one failure.
    Column("failures", JSON(none_as_null=True)),
    Column("unfinished", Text),
    Column("parent", Id),
    Column("journal_place", AnyText),
    Column("written_off", Text),  # why we settled it ourselves; its journal may yet turn up with the answer
    Column("artifacts", JSON(none_as_null=True)),  # by name, the digests that the agent checked
    Index("ix_attempts_share", "run_id", "host"),
    # With the last two, a cell's history is read from the index alone.
    Index("ix_attempts_cell", "verifier", "host", "verdict", "id", "run_id", "imported"),
)
_PARTIAL = {
    Index("ix_attempts_unsettled", attempts.c.run_id): UNSETTLED,
    Index("ix_attempts_version", *attempts.c["verifier", "digest", "host", "verdict", "id"]): NOT_A_CASE,
}


@event.listens_for(attempts, "before_create")
def _make_partial(table: Table, connection: Connection, **_: object) -> None:
    """Not by `postgresql_where=`, for which every command would import that dialect."""
    for index, condition in _PARTIAL.items():
        index.dialect_options[connection.dialect.name]["where"] = condition


outputs = Table(
    "outputs",
    metadata,
    Column("attempt_id", ForeignKey("attempts.id"), primary_key=True),
    Column("stdout", LargeBinary, nullable=False),
    Column("stderr", LargeBinary, nullable=False),
    Column("files", LargeBinary),  # those that were collected, as MessagePack
)

investigations = Table(
    "investigations",
    metadata,
    Column("id", Id, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("at", Utc, nullable=False),
    Column("verifier", AnyText),
    Column("host", AnyText),
    Column("document", JSON, nullable=False),
)

# The times from here on are seconds by the database's own clock, which is the only one that all share.
runners = Table(
    "runners",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", AnyText, nullable=False),  # MACHINE:PID
    Column("pool", AnyText, nullable=False),
    Column("release", Text, nullable=False),
    Column("lease_seconds", Double, nullable=False),
    Column("joined_at", Double, nullable=False),
    Column("seen_at", Double, nullable=False),
)

# A host's share of a run, or a probe, that is offered to a pool.
leases = Table(
    "leases",
    metadata,
    Column("key", AnyText, primary_key=True),
    Column("run_id", Id),
    Column("pool", AnyText, nullable=False),
    Column("release", Text, nullable=False),
    Column("terms", LargeBinary, nullable=False),  # which only that release reads
    Column("cpus", Integer, nullable=False),  # of a guest, and otherwise 0
    Column("memory", Integer, nullable=False),
    Column("offered_at", Double, nullable=False),
    Column("wanted", Boolean, nullable=False),  # a runner has yet to take it up
    Column("cancelled", Boolean, nullable=False),
    Column("runner", Text),
    Column("token", Text),  # new each time that it is taken
    Column("losses", Integer, nullable=False),
    Column("last_loss", AnyText),  # what became of the last runner that left it unfinished
    Column("answer", LargeBinary),  # a probe's
    Index("ix_leases_waiting", "pool", "wanted", "offered_at"),
    Index("ix_leases_runner", "runner"),
)

shared_blobs = Table(
    "shared_blobs",
    metadata,
    Column("sha256", Text, primary_key=True),
    Column("size", BigInteger, nullable=False),
    Column("name", Text),  # a kernel's entry in the lab's cache
    Column("whole", Boolean, nullable=False),
    Column("used_at", Double, nullable=False),
)

shared_pieces = Table(
    "shared_pieces",
    metadata,
    Column("sha256", Text, primary_key=True),
    Column("start", BigInteger, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)
