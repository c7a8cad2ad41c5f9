"""What the verifier said. These rows are only ever added: verifying again adds a run, and reviews live elsewhere."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from sourcedesk.core.report import Decision, Policy, Verdict
from sourcedesk.db.tables.base import Base, ErasableJSON, KeptJSON, KeptText, now
from sourcedesk.db.tables.scope import InProject


class RunRow(InProject, Base):
    """One verification of one version of an answer."""

    __tablename__ = "runs"

    id: Mapped[int] = mapped_column(primary_key=True)
    trace_id: Mapped[int] = mapped_column(ForeignKey("traces.id"), index=True)
    answer_version_id: Mapped[int] = mapped_column(ForeignKey("answer_versions.id"), index=True)
    created_at: Mapped[datetime] = mapped_column(default=now, index=True)
    seconds: Mapped[float | None]
    """Its share of the time that its batch spent in the verifier."""
    decision: Mapped[Decision] = mapped_column(KeptText)
    risk: Mapped[float]
    error: Mapped[str | None]
    sources_id: Mapped[int | None] = mapped_column(ForeignKey("contents.id"), index=True)
    verifier_version: Mapped[str] = mapped_column(KeptText)
    models: Mapped[dict[str, str]] = mapped_column(KeptJSON)
    calibration: Mapped[str] = mapped_column(KeptText)
    policy: Mapped[Policy] = mapped_column(KeptText)
    threshold: Mapped[float]


class ClaimRow(InProject, Base):
    __tablename__ = "claims"
    __table_args__ = (UniqueConstraint("run_id", "position"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id"))
    position: Mapped[int]
    start: Mapped[int]
    end: Mapped[int]
    text: Mapped[str]
    reason: Mapped[str]
    source_id: Mapped[str | None]
    stated_source_ids: Mapped[list[str]] = mapped_column(ErasableJSON)
    features: Mapped[dict[str, float]] = mapped_column(KeptJSON)
    details: Mapped[dict[str, Any]] = mapped_column(ErasableJSON)
    """The remaining fields of its `ClaimReport`, which no query needs: evidence spans, mismatches and so on."""


class VerdictRow(InProject, Base):
    """Free of text, so that it is quick to aggregate and outlives an erasure."""

    __tablename__ = "verdicts"
    __table_args__ = (
        Index(None, "verdict", "run_id", "project_id"),
        # It has all that the queue's filters ask of a claim, so that they read no row of the table.
        Index("ix_verdicts_by_run", "run_id", "verdict", "held", "project_id", "source_tool", "stated_tool"),
    )

    claim_id: Mapped[int] = mapped_column(ForeignKey("claims.id"), primary_key=True)
    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id"))
    verdict: Mapped[Verdict] = mapped_column(KeptText)
    held: Mapped[bool]
    risk: Mapped[float]
    source_tool: Mapped[str | None] = mapped_column(KeptText)
    """The tool behind the claim's `source_id`."""
    stated_tool: Mapped[str | None] = mapped_column(KeptText)
    """The tool behind the first source that the answer credits."""


class CandidateRow(InProject, Base):
    __tablename__ = "candidates"

    claim_id: Mapped[int] = mapped_column(ForeignKey("claims.id"), primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    source_id: Mapped[str]
    route_score: Mapped[float]
    entailment: Mapped[float | None]
    neutral: Mapped[float | None]
    contradiction: Mapped[float | None]
