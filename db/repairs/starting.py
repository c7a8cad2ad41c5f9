"""Asking for a repair."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from sourcedesk.core.trace import MUST_HOLD, Label
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.events.log import record_event
from sourcedesk.db.queue.jobs import enqueue
from sourcedesk.db.repairs.rows import (
    REPAIR_JOB,
    REPAIRABLE,
    VERIFY_JOB,
    find_open_repair,
    require_not_blind,
    require_open,
    versions_of,
    visible_repair,
)
from sourcedesk.db.reviews.labels import standing_labels
from sourcedesk.db.tables.jobs import Lane
from sourcedesk.db.tables.repairs import RepairRow
from sourcedesk.db.tables.reviews import ClaimLabelRow
from sourcedesk.db.tables.traces import AnswerVersionRow, TraceRow
from sourcedesk.db.traces.lookup import get_trace, require_text
from sourcedesk.db.traces.states import StateError


def start_repair(database: Database, actor: Actor, trace_key: int | str) -> int:
    """Queue a repair ahead of bulk verification and return its id, or that of the one which is already open."""
    actor.require("reviewer")
    with database.transaction() as session:
        trace = get_trace(session, trace_key)
        require_text(trace)
        require_not_blind(session, actor, trace)
        if trace.state not in REPAIRABLE:
            raise StateError(f"Only a held or rejected answer can be repaired, and {trace.name} is {trace.state}.")
        repair = find_open_repair(session, trace.id)
        if repair is None:
            return add_repair(session, actor, trace, "urgent").id
        # One that was queued in advance waits behind bulk work. The second job to run finds nothing left to do.
        if repair.status == "queued" or _predates_labels(session, repair):
            _queue_repair(session, actor, repair, "urgent")
        elif repair.status == "failed":
            queue_again(session, actor, repair)
        return repair.id


def add_repair(session: Session, actor: Actor, trace: TraceRow, lane: Lane) -> RepairRow:
    repair = RepairRow(trace_id=trace.id, created_by=actor.name)
    session.add(repair)
    session.flush()
    _queue_repair(session, actor, repair, lane)
    record_event(session, actor, "repair_started", trace.id, details={"repair_id": repair.id})
    return repair


def retry_repair(database: Database, actor: Actor, repair_id: int) -> None:
    """Run a failed repair again, or verify its latest version again if it has one."""
    actor.require("reviewer")
    with database.transaction() as session:
        repair, _ = visible_repair(session, actor, repair_id)
        require_open(repair)
        if repair.status in ("failed", "ready"):
            queue_again(session, actor, repair)


def queue_verification(session: Session, actor: Actor, repair: RepairRow, version_id: int) -> None:
    repair.status, repair.failure = "verifying", None
    arguments = {"repair_id": repair.id, "version_id": version_id}
    enqueue(session, actor, VERIFY_JOB, trace_id=repair.trace_id, arguments=arguments, lane="urgent")


def flagged_spans(session: Session, trace_id: int) -> list[Label]:
    """What reviewers labelled as wrong. An adjudicator's labels outrank the first reviewer's."""
    rows = standing_labels(session, trace_id, "adjudication") or standing_labels(session, trace_id, "first")
    fields = ("start", "end", "label", "source_ids")
    return [Label.model_validate({f: getattr(row, f) for f in fields}) for row in rows if row.label in MUST_HOLD]


def _queue_repair(session: Session, actor: Actor, repair: RepairRow, lane: Lane) -> None:
    repair.status, repair.failure = "queued", None
    enqueue(session, actor, REPAIR_JOB, trace_id=repair.trace_id, arguments={"repair_id": repair.id}, lane=lane)


def queue_again(session: Session, actor: Actor, repair: RepairRow) -> None:
    versions = versions_of(session, repair)
    if versions and not (repair.status == "failed" and _predates_labels(session, repair)):
        queue_verification(session, actor, repair, versions[-1].answer_version_id)
    else:
        _queue_repair(session, actor, repair, "urgent")


def _predates_labels(session: Session, repair: RepairRow) -> bool:
    """Whether a reviewer marked something as wrong after the loop ran, and nobody has worked on its text since."""
    versions = versions_of(session, repair)
    if not versions or versions[-1].action != "repair":
        return False
    made_at = session.get_one(AnswerVersionRow, versions[-1].answer_version_id).created_at
    labels = select(func.count()).select_from(ClaimLabelRow).filter_by(trace_id=repair.trace_id, origin="person")
    return bool(session.scalar(labels.where(ClaimLabelRow.label.in_(MUST_HOLD), ClaimLabelRow.created_at > made_at)))
