"""Keeping bulk work out of the way of callers who are waiting."""

import time
from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from sourcedesk.db.engine.database import Database
from sourcedesk.db.queue import jobs
from sourcedesk.db.queue.workers import live_workers
from sourcedesk.db.tables.jobs import JobRow, Lane

LIVE_LANES: tuple[Lane, ...] = ("live", "live_large")

# Each takes about a second to verify on a CPU.
_SMALL_TRACE_CHARACTERS = 100_000
_SMALL_ANSWER_CHARACTERS = 2_000

_SQLITE_RETRY_SECONDS = 0.11
"""A writer that waits for SQLite's lock tries again every tenth of a second. There is no queue for it."""
_MOST_PAUSES = 20


def live_lane(trace_characters: int, answer_characters: int) -> Lane:
    is_small = trace_characters <= _SMALL_TRACE_CHARACTERS and answer_characters <= _SMALL_ANSWER_CHARACTERS
    return "live" if is_small else "live_large"


def hurry(session: Session, trace_id: int, lane: Lane) -> None:
    """Move a trace's verification to a live lane, even out of a running batch, which may hold a much larger trace."""
    job = jobs.open_verification(session, trace_id)
    if job and job.lane not in LIVE_LANES:
        job.lane = lane
        jobs.requeue(session, job)


def has_live_jobs(database: Database, lanes: Sequence[Lane] = LIVE_LANES) -> bool:
    """Whether an agent of any project is waiting."""
    waiting = select(JobRow.id).where(JobRow.status.in_(jobs.OPEN), JobRow.lane.in_(lanes)).limit(1)
    with database.across_projects().read() as session:
        return session.scalar(waiting) is not None


def give_way(database: Database) -> None:
    """Call it between two transactions of a long write, so that a live call gets its own in. It takes 2 s at most."""
    if not database.is_sqlite or not any(worker.status == "ready" for worker in live_workers(database)):
        return
    for _ in range(_MOST_PAUSES):
        time.sleep(_SQLITE_RETRY_SECONDS)
        if not has_live_jobs(database, ["live"]):
            return
