"""Index the words of each trace, note when an upload last moved, and free what disabled reviewers were assigned."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import TSVECTOR

from sourcedesk.db.tables.base import KeptText
from sourcedesk.db.traces.search import indexed_words

revision = "0007"
down_revision = "0006"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_ADD = "INSERT INTO trace_search (rowid, words) VALUES (new.trace_id, new.words);"
_REMOVE = "INSERT INTO trace_search (trace_search, rowid, words) VALUES ('delete', old.trace_id, old.words);"
_SQLITE_INDEX = (
    "CREATE VIRTUAL TABLE trace_search USING fts5(words, content = trace_words, content_rowid = trace_id, "
    "detail = none, columnsize = 0, tokenize = \"ascii tokenchars '_'\")",
    "INSERT INTO trace_search (trace_search) VALUES ('rebuild')",
    f"CREATE TRIGGER trace_words_inserted AFTER INSERT ON trace_words BEGIN {_ADD} END",
    f"CREATE TRIGGER trace_words_deleted AFTER DELETE ON trace_words BEGIN {_REMOVE} END",
    f"CREATE TRIGGER trace_words_updated AFTER UPDATE ON trace_words BEGIN {_REMOVE} {_ADD} END",
)
_POSTGRES_INDEX = ("CREATE INDEX trace_search ON trace_words USING gin (words)",)
_TEXTS = sa.text(
    "SELECT id, name, answer, question FROM traces JOIN trace_texts ON trace_id = id WHERE id > :last "
    "ORDER BY id LIMIT 500"
).columns(name=KeptText, answer=KeptText, question=KeptText)


def upgrade() -> None:
    words = op.create_table(
        "trace_words",
        sa.Column("trace_id", _ID, nullable=False),
        sa.Column("words", sa.Text().with_variant(TSVECTOR(), "postgresql"), nullable=False),
        sa.ForeignKeyConstraint(["trace_id"], ["traces.id"], name=op.f("fk_trace_words_trace_id")),
        sa.PrimaryKeyConstraint("trace_id", name=op.f("pk_trace_words")),
    )
    connection, last = op.get_bind(), 0
    while rows := connection.execute(_TEXTS, {"last": last}).all():
        op.bulk_insert(words, [{"trace_id": id, "words": indexed_words(*texts)} for id, *texts in rows])
        last = rows[-1].id
    for statement in _SQLITE_INDEX if connection.dialect.name == "sqlite" else _POSTGRES_INDEX:
        op.execute(statement)

    op.add_column("uploads", sa.Column("changed_at", sa.DateTime()))
    op.execute(
        "UPDATE queue_entries SET assignee = NULL "
        "WHERE assignee IN (SELECT name FROM accounts WHERE disabled OR role = 'viewer')"
    )
