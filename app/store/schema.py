"""The tables. A change here needs a migration in `migrations/versions`, and `REVISION` to name it."""

from sqlalchemy import JSON, Boolean, Column, Float, ForeignKey, Index, Integer, LargeBinary, MetaData, Table, Text

REVISION = "0001"
metadata = MetaData()

jobs = Table(
    "jobs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("dataset", Text, nullable=False),
    Column("spec", JSON, nullable=False),
    Column("request", Text, nullable=False),  # a digest of the kind and the spec as they were submitted
    Column("idempotency_key", Text),
    Column("submitter", Text, nullable=False),
    Column("for_command", Boolean, nullable=False),  # run by a command in the foreground, not by the server
    Column("state", Text, nullable=False),
    Column("created", Float, nullable=False),  # seconds since 1970, like the other times
    Column("started", Float),
    Column("finished", Float),
    Column("progress", JSON(none_as_null=True)),
    Column("sweeps", Integer, nullable=False),
    Column("best", Float),
    Column("best_functional", Text),
    Column("b3lyp", Float),
    Column("error", Text),
    Column("notes", JSON, nullable=False),
    Column("landscapes", Integer, nullable=False),  # how often its landscape has been drawn
    Index("jobs_by_state", "state", "kind"),
    Index("jobs_by_kind", "kind"),
    Index("jobs_by_key", "submitter", "idempotency_key", unique=True),
    sqlite_autoincrement=True,  # a deleted job's id is never given again
)

results = Table(
    "results",
    metadata,
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("result", Text, nullable=False),  # JSON
)

landscapes = Table(
    "landscapes",
    metadata,
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("landscape", Text, nullable=False),  # JSON
)

trials = Table(
    "trials",
    metadata,
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("record", Text, nullable=False),  # JSON
)

outcomes = Table(
    "outcomes",
    metadata,
    Column("key", Text, primary_key=True),
    Column("provenance", JSON, nullable=False),
    Column("arrays", LargeBinary, nullable=False),  # safetensors
)

tokens = Table(
    "tokens",
    metadata,
    Column("name", Text, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),  # SHA-256: the token itself is not kept
    Column("created", Float, nullable=False),
)

datasets = Table(
    "datasets",
    metadata,
    Column("id", Text, primary_key=True),  # NAME@DIGEST
    Column("submitter", Text, nullable=False),
    Column("created", Float, nullable=False),
    Column("summary", Text, nullable=False),  # JSON
    Column("document", Text, nullable=False),  # JSON
)
