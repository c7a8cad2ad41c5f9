"""Keep each project's standing documents, what rested on them, and proposed facts."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    _create_in_project(
        "documents",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("version", INTEGER, nullable=False),
        sa.Column("is_fact", sa.Boolean(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.DateTime()),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_documents")),
        sa.UniqueConstraint("name", "version", "project_id", name=op.f("uq_documents_name_version_project_id")),
    )
    _create_in_project(
        "withdrawals",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("version", INTEGER, nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_withdrawals")),
    )
    _create_in_project(
        "document_uses",
        sa.Column("answer_version_id", INTEGER, nullable=False),
        sa.Column("document_id", INTEGER, nullable=False),
        sa.ForeignKeyConstraint(
            ["answer_version_id"], ["answer_versions.id"], name=op.f("fk_document_uses_answer_version_id")
        ),
        sa.ForeignKeyConstraint(["document_id"], ["documents.id"], name=op.f("fk_document_uses_document_id")),
        sa.PrimaryKeyConstraint("answer_version_id", "document_id", name=op.f("pk_document_uses")),
    )
    op.create_index(op.f("ix_document_uses_document_id"), "document_uses", ["document_id"])
    _create_in_project(
        "proposals",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("trace_id", INTEGER, nullable=False),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("preview_job_id", INTEGER),
        sa.ForeignKeyConstraint(["trace_id"], ["traces.id"], name=op.f("fk_proposals_trace_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_proposals")),
    )
    op.create_index(op.f("ix_proposals_trace_id"), "proposals", ["trace_id"])


def _create_in_project(table: str, *parts: sa.schema.SchemaItem) -> None:
    op.create_table(
        table,
        *parts,
        sa.Column("project_id", INTEGER, server_default=sa.text("1"), nullable=False),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name=op.f(f"fk_{table}_project_id")),
    )
