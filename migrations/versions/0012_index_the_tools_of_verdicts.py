"""Put each verdict's tools in the index that the queue's filters read."""

from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.drop_index("ix_verdicts_run_id_verdict_held_project_id", "verdicts")
    columns = ["run_id", "verdict", "held", "project_id", "source_tool", "stated_tool"]
    op.create_index("ix_verdicts_by_run", "verdicts", columns)
