"""Leaving an answer undecided: for later, or for an admin."""

from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.events.log import record_event
from sourcedesk.db.reviews.blind import task_for
from sourcedesk.db.reviews.entries import draft_of, release_reservations
from sourcedesk.db.reviews.seen import Seen, require_unchanged
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.reviews import QueueEntryRow
from sourcedesk.db.traces.lookup import get_trace
from sourcedesk.db.traces.states import StateError, change_state


def skip(database: Database, actor: Actor, trace_id: int, repair_id: int | None = None) -> None:
    """Send the answer to the end of this reviewer's queue, to await a repair if one is named.

    Colleagues find it where it was.
    """
    actor.require("reviewer")
    with database.transaction() as session:
        trace = get_trace(session, trace_id)
        release_reservations(session, actor)
        waits = trace.needs_review or task_for(session.get(QueueEntryRow, trace_id), actor)
        if trace.erased_at is None and waits:
            draft_of(session, trace.id, actor).skipped_at = now()
        if trace.erased_at is None and (waits or repair_id):
            details = {"repair_id": repair_id} if repair_id else None
            record_event(session, actor, "skipped", trace.id, before=trace.state, after=trace.state, details=details)


def escalate(database: Database, actor: Actor, seen: Seen, note: str = "") -> None:
    actor.require("reviewer")
    with database.transaction() as session:
        trace, entry = require_unchanged(session, actor, seen)
        if not (trace.needs_review or seen.task) or entry.escalated_by:
            raise StateError("Only an answer that waits for review can be escalated, and only once.")
        entry.escalated_by, entry.escalation_note = actor.name, note.strip()
        draft_of(session, trace.id, actor).content = {}
        release_reservations(session, actor)
        if trace.state == "held":
            # A person's doubt pins the hold: verifying again will not release it.
            change_state(session, trace, "held", actor, "escalated")
        else:
            record_event(session, actor, "escalated", trace.id, before=trace.state, after=trace.state)
