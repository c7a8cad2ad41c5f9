"""Queueing a job, and the steps by which a worker takes it and finishes it exactly once."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.failures import NotFoundError
from sourcedesk.db.queue import dispatch
from sourcedesk.db.queue.dispatch import Delivery
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.jobs import JobRow, JobStatus, Lane

VERIFY = "verify"
OPEN: tuple[JobStatus, ...] = ("queued", "running")

_TIDIED_AT_ONCE = 500


class JobLostError(Exception):
    """The job is no longer this worker's: another took it over, or it was finished or cancelled."""


@dataclass(frozen=True)
class Job:
    """One worker's hold on a job."""

    id: int
    kind: str
    trace_id: int | None
    arguments: Mapping[str, Any]
    actor: Actor
    """Who queued it. Their role was checked then."""
    delivery: int


def enqueue(
    session: Session,
    actor: Actor,
    kind: str,
    *,
    trace_id: int | None = None,
    arguments: Mapping[str, Any] | None = None,
    lane: Lane = "bulk",
) -> JobRow:
    job = JobRow(kind=kind, lane=lane, trace_id=trace_id, arguments=dict(arguments or {}), created_by=actor.name)
    _add(session, [job])
    return job


def enqueue_verification(session: Session, actor: Actor, trace_ids: Sequence[int], lane: Lane) -> None:
    _add(session, [JobRow(kind=VERIFY, lane=lane, trace_id=i, arguments={}, created_by=actor.name) for i in trace_ids])


def _add(session: Session, jobs: Sequence[JobRow]) -> None:
    session.add_all(jobs)
    session.flush()
    for job in jobs:
        dispatch.send(session, Delivery(job.id, job.delivery), job.lane, job.project_id)


def requeue(session: Session, job: JobRow, *, ahead: bool = True) -> None:
    """Deliver it again, which voids the delivery before. A job that has had its turn does not wait for another."""
    job.status, job.worker_id, job.delivery = "queued", None, job.delivery + 1
    lane = "urgent" if ahead and job.lane == "bulk" else job.lane
    dispatch.send(session, Delivery(job.id, job.delivery), lane, job.project_id)


def get_job(database: Database, job_id: int) -> JobRow:
    with database.read() as session:
        if job := session.get(JobRow, job_id):
            return job
    raise NotFoundError(f"There is no job {job_id}.")


def latest_job(session: Session, kind: str, trace_id: int | None = None) -> JobRow | None:
    jobs = select(JobRow).where(JobRow.kind == kind).order_by(JobRow.id.desc()).limit(1)
    return session.scalar(jobs if trace_id is None else jobs.where(JobRow.trace_id == trace_id))


def open_verification(session: Session, trace_id: int) -> JobRow | None:
    of_trace = session.scalars(select(JobRow).where(JobRow.trace_id == trace_id))
    return next((job for job in of_trace if job.kind == VERIFY and job.status in OPEN), None)


def has_open_jobs(database: Database) -> bool:
    with database.read() as session:
        return session.scalar(select(JobRow.id).where(JobRow.status.in_(OPEN)).limit(1)) is not None


def waiting(database: Database, deliveries: Collection[Delivery]) -> list[JobRow]:
    """The jobs for which these deliveries still count, oldest first."""
    with database.read() as session:
        return [job for job in _delivered(session, deliveries) if job.status == "queued"]


def oldest_waiting(database: Database, most: int = 500) -> list[JobRow]:
    with database.read() as session:
        return list(session.scalars(select(JobRow).where(JobRow.status == "queued").order_by(JobRow.id).limit(most)))


def start(session: Session, worker_id: str, deliveries: Collection[Delivery]) -> list[Job]:
    """Take those that are still to be had. Safe to repeat where the first commit may or may not have happened."""
    jobs = []
    for job in _delivered(session, deliveries):
        if job.status == "queued" or (job.status, job.worker_id) == ("running", worker_id):
            job.status, job.worker_id, job.started_at = "running", worker_id, now()
            jobs.append(as_job(job))
    return jobs


def finish(
    session: Session,
    job: Job,
    status: JobStatus = "done",
    *,
    result: Mapping[str, Any] | None = None,
    error: str | None = None,
) -> None:
    """Call it in the transaction that writes the job's result: it raises unless that result is still wanted."""
    values = {"status": status, "finished_at": now(), "result": result, "error": error}
    _update_if_held(session, job, values | ({"progress": 1.0} if status == "done" else {}))


def start_over(session: Session, job: Job) -> None:
    """In place of `finish`, where the result is out of date before it is written."""
    _update_if_held(session, job, {"progress": None})
    requeue(session, session.get_one(JobRow, job.id))


def report_progress(database: Database, job: Job, progress: float) -> None:
    with database.transaction() as session:
        _update_if_held(session, job, {"progress": progress})


def as_job(row: JobRow) -> Job:
    return Job(row.id, row.kind, row.trace_id, row.arguments, Actor(row.created_by, "admin"), row.delivery)


def tidy_deliveries(database: Database) -> None:
    """Drop finished deliveries from DBOS's tables. One that ended with its job still waiting is sent again."""
    while finished := dispatch.finished(database, _TIDIED_AT_ONCE):
        if waiting(database, finished):
            with database.transaction() as session:
                for job in _delivered(session, finished):
                    if job.status == "queued":
                        requeue(session, job)
        dispatch.forget(database, finished)
        if len(finished) < _TIDIED_AT_ONCE:
            return


def _delivered(session: Session, deliveries: Collection[Delivery]) -> list[JobRow]:
    wanted = set(deliveries)
    jobs = session.scalars(select(JobRow).where(JobRow.id.in_([d.job_id for d in wanted])).order_by(JobRow.id))
    return [job for job in jobs if (job.id, job.delivery) in wanted]


def _update_if_held(session: Session, job: Job, values: Mapping[str, Any]) -> None:
    held = update(JobRow).where(JobRow.id == job.id, JobRow.delivery == job.delivery, JobRow.status == "running")
    if session.scalar(held.values(**values).returning(JobRow.id)) is None:
        raise JobLostError(job.id)
