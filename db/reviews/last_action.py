"""A reviewer's last action on any answer, as the event log has it, and taking back just that one."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.events.log import record_event
from sourcedesk.db.repairs.deciding import undo_decision, withdraw_repair
from sourcedesk.db.reviews.entries import draft_of, entry_of, holder
from sourcedesk.db.reviews.reversal import undo_reopening, undo_review
from sourcedesk.db.tables.events import EventRow
from sourcedesk.db.tables.reviews import ReviewRow
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.traces.lookup import get_trace
from sourcedesk.db.traces.states import StaleError

_REVIEWS = ("block_accepted", "overridden", "release_confirmed", "release_rejected", "second_review", "adjudicated")
_REPAIR_DECISIONS = ("repair_approved", "repair_overridden", "repair_rejected")
_UNDOABLE = (*_REVIEWS, *_REPAIR_DECISIONS, "skipped", "escalated", "reopened")
_FINAL = ("undone", "retried", "reverify_requested", "assigned", "repair_revised")
"""After one of these there is nothing to undo. Reaching past it would take back something older, unmeant."""


@dataclass(frozen=True)
class Action:
    event: EventRow
    trace: TraceRow
    review: ReviewRow | None


def last_action(database: Database, actor: Actor) -> Action | None:
    with database.read() as session:
        return _last_action(session, actor)


def undo_action(
    database: Database, actor: Actor, event_id: int, undo_window_seconds: float, *, may_release: bool = False
) -> Action:
    """`event_id` is the action that the page named. It is undone only while it is the last."""
    actor.require("reviewer")
    with database.transaction() as session:
        action = _last_action(session, actor)
        if action is None or action.event.id != event_id:
            raise StaleError("That is no longer your last action, so nothing was undone.")
        event, trace = action.event, action.trace
        if action.review:
            undo_review(session, actor, action.review, undo_window_seconds, may_release=may_release)
        elif event.kind in _REPAIR_DECISIONS:
            undo_decision(session, actor, event.details["repair_id"], undo_window_seconds)
        elif event.kind == "reopened":
            undo_reopening(session, actor, trace, event, may_release=may_release)
        else:
            (_undo_escalation if event.kind == "escalated" else _undo_skip)(session, actor, trace, event)
            details = {"event_id": event.id}
            record_event(session, actor, "undone", trace.id, before=trace.state, after=trace.state, details=details)
        return action


def _last_action(session: Session, actor: Actor) -> Action | None:
    own = select(EventRow).where(EventRow.actor == actor.name, EventRow.kind.in_((*_UNDOABLE, *_FINAL)))
    event = session.scalar(own.order_by(EventRow.id.desc()).limit(1))
    if event is None or event.kind in _FINAL or event.trace_id is None:
        return None
    trace = get_trace(session, event.trace_id)
    review = session.get(ReviewRow, event.details["review_id"]) if event.kind in _REVIEWS else None
    return None if trace.erased_at or (review and review.bulk) else Action(event, trace, review)


def _undo_escalation(session: Session, actor: Actor, trace: TraceRow, _event: EventRow) -> None:
    entry = entry_of(session, trace.id)
    if entry.escalated_by != actor.name or holder(entry, actor):
        raise StaleError(f"An admin has taken up {trace.name}, so the escalation stands.")
    draft_of(session, trace.id, actor).content = {"note": entry.escalation_note}
    entry.escalated_by, entry.escalation_note = None, ""


def _undo_skip(session: Session, actor: Actor, trace: TraceRow, event: EventRow) -> None:
    draft_of(session, trace.id, actor).skipped_at = None
    if repair_id := event.details.get("repair_id"):
        withdraw_repair(session, actor, repair_id)
