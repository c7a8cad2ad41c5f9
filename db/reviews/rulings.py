"""An admin's last word on an answer, which only an admin can change."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from sourcedesk.db.access.actors import Actor, NotAllowedError
from sourcedesk.db.tables.repairs import RepairRow
from sourcedesk.db.tables.reviews import QueueEntryRow, ReviewRow


def needs_admin(entry: QueueEntryRow | None) -> bool:
    return entry is not None and (entry.task == "adjudication" or entry.escalated_by is not None)


def is_adjudicated(session: Session, trace_id: int) -> bool:
    rulings = select(ReviewRow.id).filter_by(trace_id=trace_id, round="adjudication")
    return session.scalar(rulings.where(ReviewRow.status != "undone").limit(1)) is not None


def is_ruled(session: Session, trace_id: int) -> bool:
    """Whether an admin has settled a disagreement or an escalation, by a decision or by approving a repair."""
    reviews = select(ReviewRow.before).where(ReviewRow.trace_id == trace_id, ReviewRow.status != "undone")
    approvals = select(RepairRow.before).filter_by(trace_id=trace_id, status="approved")
    entries = [*session.scalars(reviews), *(before["entry"] for before in session.scalars(approvals) if before)]
    return any(entry.get("escalated_by") for entry in entries) or is_adjudicated(session, trace_id)


def may_decide(session: Session, actor: Actor, trace_id: int, entry: QueueEntryRow | None) -> bool:
    return actor.has("admin") or (actor.has("reviewer") and not needs_admin(entry) and not is_ruled(session, trace_id))


def require_may_decide(session: Session, actor: Actor, trace_id: int, entry: QueueEntryRow | None) -> None:
    if not may_decide(session, actor, trace_id, entry):
        what = "waits for an admin" if needs_admin(entry) else "has an admin's ruling"
        raise NotAllowedError(f"This answer {what}, so only an admin can decide on it.")
