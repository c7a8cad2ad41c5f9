"""Asking a worker to learn from the reviews, and how that stands."""

import math
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel
from sqlalchemy import ColumnElement, func, select, union_all, update
from sqlalchemy.orm import Session

from sourcedesk.core.calibration.candidate import FEWEST_LABELS, promise_of
from sourcedesk.core.calibration.promise import Promise
from sourcedesk.core.errors import CalibrationError
from sourcedesk.core.options import VerifierOptions
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.calibrations.activation import in_force
from sourcedesk.db.calibrations.learning_files import LEARN_JOB
from sourcedesk.db.calibrations.upgrades import standing_upgrade
from sourcedesk.db.engine.database import Database
from sourcedesk.db.events.log import record_event
from sourcedesk.db.queue import jobs
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.jobs import JobRow
from sourcedesk.db.tables.reviews import ClaimLabelRow
from sourcedesk.db.tables.traces import ImportedLabelRow, TraceRow

MOST_ANSWERS = 2000
"""The newest are taken. More would keep a CPU busy for many hours."""
_WORTH_A_TRY = 50
_GROWTH_WORTH_A_TRY = 0.25


class Plan(BaseModel):
    """The job's arguments. The answers are fixed when it is asked for, so that a restart finds the same examples."""

    traces: list[int]
    labels: int
    may_train: bool
    include_inferred: bool
    promise: Promise | None
    """The one to keep. With None, the candidate is to miss no more than what is in force."""


@dataclass(frozen=True)
class Learning:
    job: JobRow | None
    """The latest."""
    new_labels: int
    """Since the latest run that came to a result."""
    labels_wanted: int
    """How many new ones make another try worth its time."""
    has_learned: bool

    @property
    def is_running(self) -> bool:
        return self.job is not None and self.job.status in jobs.OPEN

    @property
    def is_worth_a_try(self) -> bool:
        return self.new_labels >= self.labels_wanted


def start_learning(
    database: Database,
    actor: Actor,
    options: VerifierOptions,
    *,
    may_train: bool = True,
    include_inferred: bool = False,
) -> int:
    """Returns the job's id. While one is open in this project, asking again returns that one."""
    actor.require("admin")
    upgrade = standing_upgrade(database, options)
    promise = (upgrade.promise if upgrade else None) or promise_of(in_force(database, options).calibration)
    with database.read() as session:
        labels = _labels_by_trace(session, include_inferred)
    if (count := sum(labels.values())) < FEWEST_LABELS:
        raise CalibrationError(
            f"There are {count} labelled claims, too few to learn from. At least {FEWEST_LABELS - count} more are "
            f"needed, and about {_WORTH_A_TRY} before it starts to help."
        )
    plan = Plan(
        traces=sorted(labels), labels=count, may_train=may_train, include_inferred=include_inferred, promise=promise
    )
    with database.transaction() as session:
        if (job := jobs.latest_job(session, LEARN_JOB)) and job.status in jobs.OPEN:
            return job.id
        event = record_event(session, actor, "learning_started", details={"answers": len(labels), "labels": count})
        last_imported = session.scalar(select(func.max(ImportedLabelRow.id))) or 0
        arguments = plan.model_dump() | {"event": event.id, "last_imported": last_imported}
        return jobs.enqueue(session, actor, LEARN_JOB, arguments=arguments, lane="background").id


def stop_learning(database: Database, actor: Actor, job_id: int) -> None:
    actor.require("admin")
    is_open = (JobRow.id == job_id) & (JobRow.kind == LEARN_JOB) & JobRow.status.in_(jobs.OPEN)
    stop = update(JobRow).where(is_open).values(status="cancelled", finished_at=now())
    with database.transaction() as session:
        if session.scalar(stop.returning(JobRow.id)):
            record_event(session, actor, "learning_stopped")


def learning_status(database: Database, actor: Actor) -> Learning:
    actor.require("viewer")
    finished = select(JobRow).where(JobRow.kind == LEARN_JOB, JobRow.status == "done").order_by(JobRow.id.desc())
    with database.read() as session:
        last = session.scalar(finished.limit(1))
        given = select(func.count(ClaimLabelRow.id)).join(TraceRow).where(*_counts_as_label(include_inferred=False))
        imported = select(func.count(ImportedLabelRow.id))
        arguments: dict[str, Any] = last.arguments if last else {}
        if last:
            given = given.where(ClaimLabelRow.created_at > last.created_at)
            imported = imported.where(ImportedLabelRow.id > arguments["last_imported"])
        new = sum(session.execute(query).scalar_one() for query in (given, imported))
        wanted = max(_WORTH_A_TRY, math.ceil(_GROWTH_WORTH_A_TRY * arguments.get("labels", 0)))
        return Learning(jobs.latest_job(session, LEARN_JOB), new, wanted, has_learned=last is not None)


def _labels_by_trace(session: Session, include_inferred: bool) -> dict[int, int]:
    """Counted from the rows alone, which is quick. The job works out which of them stand."""
    given = select(ClaimLabelRow.trace_id).join(TraceRow).where(*_counts_as_label(include_inferred))
    labels = union_all(given, select(ImportedLabelRow.trace_id)).subquery()
    counts = select(TraceRow.id, func.count()).join(labels, labels.c.trace_id == TraceRow.id).group_by(TraceRow.id)
    return dict(session.execute(counts.order_by(TraceRow.id.desc()).limit(MOST_ANSWERS)).all())


def _counts_as_label(include_inferred: bool) -> list[ColumnElement[bool]]:
    standing = [~ClaimLabelRow.undone, ClaimLabelRow.label != "badly_split", TraceRow.erased_at.is_(None)]
    return standing if include_inferred else [*standing, ClaimLabelRow.origin == "person"]
