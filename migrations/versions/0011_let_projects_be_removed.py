"""Note when a project was removed. Its row stays, since events point to it."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("projects", sa.Column("removed_at", sa.DateTime()))
