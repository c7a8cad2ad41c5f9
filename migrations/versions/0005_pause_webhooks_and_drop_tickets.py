"""Let a webhook be paused, drop sign-on tickets, and note which releases of DBOS have migrated the queue."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("webhooks", sa.Column("paused_at", sa.DateTime()))
    op.execute("DELETE FROM sessions WHERE is_ticket")
    with op.batch_alter_table("sessions") as batch:
        batch.drop_column("is_ticket")
    with op.batch_alter_table("accounts") as batch:
        batch.drop_column("signed_out_at")
    op.create_table("queue_migrations", sa.Column("dbos_version", sa.Text(), primary_key=True))
