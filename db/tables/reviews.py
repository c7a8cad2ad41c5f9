"""What people said about answers, and the work that waits for them. No row here overwrites a verdict."""

from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from sourcedesk.core.report import Decision
from sourcedesk.core.trace import LabelName
from sourcedesk.db.tables.base import Base, ErasableJSON, KeptJSON, KeptText, now
from sourcedesk.db.tables.scope import InProject

Round = Literal["first", "second", "adjudication", "repair"]
"""A `repair` review is of released repaired text that a later run would hold. It says nothing of the original."""
Sampling = Literal["queue", "held_sample", "spot_check"]
Task = Literal["sample", "second", "adjudication"]
ReviewDecision = Literal["allow", "block"]
DeskLabel = LabelName | Literal["badly_split"]

OVERRIDE_REASONS = {
    "supported": "The sources do support it",
    "credited": "The credit is close enough",
    "known": "True, though no source says so",
    "harmless": "The error is harmless",
    "other": "Another reason",
}


class ReviewRow(InProject, Base):
    """One person's decision on the original answer. Taking it back changes its status, and nothing else."""

    __tablename__ = "reviews"
    __table_args__ = (Index(None, "reviewer", "id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    trace_id: Mapped[int] = mapped_column(ForeignKey("traces.id"), index=True)
    run_id: Mapped[int | None] = mapped_column(ForeignKey("runs.id"))
    reviewer: Mapped[str] = mapped_column(KeptText)
    created_at: Mapped[datetime] = mapped_column(default=now, index=True)
    seconds: Mapped[float | None]
    """From opening the answer to deciding."""
    round: Mapped[Round] = mapped_column(KeptText, default="first")
    status: Mapped[Literal["standing", "undone", "reopened"]] = mapped_column(KeptText, default="standing")
    decision: Mapped[ReviewDecision] = mapped_column(KeptText)
    machine_decision: Mapped[Decision | None] = mapped_column(KeptText)
    reason: Mapped[str | None] = mapped_column(KeptText)
    """A key of `OVERRIDE_REASONS`."""
    note: Mapped[str] = mapped_column(default="")
    sampling: Mapped[Sampling] = mapped_column(KeptText, default="queue")
    sampling_probability: Mapped[float | None]
    blind: Mapped[bool] = mapped_column(default=False)
    bulk: Mapped[bool] = mapped_column(default=False)
    version_after: Mapped[int] = mapped_column(default=0)
    """The trace's version once this was applied. An undo is refused if it has moved on."""
    before: Mapped[dict[str, Any]] = mapped_column(KeptJSON, default=dict)
    """The standing that an undo restores."""


class ClaimLabelRow(InProject, Base):
    """A label on a span of the original answer, so that it outlives the run whose claim it was given on."""

    __tablename__ = "claim_labels"

    id: Mapped[int] = mapped_column(primary_key=True)
    trace_id: Mapped[int] = mapped_column(ForeignKey("traces.id"), index=True)
    review_id: Mapped[int | None] = mapped_column(ForeignKey("reviews.id"), index=True)
    """None until the answer is decided."""
    claim_id: Mapped[int | None] = mapped_column(ForeignKey("claims.id"))
    """The claim that the reviewer saw. None for text that they selected."""
    start: Mapped[int]
    end: Mapped[int]
    label: Mapped[DeskLabel] = mapped_column(KeptText)
    source_ids: Mapped[list[str] | None] = mapped_column(ErasableJSON)
    """The sources that the reviewer chose as really supporting it."""
    origin: Mapped[Literal["person", "inferred"]] = mapped_column(KeptText, default="person")
    round: Mapped[Round] = mapped_column(KeptText, default="first")
    reviewer: Mapped[str] = mapped_column(KeptText)
    created_at: Mapped[datetime] = mapped_column(default=now)
    undone: Mapped[bool] = mapped_column(default=False)


class QueueEntryRow(InProject, Base):
    """Whatever is special about an answer's place in the queue. An ordinary hold has no row until it is opened."""

    __tablename__ = "queue_entries"
    deleted_on_erasure = True

    trace_id: Mapped[int] = mapped_column(ForeignKey("traces.id"), primary_key=True)
    task: Mapped[Task | None] = mapped_column(KeptText, index=True)
    rank: Mapped[float] = mapped_column(default=0.0)
    """Stands in for the risk in the queue's order while there is a task."""
    sampling: Mapped[Sampling] = mapped_column(KeptText, default="queue")
    sampling_probability: Mapped[float | None]
    first_reviewer: Mapped[str | None] = mapped_column(KeptText)
    """Set while a second review is pending: this person cannot give it."""
    assignee: Mapped[str | None] = mapped_column(KeptText, index=True)
    escalated_by: Mapped[str | None] = mapped_column(KeptText, index=True)
    escalation_note: Mapped[str] = mapped_column(default="")
    reserved_by: Mapped[str | None] = mapped_column(KeptText, index=True)
    reserved_until: Mapped[datetime | None]


class DraftRow(InProject, Base):
    """One reviewer's place in one answer."""

    __tablename__ = "drafts"
    __table_args__ = (Index(None, "reviewer", "skipped_at"),)
    deleted_on_erasure = True

    trace_id: Mapped[int] = mapped_column(ForeignKey("traces.id"), primary_key=True)
    reviewer: Mapped[str] = mapped_column(KeptText, primary_key=True)
    opened_at: Mapped[datetime] = mapped_column(default=now)
    skipped_at: Mapped[datetime | None]
    content: Mapped[dict[str, Any]] = mapped_column(ErasableJSON, default=dict)
