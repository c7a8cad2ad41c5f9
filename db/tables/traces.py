"""What came in, and where each answer stands."""

from datetime import datetime
from typing import Any, Literal, get_args

from sqlalchemy import CheckConstraint, ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from sourcedesk.core.report import Decision
from sourcedesk.core.trace import LabelName
from sourcedesk.db.tables.base import Base, ErasableJSON, KeptText, now
from sourcedesk.db.tables.scope import InProject

State = Literal["queued", "failed", "held", "released", "rejected"]
STATES: tuple[State, ...] = get_args(State)

VersionKind = Literal["original", "repair", "edit", "fallback"]

INDEXED_CHARACTERS = 180
"""How much of a metadata key, metadata value or tool name filters see. PostgreSQL cannot index long text."""


class UploadRow(InProject, Base):
    """One file, or one request. Its bytes are not kept: each trace keeps its own record."""

    __tablename__ = "uploads"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    created_by: Mapped[str] = mapped_column(KeptText)
    created_at: Mapped[datetime] = mapped_column(default=now)
    changed_at: Mapped[datetime | None] = mapped_column(onupdate=now)
    """When its counts last moved, by which an unfinished one is known to have stopped."""
    finished_at: Mapped[datetime | None]
    stored: Mapped[int] = mapped_column(default=0)
    duplicates: Mapped[int] = mapped_column(default=0)
    refused: Mapped[int] = mapped_column(default=0)


class RefusalRow(InProject, Base):
    __tablename__ = "refusals"

    id: Mapped[int] = mapped_column(primary_key=True)
    upload_id: Mapped[int] = mapped_column(ForeignKey("uploads.id"), index=True)
    file: Mapped[str]
    location: Mapped[str]
    cause: Mapped[str]


class TraceRow(InProject, Base):
    """Narrow on purpose: the queue sorts and counts these rows. Only `db.states` changes their standing."""

    __tablename__ = "traces"
    __table_args__ = (
        CheckConstraint(f"state IN {STATES}", name="state"),
        CheckConstraint("(state = 'released') = (released_version_id IS NOT NULL)", name="release_has_text"),
        UniqueConstraint("name", "project_id"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(KeptText)
    """The id that users know it by."""
    fingerprint: Mapped[str] = mapped_column(KeptText)
    upload_id: Mapped[int | None] = mapped_column(ForeignKey("uploads.id"), index=True)
    created_at: Mapped[datetime] = mapped_column(default=now, index=True)
    answer_label: Mapped[Literal["allow", "block"] | None] = mapped_column(KeptText)
    """Imported with the trace."""

    state: Mapped[State] = mapped_column(KeptText, default="queued")
    version: Mapped[int] = mapped_column(default=1)
    """Rises with each change of standing and each new report, so that a stale decision can be refused."""
    state_changed_at: Mapped[datetime] = mapped_column(default=now)
    decided_by: Mapped[str | None] = mapped_column(KeptText)
    """The person who set the state; None where the verifier did."""
    needs_review: Mapped[bool] = mapped_column(default=False)
    """Every held answer, and a released one that a later verification would hold."""
    # This and `run_id` have no foreign key: their tables point here, and a cycle would leave no order to copy in.
    released_version_id: Mapped[int | None]
    failure: Mapped[str | None]

    run_id: Mapped[int | None] = mapped_column(index=True)
    """The latest verification of the original answer, whose decision and risk are repeated here."""
    decision: Mapped[Decision | None] = mapped_column(KeptText)
    risk: Mapped[float] = mapped_column(default=0.0)

    erased_at: Mapped[datetime | None] = mapped_column(index=True)


Index("ix_traces_by_state", TraceRow.project_id, TraceRow.state, TraceRow.risk.desc(), TraceRow.id)
Index("ix_traces_for_review", TraceRow.project_id, TraceRow.needs_review, TraceRow.risk.desc(), TraceRow.id)
Index("ix_traces_by_risk", TraceRow.project_id, TraceRow.risk.desc(), TraceRow.id)


class TraceInputRow(InProject, Base):
    __tablename__ = "trace_inputs"
    deleted_on_erasure = True

    trace_id: Mapped[int] = mapped_column(ForeignKey("traces.id"), primary_key=True)
    format: Mapped[str]
    location: Mapped[str]
    warnings: Mapped[list[str]] = mapped_column(ErasableJSON)
    raw: Mapped[str | None]
    """The input record, unchanged, where one record gave the trace and it repeats no earlier turn."""
    content: Mapped[dict[str, Any]] = mapped_column(ErasableJSON)
    """The native trace, less its two lists, and its question and answer, which are in `trace_texts`."""
    conversation_id: Mapped[int | None] = mapped_column(ForeignKey("contents.id"), index=True)
    tool_calls_id: Mapped[int | None] = mapped_column(ForeignKey("contents.id"), index=True)
    export_notes: Mapped[Any] = mapped_column(ErasableJSON, nullable=True)
    """What the install that exported this trace knew about it, as last imported."""


class TraceTextRow(InProject, Base):
    """What the queue lists and searches, apart from the bulky input."""

    __tablename__ = "trace_texts"
    deleted_on_erasure = True

    trace_id: Mapped[int] = mapped_column(ForeignKey("traces.id"), primary_key=True)
    question: Mapped[str]
    answer: Mapped[str]


class TraceToolRow(InProject, Base):
    __tablename__ = "trace_tools"
    __table_args__ = (Index(None, "project_id", "tool", "trace_id"),)

    trace_id: Mapped[int] = mapped_column(ForeignKey("traces.id"), primary_key=True)
    tool: Mapped[str] = mapped_column(KeptText, primary_key=True)


class TraceMetadataRow(InProject, Base):
    """Metadata flattened for filters: nested keys are joined with dots, and a list gives a row for each item."""

    __tablename__ = "trace_metadata"
    __table_args__ = (Index(None, "project_id", "key", "value", "trace_id"),)
    deleted_on_erasure = True

    id: Mapped[int] = mapped_column(primary_key=True)
    trace_id: Mapped[int] = mapped_column(ForeignKey("traces.id"), index=True)
    key: Mapped[str]
    value: Mapped[str]


class AnswerVersionRow(InProject, Base):
    """Number 1 is the agent's own answer. A version's text never changes."""

    __tablename__ = "answer_versions"
    __table_args__ = (UniqueConstraint("trace_id", "number"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    trace_id: Mapped[int] = mapped_column(ForeignKey("traces.id"))
    number: Mapped[int]
    kind: Mapped[VersionKind] = mapped_column(KeptText)
    created_by: Mapped[str] = mapped_column(KeptText)
    created_at: Mapped[datetime] = mapped_column(default=now)
    text: Mapped[str]


class ImportedLabelRow(InProject, Base):
    """A label that came in with the trace, over the original answer."""

    __tablename__ = "imported_labels"
    deleted_on_erasure = True

    id: Mapped[int] = mapped_column(primary_key=True)
    trace_id: Mapped[int] = mapped_column(ForeignKey("traces.id"), index=True)
    start: Mapped[int]
    end: Mapped[int]
    label: Mapped[LabelName] = mapped_column(KeptText)
    content: Mapped[dict[str, Any]] = mapped_column(ErasableJSON)
    """The whole label as it came in, with any fields beyond the contract's."""
