"""Add projects, and put all that is stored in the default one."""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

_IN_PROJECT = (
    "activations adapters announcements answer_versions api_tokens calibrations candidates claim_labels claims "
    "contents drafts imported_labels jobs pending_announcements queue_entries refusals repair_versions repairs reviews "
    "runs span_groups span_tallies spans trace_inputs trace_metadata trace_texts trace_tools traces uploads verdicts "
    "webhooks erased_turns kept_holds seals trace_words"
)
_DESK_EVENTS = (
    "account_created account_disabled account_enabled moved password_set restored role_changed scrubbed "
    "sessions_revoked signed_in signed_out subject_bound"
)
_QUEUE_INDEXES = {"ix_traces_by_risk": [], "ix_traces_by_state": ["state"], "ix_traces_for_review": ["needs_review"]}


def upgrade() -> None:
    _create_tables()
    for table in _IN_PROJECT.split():
        _add_project(table, "NOT NULL DEFAULT 1")
    _add_project("events", "")
    _sort_events()
    _make_names_unique_in_a_project()
    _index_by_project()


def _create_tables() -> None:
    projects = op.create_table(
        "projects",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("retention_days", sa.Double()),
        sa.Column("tools", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_projects")),
        sa.UniqueConstraint("name", name=op.f("uq_projects_name")),
    )
    op.bulk_insert(projects, [{"name": "default", "created_at": datetime.now(UTC).replace(tzinfo=None), "tools": "{}"}])
    op.create_table(
        "memberships",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("account_id", INTEGER, nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("project_id", INTEGER, server_default=sa.text("1"), nullable=False),
        sa.CheckConstraint("role IN ('viewer', 'reviewer', 'admin')", name=op.f("ck_memberships_role")),
        sa.ForeignKeyConstraint(["account_id"], ["accounts.id"], name=op.f("fk_memberships_account_id")),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name=op.f("fk_memberships_project_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_memberships")),
        sa.UniqueConstraint("account_id", "project_id", name=op.f("uq_memberships_account_id_project_id")),
    )


def _add_project(table: str, rules: str) -> None:
    """In SQL, since Alembic would copy a whole SQLite table to add a foreign key."""
    integer = INTEGER.compile(op.get_bind().dialect)
    key = f"CONSTRAINT fk_{table}_project_id REFERENCES projects (id)"
    op.execute(f"ALTER TABLE {table} ADD COLUMN project_id {integer} {rules} {key}")


def _sort_events() -> None:
    """No hash covers the default project, so the chain stays as it is."""
    if op.get_bind().dialect.name == "sqlite":
        guards = sa.text("SELECT name, sql FROM sqlite_master WHERE tbl_name = 'events' AND sql LIKE '%BEFORE UPDATE%'")
        name, restore = op.get_bind().execute(guards).one()
        lift = f"DROP TRIGGER {name}"
    else:
        lift, restore = (f"ALTER TABLE events {switch} TRIGGER events_no_change" for switch in ("DISABLE", "ENABLE"))
    op.execute(lift)
    op.execute(f"UPDATE events SET project_id = 1 WHERE kind NOT IN {tuple(_DESK_EVENTS.split())}")
    op.execute(restore)


def _make_names_unique_in_a_project() -> None:
    # A copied SQLite table would get these back without their descending order.
    for index in _QUEUE_INDEXES:
        op.drop_index(index, "traces")
    for table, column in (("traces", "name"), ("contents", "digest"), ("span_groups", "name")):
        with op.batch_alter_table(table) as batch:
            batch.drop_constraint(op.f(f"uq_{table}_{column}"), type_="unique")
            batch.create_unique_constraint(op.f(f"uq_{table}_{column}_project_id"), [column, "project_id"])
    for table, column in (("adapters", "name"), ("kept_holds", "key"), ("span_tallies", "outcome")):
        with op.batch_alter_table(table) as batch:
            batch.drop_constraint(op.f(f"pk_{table}"), type_="primary")
            batch.create_primary_key(op.f(f"pk_{table}"), [column, "project_id"])


def _index_by_project() -> None:
    for index, columns in _QUEUE_INDEXES.items():
        op.create_index(index, "traces", ["project_id", *columns, sa.literal_column("risk DESC"), "id"])
    for table, before, after in (
        ("announcements", "", "project_id id"),
        ("events", "", "project_id id"),
        ("jobs", "", "project_id status id"),
        ("trace_metadata", "key value trace_id", "project_id key value trace_id"),
        ("trace_tools", "tool trace_id", "project_id tool trace_id"),
        ("verdicts", "verdict run_id", "verdict run_id project_id"),
        ("verdicts", "run_id verdict held", "run_id verdict held project_id"),
    ):
        if before:
            op.drop_index(op.f("_".join(["ix", table, *before.split()])), table)
        op.create_index(op.f("_".join(["ix", table, *after.split()])), table, after.split())
