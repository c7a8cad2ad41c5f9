"""Seal releases, know erased turns again, and keep holds and cursors through a restore."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "seals",
        sa.Column("event_id", INTEGER, nullable=False),
        sa.Column("trace_id", INTEGER, nullable=False),
        sa.Column("text_salt", sa.LargeBinary(), nullable=False),
        sa.Column("evidence_salt", sa.LargeBinary()),
        sa.ForeignKeyConstraint(["event_id"], ["events.id"], name=op.f("fk_seals_event_id")),
        sa.ForeignKeyConstraint(["trace_id"], ["traces.id"], name=op.f("fk_seals_trace_id")),
        sa.PrimaryKeyConstraint("event_id", name=op.f("pk_seals")),
    )
    op.create_table(
        "erased_turns",
        sa.Column("question", sa.Text(), nullable=False),
        sa.Column("part", sa.Text(), nullable=False),
        sa.Column("trace_id", INTEGER, nullable=False),
        sa.ForeignKeyConstraint(["trace_id"], ["traces.id"], name=op.f("fk_erased_turns_trace_id")),
        sa.PrimaryKeyConstraint("question", "part", "trace_id", name=op.f("pk_erased_turns")),
    )
    for table in ("seals", "erased_turns"):
        op.create_index(op.f(f"ix_{table}_trace_id"), table, ["trace_id"])
    op.create_table(
        "kept_holds",
        sa.Column("key", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_kept_holds")),
    )
    op.add_column("feed_position", sa.Column("cursor_floor", INTEGER))
