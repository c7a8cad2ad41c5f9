"""Taking a decision back. An undo is for a slip, and restores what was there; reopening holds the answer afresh."""

from datetime import datetime

from sqlalchemy import select, update

from sourcedesk.db.access.actors import Actor, NotAllowedError
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.failures import NotFoundError
from sourcedesk.db.events.log import record_event
from sourcedesk.db.reviews.decisions import ENTRY_STANDING, needs_admin, standing_reviews
from sourcedesk.db.reviews.drafts import keep_undone_work
from sourcedesk.db.reviews.entries import draft_of, entry_of, holder
from sourcedesk.db.reviews.labels import as_given, claims_of
from sourcedesk.db.reviews.seen import Seen, require_unchanged
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.reviews import ClaimLabelRow, ReviewRow
from sourcedesk.db.traces.lookup import get_trace, require_text
from sourcedesk.db.traces.states import StaleError, StateError, change_state


class AlreadyAnnouncedError(StateError):
    """The release is known outside, so taking it back is a retraction and not an undo."""

    def __init__(self, name: str) -> None:
        super().__init__(f"The release of {name} has been announced. Reopen it to retract it.")
        self.name = name


def past_undo_window(decided_at: datetime, undo_window_seconds: float) -> bool:
    return (now() - decided_at).total_seconds() >= undo_window_seconds


def undo(database: Database, actor: Actor, review_id: int, undo_window_seconds: float) -> str:
    """Returns the name of the trace. The review and its labels stay on record, marked as undone."""
    actor.require("reviewer")
    with database.transaction() as session:
        review = session.get(ReviewRow, review_id)
        if review is None:
            raise NotFoundError("There is no such review.")
        if review.reviewer != actor.name:
            raise NotAllowedError("Only its reviewer can undo a decision. Reopen it instead.")
        trace = get_trace(session, review.trace_id)
        require_text(trace)
        entry, before = entry_of(session, trace.id), review.before
        if standing_reviews(session, trace.id)[-1:] != [review] or trace.version != review.version_after:
            raise StaleError(
                f"{trace.name} has changed since that decision, so it cannot be undone. Reopen it instead."
            )
        if entry.task != "second" and (colleague := holder(entry, actor)):
            raise StaleError(f"{colleague} has {trace.name} open now, so nothing was changed.")
        released = trace.state == "released" and before["state"] != "released"
        if released and past_undo_window(review.created_at, undo_window_seconds):
            raise AlreadyAnnouncedError(trace.name)

        review.status = "undone"
        session.execute(update(ReviewRow).where(ReviewRow.id.in_(before["replaced"])).values(status="standing"))
        own = select(ClaimLabelRow).filter_by(review_id=review.id, reviewer=actor.name, undone=False)
        labels = list(session.scalars(own.order_by(ClaimLabelRow.id)))
        given = as_given([row for row in labels if row.origin == "person"], claims_of(session, trace))
        keep_undone_work(draft_of(session, trace.id, actor), trace, review.note, given)
        for row in labels:
            row.undone = True
        for name in ENTRY_STANDING:
            setattr(entry, name, before[name])
        entry.reserved_by = entry.reserved_until = None

        details = {"review_id": review.id}
        if before["version"] != review.version_after:
            restored = {name: before[name] for name in ("released_version_id", "decided_by", "needs_review")}
            change_state(session, trace, before["state"], actor, "undone", details=details, **restored)
        else:
            record_event(session, actor, "undone", trace.id, before=trace.state, after=trace.state, details=details)
        return trace.name


def reopen(database: Database, actor: Actor, seen: Seen) -> None:
    """Hold a decided answer again. Labels that people gave stand; those inferred from the decision fall with it."""
    actor.require("reviewer")
    with database.transaction() as session:
        trace, entry = require_unchanged(session, actor, seen)
        if trace.state not in ("released", "rejected") or seen.task:
            raise StateError("This answer is still under review, so there is nothing to reopen.")
        if needs_admin(entry):
            actor.require("admin")
        for review in standing_reviews(session, trace.id):
            review.status = "reopened"
        session.execute(update(ClaimLabelRow).filter_by(trace_id=trace.id, origin="inferred").values(undone=True))
        entry.task = entry.first_reviewer = None
        change_state(session, trace, "held", actor, "reopened")
