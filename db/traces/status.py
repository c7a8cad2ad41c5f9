"""How many traces are in each state, and how much work is waiting."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import func, select

from sourcedesk.db.engine.database import Database
from sourcedesk.db.queue.jobs import OPEN
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.jobs import JobRow, Lane
from sourcedesk.db.tables.traces import STATES, TraceRow


@dataclass(frozen=True)
class Counts:
    """`traces` = `queued` + `verified` + `failed`, and `verified` = `held` + `released` + `rejected`."""

    traces: int
    queued: int
    verified: int
    failed: int
    held: int
    released: int
    rejected: int
    needs_review: int
    erased_unverified: int
    """The part of `failed` that was erased before it had a report. There is nothing to retry."""


@dataclass(frozen=True)
class Backlog:
    queued: int
    running: int
    oldest_seconds: float


def counts(database: Database, upload_id: int | None = None) -> Counts:
    chosen = [] if upload_id is None else [TraceRow.upload_id == upload_id]
    with database.read() as session:
        found = session.execute(select(TraceRow.state, func.count()).where(*chosen).group_by(TraceRow.state))
        by_state: dict[str, int] = dict.fromkeys(STATES, 0)
        by_state.update((state, count) for state, count in found)
        needs_review = session.execute(select(func.count()).where(TraceRow.needs_review, *chosen)).scalar_one()
        is_erased = (TraceRow.state == "failed", TraceRow.erased_at.is_not(None))
        erased = session.execute(select(func.count()).where(*is_erased, *chosen)).scalar_one()
    verified = by_state["held"] + by_state["released"] + by_state["rejected"]
    return Counts(
        traces=sum(by_state.values()),
        verified=verified,
        needs_review=needs_review,
        erased_unverified=erased,
        **by_state,
    )


def backlog(database: Database, lanes: Collection[Lane] | None = None) -> Backlog:
    """Jobs of every kind, in these lanes or in all."""
    chosen = [] if lanes is None else [JobRow.lane.in_(lanes)]
    with database.read() as session:
        found = select(JobRow.status, func.count()).where(JobRow.status.in_(OPEN), *chosen).group_by(JobRow.status)
        by_status = {row[0]: row[1] for row in session.execute(found)}
        queued = select(JobRow.created_at).where(JobRow.status == "queued", *chosen)
        oldest = session.scalar(queued.order_by(JobRow.id).limit(1))
    waited = max(0.0, (now() - oldest).total_seconds()) if oldest else 0.0
    return Backlog(by_status.get("queued", 0), by_status.get("running", 0), waited)


def failures(database: Database, most: int = 10) -> list[TraceRow]:
    """The latest traces that failed and can be retried; each has its cause in `failure`."""
    with database.read() as session:
        failed = select(TraceRow).where(TraceRow.state == "failed", TraceRow.erased_at.is_(None))
        return list(session.scalars(failed.order_by(TraceRow.id.desc()).limit(most)))
