"""Whether a person has worked on an answer. If so, only a person may release it."""

from sqlalchemy import ColumnElement, exists, or_, select
from sqlalchemy.orm import Session

from sourcedesk.db.access.actors import SYSTEM
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.repairs import RepairRow
from sourcedesk.db.tables.reviews import ClaimLabelRow, DraftRow, QueueEntryRow, ReviewRow
from sourcedesk.db.tables.safety import KeptHoldRow
from sourcedesk.db.tables.traces import AnswerVersionRow, TraceRow
from sourcedesk.db.traces.lookup import trace_key


def touched() -> ColumnElement[bool]:
    """A condition on `TraceRow`. Work that was undone counts, and so does having the answer open now."""
    entry, repair, version = QueueEntryRow, RepairRow, AnswerVersionRow
    in_hand = or_(entry.reserved_until > now(), entry.escalated_by.is_not(None), entry.assignee.is_not(None))
    worked_on = or_(repair.created_by != SYSTEM.name, repair.decided_by.is_not(None), repair.drafts.is_not(None))
    return or_(
        TraceRow.decided_by.is_not(None),
        exists().where(ReviewRow.trace_id == TraceRow.id),
        exists().where(ClaimLabelRow.trace_id == TraceRow.id),
        exists().where(DraftRow.trace_id == TraceRow.id, or_(DraftRow.content != {}, DraftRow.skipped_at.is_not(None))),
        exists().where(entry.trace_id == TraceRow.id, in_hand),
        exists().where(repair.trace_id == TraceRow.id, worked_on),
        exists().where(version.trace_id == TraceRow.id, version.kind == "edit"),
    )


def is_touched(session: Session, trace: TraceRow) -> bool:
    if session.get(KeptHoldRow, (trace_key(trace), trace.project_id)):
        return True
    # Nobody can work on an answer before its first report.
    return trace.state != "queued" and bool(session.scalar(select(touched()).where(TraceRow.id == trace.id)))
