"""An answer's entry in the queue, and its reservation."""

from datetime import timedelta

from sqlalchemy import update
from sqlalchemy.orm import Session

from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.reviews.options import ReviewOptions
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.reviews import DraftRow, QueueEntryRow


def entry_of(session: Session, trace_id: int) -> QueueEntryRow:
    entry = session.get(QueueEntryRow, trace_id)
    if entry is None:
        session.add(entry := QueueEntryRow(trace_id=trace_id))
        session.flush()
    return entry


def draft_of(session: Session, trace_id: int, actor: Actor) -> DraftRow:
    draft = session.get(DraftRow, (trace_id, actor.name))
    if draft is None:
        session.add(draft := DraftRow(trace_id=trace_id, reviewer=actor.name))
        session.flush()
    return draft


def holder(entry: QueueEntryRow | None, actor: Actor) -> str | None:
    """The colleague who has this answer open, if there is one."""
    if entry is None or entry.reserved_until is None or entry.reserved_until <= now():
        return None
    return entry.reserved_by if entry.reserved_by != actor.name else None


def reserve(session: Session, entry: QueueEntryRow, actor: Actor, options: ReviewOptions) -> None:
    """Take or extend the reservation, unless a colleague has it. A reviewer has one answer at a time."""
    if entry.reserved_by != actor.name:
        release_reservations(session, actor)
    if holder(entry, actor) is None:
        entry.reserved_by = actor.name
        entry.reserved_until = now() + timedelta(seconds=options.reservation_seconds)


def release_reservations(session: Session, actor: Actor) -> None:
    mine = update(QueueEntryRow).where(QueueEntryRow.reserved_by == actor.name)
    session.execute(mine.values(reserved_by=None, reserved_until=None))


def leave_desk(database: Database, actor: Actor) -> None:
    with database.transaction() as session:
        release_reservations(session, actor)
