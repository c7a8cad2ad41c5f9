"""Keep the labels that a repair follows and its unsaved drafts, and find a person's last action."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("repairs", sa.Column("labels", sa.Text()))
    op.add_column("repairs", sa.Column("drafts", sa.Text()))
    op.create_index(op.f("ix_events_actor_id"), "events", ["actor", "id"])
