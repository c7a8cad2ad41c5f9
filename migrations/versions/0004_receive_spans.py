"""Keep OpenTelemetry spans until their traces are whole, and count what became of them."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "span_groups",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.Column("last_span_at", sa.DateTime(), nullable=False),
        sa.Column("due_at", sa.DateTime()),
        sa.Column("size", INTEGER, nullable=False),
        sa.Column("outcome", sa.Text()),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_span_groups")),
        sa.UniqueConstraint("name", name=op.f("uq_span_groups_name")),
    )
    for column in ("due_at", "last_span_at"):
        op.create_index(op.f(f"ix_span_groups_{column}"), "span_groups", [column])
    op.create_table(
        "spans",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("group_id", INTEGER, nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["group_id"], ["span_groups.id"], name=op.f("fk_spans_group_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_spans")),
        sa.UniqueConstraint("group_id", "digest", name=op.f("uq_spans_group_id_digest")),
    )
    op.create_table(
        "span_tallies",
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("traces", INTEGER, nullable=False),
        sa.Column("last_at", sa.DateTime(), nullable=False),
        sa.Column("last_cause", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("outcome", name=op.f("pk_span_tallies")),
    )
