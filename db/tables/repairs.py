"""Repairs, and every version of their text."""

from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from sourcedesk.core.outcomes import RepairOutcome
from sourcedesk.db.tables.base import Base, ErasableJSON, KeptJSON, KeptText, now
from sourcedesk.db.tables.scope import InProject

RepairStatus = Literal["queued", "verifying", "ready", "failed", "approved", "rejected"]
OPEN_STATUSES: tuple[RepairStatus, ...] = ("queued", "verifying", "ready", "failed")

VersionAction = Literal["repair", "revert", "edit", "restore"]


class RepairRow(InProject, Base):
    """A trace has at most one that is open."""

    __tablename__ = "repairs"
    __table_args__ = (Index(None, "status", "id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    trace_id: Mapped[int] = mapped_column(ForeignKey("traces.id"), index=True)
    created_by: Mapped[str] = mapped_column(KeptText)
    created_at: Mapped[datetime] = mapped_column(default=now)
    status: Mapped[RepairStatus] = mapped_column(KeptText, default="queued")
    outcome: Mapped[RepairOutcome | None] = mapped_column(KeptText)
    """That of its latest version."""
    failure: Mapped[str | None]
    trouble: Mapped[str | None]
    """What hampered the loop, such as a language model that did not answer."""
    labels: Mapped[list[dict[str, Any]] | None] = mapped_column(ErasableJSON)
    """The reviewers' labels that the loop was last asked to follow."""
    drafts: Mapped[dict[str, str] | None] = mapped_column(ErasableJSON)
    """By reviewer, text that was edited by hand and is not yet a version."""

    decided_by: Mapped[str | None] = mapped_column(KeptText)
    decided_at: Mapped[datetime | None]
    override_reason: Mapped[str | None] = mapped_column(KeptText)
    """Set where text that was still held was approved."""
    note: Mapped[str | None]
    before: Mapped[dict[str, Any] | None] = mapped_column(KeptJSON)
    """The standing of the answer that undoing an approval restores."""


class RepairVersionRow(InProject, Base):
    """How a version of an answer was made. Its text, author and verifications hang on the answer version."""

    __tablename__ = "repair_versions"

    answer_version_id: Mapped[int] = mapped_column(ForeignKey("answer_versions.id"), primary_key=True)
    repair_id: Mapped[int] = mapped_column(ForeignKey("repairs.id"), index=True)
    action: Mapped[VersionAction] = mapped_column(KeptText)
    edits: Mapped[list[dict[str, Any]]] = mapped_column(ErasableJSON)
    """All the edits that lead from the original answer to this version."""
