"""Taking a decision back. An undo is for a slip, and restores what was there; reopening holds the answer afresh."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from sourcedesk.db.access.actors import Actor, NotAllowedError
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.failures import NotFoundError
from sourcedesk.db.events.log import record_event
from sourcedesk.db.reviews.decisions import ENTRY_STANDING, standing_before, standing_reviews
from sourcedesk.db.reviews.drafts import keep_undone_work
from sourcedesk.db.reviews.entries import draft_of, entry_of, holder
from sourcedesk.db.reviews.labels import as_given, claims_of
from sourcedesk.db.reviews.rulings import is_adjudicated, is_ruled, require_may_decide
from sourcedesk.db.reviews.seen import Seen, require_unchanged
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.events import EventRow
from sourcedesk.db.tables.reviews import ClaimLabelRow, ReviewRow
from sourcedesk.db.tables.traces import AnswerVersionRow, TraceRow
from sourcedesk.db.traces.lookup import get_trace, require_text
from sourcedesk.db.traces.states import StaleError, StateError, change_state


class AlreadyAnnouncedError(StateError):
    """The release is known outside, so taking it back is a retraction and not an undo."""

    def __init__(self, name: str) -> None:
        super().__init__(f"The release of {name} has been announced. Reopen it to retract it.")
        self.name = name


class WouldReleaseError(StateError):
    """The undo would release `text` again, which the reviewer has to see and confirm."""

    def __init__(self, name: str, text: str) -> None:
        super().__init__(f"Undoing this would release {name} again.")
        self.text = text


def past_undo_window(decided_at: datetime, undo_window_seconds: float) -> bool:
    return (now() - decided_at).total_seconds() >= undo_window_seconds


def undo(
    database: Database, actor: Actor, review_id: int, undo_window_seconds: float, *, may_release: bool = False
) -> str:
    """Returns the name of the trace. The review and its labels stay on record, marked as undone."""
    actor.require("reviewer")
    with database.transaction() as session:
        review = session.get(ReviewRow, review_id)
        if review is None:
            raise NotFoundError("There is no such review.")
        return undo_review(session, actor, review, undo_window_seconds, may_release=may_release).name


def undo_review(
    session: Session, actor: Actor, review: ReviewRow, undo_window_seconds: float, *, may_release: bool = False
) -> TraceRow:
    if review.reviewer != actor.name:
        raise NotAllowedError("Only its reviewer can undo a decision. Reopen it instead.")
    trace, before = get_trace(session, review.trace_id), review.before
    require_text(trace)
    is_last = standing_reviews(session, trace.id)[-1:] == [review] and trace.version == review.version_after
    if not is_last or entry_of(session, trace.id).escalated_by:
        raise StaleError(f"{trace.name} has changed since that decision, so it cannot be undone. Reopen it instead.")
    released = trace.state == "released" and before["state"] != "released"
    if released and past_undo_window(review.created_at, undo_window_seconds):
        raise AlreadyAnnouncedError(trace.name)

    _restore(session, actor, trace, before, {"review_id": review.id}, may_release)
    review.status = "undone"
    own = select(ClaimLabelRow).filter_by(review_id=review.id, reviewer=actor.name, undone=False)
    labels = list(session.scalars(own.order_by(ClaimLabelRow.id)))
    # What was inferred from the decision itself is younger than it, and was never on screen.
    shown = [row for row in labels if row.origin == "person" or row.created_at < review.created_at]
    keep_undone_work(draft_of(session, trace.id, actor), trace, review.note, as_given(shown, claims_of(session, trace)))
    for row in labels:
        row.undone = True
    return trace


def reopen(database: Database, actor: Actor, seen: Seen) -> None:
    """Hold a decided answer again. Labels that people gave stand; inferred ones fall with the decision."""
    with database.transaction() as session:
        trace, entry = require_unchanged(session, actor, seen)
        if trace.state not in ("released", "rejected") or seen.task:
            raise StateError("This answer is still under review, so there is nothing to reopen.")
        require_may_decide(session, actor, trace.id, entry)
        adjudicated = is_adjudicated(session, trace.id)
        # The two opinions behind a ruling were given, whatever becomes of the ruling.
        reviews = [r for r in standing_reviews(session, trace.id) if not adjudicated or r.round == "adjudication"]
        inferred = session.scalars(select(ClaimLabelRow).filter_by(trace_id=trace.id, origin="inferred", undone=False))
        labels = inferred.all()
        details = {"before": standing_before(trace, entry, reviews), "labels": [label.id for label in labels]}
        for review in reviews:
            review.status = "reopened"
        for label in labels:
            label.undone = True
        entry.task = entry.first_reviewer = None
        if adjudicated:
            entry.task, entry.rank = "adjudication", 1.0
        elif is_ruled(session, trace.id):
            entry.escalated_by, entry.escalation_note = actor.name, "The ruling was reopened."
        change_state(session, trace, "held", actor, "reopened", details=details)


def undo_reopening(session: Session, actor: Actor, trace: TraceRow, event: EventRow, *, may_release: bool) -> None:
    if trace.version != event.details["version"] or "before" not in event.details:
        raise StaleError(f"{trace.name} has changed since it was reopened, so that cannot be undone.")
    _restore(session, actor, trace, event.details["before"], {"event_id": event.id}, may_release)
    session.execute(update(ClaimLabelRow).where(ClaimLabelRow.id.in_(event.details["labels"])).values(undone=False))


def _restore(
    session: Session,
    actor: Actor,
    trace: TraceRow,
    before: Mapping[str, Any],
    details: Mapping[str, Any],
    may_release: bool,
) -> None:
    entry = entry_of(session, trace.id)
    if entry.task != "second" and (colleague := holder(entry, actor)):
        raise StaleError(f"{colleague} has {trace.name} open now, so nothing was changed.")
    if before["released_version_id"] not in (None, trace.released_version_id) and not may_release:
        raise WouldReleaseError(trace.name, session.get_one(AnswerVersionRow, before["released_version_id"]).text)
    session.execute(update(ReviewRow).where(ReviewRow.id.in_(before["replaced"])).values(status="standing"))
    for name in ENTRY_STANDING:
        setattr(entry, name, before[name])
    entry.reserved_by = entry.reserved_until = None
    if before["version"] != trace.version:
        restored = {name: before[name] for name in ("released_version_id", "decided_by", "needs_review")}
        change_state(session, trace, before["state"], actor, "undone", details=details, **restored)
    else:
        record_event(session, actor, "undone", trace.id, before=trace.state, after=trace.state, details=details)
