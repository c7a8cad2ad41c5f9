"""What search reads. Each database's own full-text index lies over this table, and follows it by itself."""

from sqlalchemy import ForeignKey
from sqlalchemy.dialects.postgresql import TSVECTOR
from sqlalchemy.orm import Mapped, mapped_column

from sourcedesk.db.tables.base import Base, ErasableText
from sourcedesk.db.tables.scope import InProject

SEARCH_INDEX = "trace_search"
"""An FTS5 table with triggers on SQLite, and a GIN index on PostgreSQL. Only the migration declares it."""


class TraceWordsRow(InProject, Base):
    __tablename__ = "trace_words"
    deleted_on_erasure = True

    trace_id: Mapped[int] = mapped_column(ForeignKey("traces.id"), primary_key=True)
    words: Mapped[str] = mapped_column(ErasableText().with_variant(TSVECTOR(), "postgresql"))
    """Of the id, the answer and the question, written as a `tsvector` is, so that a move copies it as it stands."""
