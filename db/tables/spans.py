"""OpenTelemetry spans, kept for a while so that the pieces of a trace can find each other."""

from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ForeignKey, LargeBinary, PrimaryKeyConstraint, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from sourcedesk.db.tables.base import Base, ErasableJSON, KeptText
from sourcedesk.db.tables.scope import InProject

SpanOutcome = Literal["stored", "no_answer", "no_content", "unreadable"]


class SpanGroupRow(InProject, Base):
    """The spans of one OpenTelemetry trace."""

    __tablename__ = "span_groups"
    __table_args__ = (UniqueConstraint("name", "project_id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(KeptText)
    """The trace's id in hex, which is also the name of the first answer stored from it."""
    created_by: Mapped[str] = mapped_column(KeptText)
    last_span_at: Mapped[datetime] = mapped_column(index=True)
    due_at: Mapped[datetime | None] = mapped_column(index=True)
    """When to read the spans. None once all of them have been dealt with."""
    size: Mapped[int] = mapped_column(default=0)
    """Of all the spans that were sent, also those past the limit, which are not kept. It rises with each change."""
    outcome: Mapped[SpanOutcome | None] = mapped_column(KeptText)


class SpanRow(InProject, Base):
    __tablename__ = "spans"
    __table_args__ = (UniqueConstraint("group_id", "digest"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    group_id: Mapped[int] = mapped_column(ForeignKey("span_groups.id"))
    digest: Mapped[bytes] = mapped_column(LargeBinary)
    content: Mapped[dict[str, Any]] = mapped_column(ErasableJSON)


class SpanTallyRow(InProject, Base):
    """How many OpenTelemetry traces came to each outcome. It outlives their spans."""

    __tablename__ = "span_tallies"
    __table_args__ = (PrimaryKeyConstraint("outcome", "project_id"),)

    outcome: Mapped[SpanOutcome] = mapped_column(KeptText)
    traces: Mapped[int]
    last_at: Mapped[datetime]
    last_cause: Mapped[str] = mapped_column(KeptText)
