"""The record of each job and each worker. DBOS hands jobs out; these rows say what became of them."""

from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from sourcedesk.db.tables.base import Base, ErasableJSON, KeptJSON, KeptText, now
from sourcedesk.db.tables.scope import DeskWide, InProject

JobStatus = Literal["queued", "running", "done", "failed", "cancelled"]
WorkerStatus = Literal["loading", "ready", "broken"]
Lane = Literal["live", "live_large", "urgent", "bulk", "background"]
"""An agent waits for a job in a live lane, and each of those runs beside all other work.

A reviewer waits for an `urgent` job, which goes ahead of `bulk`. A `background` job runs beside them, and must not use
the worker's verifier.
"""


class JobRow(InProject, Base):
    __tablename__ = "jobs"
    __table_args__ = (Index(None, "status", "id"), Index(None, "kind", "id"), Index(None, "project_id", "status", "id"))

    id: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[str] = mapped_column(KeptText)
    lane: Mapped[Lane] = mapped_column(KeptText)
    trace_id: Mapped[int | None] = mapped_column(ForeignKey("traces.id"), index=True)
    arguments: Mapped[dict[str, Any]] = mapped_column(KeptJSON)
    """Ids and numbers, never trace text."""
    created_by: Mapped[str] = mapped_column(KeptText)
    created_at: Mapped[datetime] = mapped_column(default=now)
    status: Mapped[JobStatus] = mapped_column(KeptText, default="queued")
    delivery: Mapped[int] = mapped_column(default=1)
    """How often it was put on the queue. Only the holder of the latest delivery may write its result."""
    crashes: Mapped[int] = mapped_column(default=0)
    """How many workers were lost while running it."""
    worker_id: Mapped[str | None] = mapped_column(KeptText)
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]
    progress: Mapped[float | None]
    """From 0 to 1, where the job reports it."""
    result: Mapped[dict[str, Any] | None] = mapped_column(ErasableJSON)
    error: Mapped[str | None]


class WorkerRow(DeskWide, Base):
    __tablename__ = "workers"

    id: Mapped[str] = mapped_column(KeptText, primary_key=True)
    host: Mapped[str] = mapped_column(KeptText)
    pid: Mapped[int]
    started_at: Mapped[datetime]
    seen_at: Mapped[datetime]
    """By the database's clock, since workers' clocks may differ."""
    expires_at: Mapped[datetime]
    """When the others take it for dead and take over its jobs."""
    status: Mapped[WorkerStatus] = mapped_column(KeptText)
    problem: Mapped[str | None] = mapped_column(KeptText)
    """Why it is `broken`: its models or its calibration cannot be used."""
