"""Which workers are alive, and taking over the jobs of those that are not."""

import os
import secrets
import socket
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update
from sqlalchemy.orm import Session

from sourcedesk.db.engine.database import Database
from sourcedesk.db.queue import jobs
from sourcedesk.db.queue.jobs import Job
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.jobs import JobRow, WorkerRow, WorkerStatus
from sourcedesk.db.tables.scope import within


def new_worker_id() -> str:
    return f"worker-{secrets.token_hex(6)}"


def beat(database: Database, worker_id: str, timeout: float, status: WorkerStatus, problem: str | None = None) -> None:
    """Say that this worker is alive. One that was taken for dead comes back, though its jobs do not."""
    with database.connect() as connection:
        at = _clock(connection)
        seen = {"seen_at": at, "expires_at": at + timedelta(seconds=timeout), "status": status, "problem": problem}
        if not connection.execute(update(WorkerRow).where(WorkerRow.id == worker_id).values(seen)).rowcount:
            who = {"id": worker_id, "host": socket.gethostname(), "pid": os.getpid(), "started_at": at}
            connection.execute(insert(WorkerRow).values(who | seen))


def live_workers(database: Database) -> list[WorkerRow]:
    with database.read() as session:
        alive = select(WorkerRow).where(WorkerRow.expires_at > _clock(session.connection()))
        return list(session.scalars(alive.order_by(WorkerRow.started_at)))


def take_over(
    database: Database, worker_id: str, max_crashes: int, give_up: Callable[[Session, Job, str], None]
) -> list[int]:
    """Queue again what dead workers were running, or `give_up` on a job that has cost too many. Returns their ids.

    The worker that asks is alive, however late its last beat.
    """
    with database.read() as session:
        expired = session.scalar(select(WorkerRow.id).where(_expired(session)).limit(1))
        if not _orphans(session, worker_id) and not expired:
            return []
    with database.transaction() as session:
        orphans = _orphans(session, worker_id)
        for job in orphans:
            job.crashes += 1
            if job.crashes < max_crashes:
                jobs.requeue(session, job)
            else:
                cause = f"Its worker died or hung {job.crashes} times while on it. It may need too much memory or time."
                with within(session, job.project_id):
                    give_up(session, jobs.as_job(job), cause)
        session.execute(delete(WorkerRow).where(_expired(session)))
        return [job.id for job in orphans]


def leave(database: Database, worker_id: str) -> None:
    """A clean stop: whatever this worker was running is queued again at once, and counts no crash."""
    with database.transaction() as session:
        running = select(JobRow).where(JobRow.status == "running", JobRow.worker_id == worker_id)
        for job in session.scalars(running).all():
            jobs.requeue(session, job)
        session.execute(delete(WorkerRow).where(WorkerRow.id == worker_id))


def _orphans(session: Session, asker: str) -> list[JobRow]:
    alive = select(WorkerRow.id).where(~_expired(session))
    running = select(JobRow).where(JobRow.status == "running", JobRow.worker_id != asker)
    return list(session.scalars(running.where(JobRow.worker_id.not_in(alive))))


def _expired(session: Session) -> ColumnElement[bool]:
    return WorkerRow.expires_at <= _clock(session.connection())


def _clock(connection: Connection) -> datetime:
    """The database's own time, since workers on several machines may not agree on it."""
    if connection.dialect.name == "sqlite":
        return now()
    at: datetime = connection.execute(select(func.clock_timestamp())).scalar_one()
    return at.astimezone(UTC)
