"""Make each account an admin of the desk or a member of the default project, and queue jobs by project."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.execute(
        "INSERT INTO memberships (account_id, role, project_id) SELECT id, role, 1 FROM accounts WHERE role != 'admin'"
    )
    op.add_column("accounts", sa.Column("is_admin", sa.Boolean()))
    op.execute("UPDATE accounts SET is_admin = (role = 'admin')")
    with op.batch_alter_table("accounts") as batch:
        batch.alter_column("is_admin", existing_type=sa.Boolean(), nullable=False)
        batch.drop_constraint(op.f("ck_accounts_role"), type_="check")
        batch.drop_column("role")

    # DBOS never hands out a delivery with no partition from a queue that has partitions.
    deliveries = "workflow_status" if op.get_bind().dialect.name == "sqlite" else "dbos.workflow_status"
    op.execute(f"UPDATE {deliveries} SET queue_partition_key = '1' WHERE queue_partition_key IS NULL")
