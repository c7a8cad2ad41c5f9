"""Asking for a repair."""

from sqlalchemy.orm import Session

from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.events.log import record_event
from sourcedesk.db.queue.jobs import enqueue
from sourcedesk.db.repairs.holds import labels_to_follow
from sourcedesk.db.repairs.rows import (
    REPAIR_JOB,
    REPAIRABLE,
    VERIFY_JOB,
    add_version,
    edits_of,
    find_open_repair,
    labels_of,
    require_open,
    restorable_versions,
    versions_of,
    visible_repair,
)
from sourcedesk.db.reviews.blind import require_not_blind
from sourcedesk.db.tables.jobs import Lane
from sourcedesk.db.tables.repairs import RepairRow
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.traces.lookup import get_trace, require_text
from sourcedesk.db.traces.states import StateError


def start_repair(database: Database, actor: Actor, trace_key: int | str) -> int:
    """Queue a repair ahead of bulk verification and return its id, or that of the one which is already open."""
    actor.require("reviewer")
    with database.transaction() as session:
        return ensure_repair(session, actor, get_trace(session, trace_key)).id


def ensure_repair(session: Session, actor: Actor, trace: TraceRow) -> RepairRow:
    """A repair that was made for other labels is made again. Its earlier versions stay."""
    require_text(trace)
    require_not_blind(session, actor, trace.id)
    if trace.state not in REPAIRABLE:
        raise StateError(f"Only a held or rejected answer can be repaired, and {trace.name} is {trace.state}.")
    repair = find_open_repair(session, trace.id)
    if repair is None:
        return add_repair(session, actor, trace, "urgent")
    # One that was queued in advance waits behind bulk work. The second job to run finds nothing left to do.
    if repair.status == "queued" or labels_of(repair) != labels_to_follow(session, actor, trace):
        queue_repair(session, actor, repair, "urgent")
    elif repair.status == "failed":
        queue_again(session, actor, repair)
    return repair


def add_repair(session: Session, actor: Actor, trace: TraceRow, lane: Lane) -> RepairRow:
    """After an approved repair is reopened, the next starts from its text if that was worked on by hand."""
    earlier = restorable_versions(session, trace.id)[-1:]
    repair = RepairRow(trace_id=trace.id, created_by=actor.name)
    session.add(repair)
    session.flush()
    if (
        earlier
        and earlier[0].action != "repair"
        and session.get_one(RepairRow, earlier[0].repair_id).status == "approved"
    ):
        repair.labels = [label.model_dump() for label in labels_to_follow(session, actor, trace)]
        version = add_version(session, repair, trace, edits_of(earlier[0]), "restore", actor)
        queue_verification(session, actor, repair, version.answer_version_id)
    else:
        queue_repair(session, actor, repair, lane)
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


def queue_repair(session: Session, actor: Actor, repair: RepairRow, lane: Lane) -> None:
    labels = labels_to_follow(session, actor, get_trace(session, repair.trace_id))
    repair.status, repair.failure, repair.labels = "queued", None, [label.model_dump() for label in labels]
    enqueue(session, actor, REPAIR_JOB, trace_id=repair.trace_id, arguments={"repair_id": repair.id}, lane=lane)


def queue_again(session: Session, actor: Actor, repair: RepairRow) -> None:
    """A loop's own version was verified as it was stored, so a failure after one is the failure of a later loop."""
    versions = versions_of(session, repair)
    if versions and not (repair.status == "failed" and versions[-1].action == "repair"):
        queue_verification(session, actor, repair, versions[-1].answer_version_id)
    else:
        queue_repair(session, actor, repair, "urgent")
