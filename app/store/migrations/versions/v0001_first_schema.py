"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "jobs",
        sa.Column("id", sa.Integer, primary_key=True),
        *(
            sa.Column(name, sa.Text, nullable=False)
            for name in ("kind", "name", "dataset", "request", "submitter", "state")
        ),
        *(sa.Column(name, sa.Text) for name in ("idempotency_key", "best_functional", "error")),
        *(sa.Column(name, sa.Float) for name in ("started", "finished", "best", "b3lyp")),
        sa.Column("for_command", sa.Boolean, nullable=False),
        sa.Column("created", sa.Float, nullable=False),
        sa.Column("landscapes", sa.Integer, nullable=False),
        sa.Column("sweeps", sa.Integer, nullable=False),
        sa.Column("progress", sa.JSON),
        sa.Column("notes", sa.JSON, nullable=False),
        sa.Column("spec", sa.JSON, nullable=False),
        sa.Index("jobs_by_state", "state", "kind"),
        sa.Index("jobs_by_kind", "kind"),
        sa.Index("jobs_by_key", "submitter", "idempotency_key", unique=True),
        sqlite_autoincrement=True,
    )
    op.create_table("landscapes", _job_id(), sa.Column("landscape", sa.Text, nullable=False))
    op.create_table("results", _job_id(), sa.Column("result", sa.Text, nullable=False))
    op.create_table(
        "trials",
        _job_id(),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("record", sa.Text, nullable=False),
    )
    op.create_table(
        "outcomes",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("provenance", sa.JSON, nullable=False),
        sa.Column("arrays", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "tokens",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("digest", sa.Text, nullable=False, unique=True),
        sa.Column("created", sa.Float, nullable=False),
    )
    op.create_table(
        "datasets",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("created", sa.Float, nullable=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("submitter", "summary", "document")),
    )


def _job_id() -> sa.Column:
    return sa.Column("job_id", sa.Integer, sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)
