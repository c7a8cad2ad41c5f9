"""The repair that an agent asks for at the gate. It is an open repair like any other, and releases nothing."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from sourcedesk.core.outcomes import ProposedRepair
from sourcedesk.core.repair.labelled import as_labelled
from sourcedesk.core.repair.result import held_claims, outcome_of
from sourcedesk.db.access.actors import SYSTEM, Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.queue.jobs import enqueue, latest_job
from sourcedesk.db.repairs.rows import REPAIR_JOB, edits_of, labels_of, versions_of
from sourcedesk.db.repairs.starting import add_repair, queue_repair
from sourcedesk.db.reviews.blind import is_kept_blind, require_not_blind
from sourcedesk.db.tables.jobs import Lane
from sourcedesk.db.tables.repairs import OPEN_STATUSES, RepairRow
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.traces.lookup import get_trace
from sourcedesk.db.traces.reports import latest_run, load_report

_LANE: Lane = "live_large"
"""A repair verifies several times, which would hold up the small calls of the lane `live`."""


def request_proposal(database: Database, actor: Actor, name: str) -> None:
    """Asking again is harmless. It retries a repair that failed, but not one that a person has closed."""
    with database.transaction() as session:
        trace = _held_trace(session, actor, name)
        if trace is None:
            return
        repair = _latest_repair(session, trace)
        if repair is None:
            add_repair(session, SYSTEM, trace, _LANE)
        elif repair.status == "failed" and not versions_of(session, repair):
            queue_repair(session, SYSTEM, repair, _LANE)
        elif repair.status == "queued" and (job := latest_job(session, REPAIR_JOB, trace.id)) and job.lane == "bulk":
            enqueue(session, SYSTEM, REPAIR_JOB, trace_id=trace.id, arguments=job.arguments, lane=_LANE)


def awaits_proposal(database: Database, actor: Actor, name: str) -> bool:
    """Cheap enough to poll."""
    with database.read() as session:
        trace = _held_trace(session, actor, name)
        repair = _latest_repair(session, trace) if trace else None
        return repair is not None and repair.status == "queued"


def get_proposal(database: Database, actor: Actor, name: str) -> ProposedRepair | None:
    """The loop's own text. What a reviewer has typed leaves the desk only by an approval."""
    with database.read() as session:
        trace = _held_trace(session, actor, name)
        repair = _latest_repair(session, trace) if trace else None
        if trace is None or trace.run_id is None or repair is None or repair.status not in OPEN_STATUSES:
            return None
        made = [version for version in versions_of(session, repair) if version.action == "repair"]
        run = latest_run(session, made[-1].answer_version_id) if made and repair.status != "queued" else None
        if run is None:
            return None
        labels, edits = labels_of(repair), edits_of(made[-1])
        before = as_labelled(load_report(session, trace.run_id, with_sources=False), labels, ())
        after = as_labelled(load_report(session, run.id, with_sources=False), labels, edits)
    return ProposedRepair(
        outcome=outcome_of(edits, is_held=after.decision != "allow"),
        answer=after.answer,
        faults=(before.error,) if before.error else tuple(held_claims(before)),
        still_held=tuple(held_claims(after)),
    )


def _held_trace(session: Session, actor: Actor, name: str) -> TraceRow | None:
    trace = get_trace(session, name)
    if is_kept_blind(actor):
        require_not_blind(session, actor, trace.id)
    return trace if trace.state == "held" and trace.erased_at is None else None


def _latest_repair(session: Session, trace: TraceRow) -> RepairRow | None:
    return session.scalar(select(RepairRow).filter_by(trace_id=trace.id).order_by(RepairRow.id.desc()).limit(1))
