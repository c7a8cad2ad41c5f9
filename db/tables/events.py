"""The event log: ids and states only, each row chained to the one before by its hash."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from sourcedesk.db.tables.base import Base, KeptJSON, KeptText
from sourcedesk.db.tables.scope import InProject
from sourcedesk.db.tables.traces import State


class EventRow(InProject, Base):
    """Triggers refuse to change or delete one."""

    __tablename__ = "events"
    __table_args__ = (Index(None, "kind", "id"), Index(None, "actor", "id"), Index(None, "project_id", "id"))

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    """1, 2, 3 and so on with no gaps, in the order of commits, so a reader's cursor never skips one."""
    project_id: Mapped[int | None] = mapped_column(ForeignKey("projects.id"))  # type: ignore[assignment]
    """None for an event of the whole desk, such as a sign-in."""
    at: Mapped[datetime]
    actor: Mapped[str] = mapped_column(KeptText)
    kind: Mapped[str] = mapped_column(KeptText)
    trace_id: Mapped[int | None] = mapped_column(ForeignKey("traces.id"), index=True)
    state_before: Mapped[State | None] = mapped_column(KeptText)
    state_after: Mapped[State | None] = mapped_column(KeptText)
    details: Mapped[dict[str, Any]] = mapped_column(KeptJSON)
    hash: Mapped[str] = mapped_column(KeptText)
