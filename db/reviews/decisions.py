"""Deciding an answer: accepting or overriding a block, a blind review, a second review or an adjudication."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from sourcedesk.core.errors import InputError
from sourcedesk.core.trace import MUST_HOLD
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.events.log import record_event
from sourcedesk.db.reviews.drafts import give_labels, require_shown
from sourcedesk.db.reviews.entries import draft_of
from sourcedesk.db.reviews.labels import (
    Claim,
    GivenLabel,
    as_given,
    by_reviewer,
    claims_of,
    infer_labels,
    labelling_round,
    standing_labels,
)
from sourcedesk.db.reviews.options import ReviewOptions
from sourcedesk.db.reviews.sampling import is_drawn, mix_in
from sourcedesk.db.reviews.seen import Seen, require_open_to
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.reviews import (
    OVERRIDE_REASONS,
    ClaimLabelRow,
    QueueEntryRow,
    ReviewDecision,
    ReviewRow,
    Round,
    Task,
)
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.traces.lookup import released_version
from sourcedesk.db.traces.states import change_state

TRACE_STANDING = ("version", "state", "released_version_id", "decided_by", "needs_review")
ENTRY_STANDING = ("task", "first_reviewer", "escalated_by", "assignee")


def changes_state(session: Session, trace: TraceRow, task: Task | None) -> bool:
    """A second opinion never does; nor does an opinion on the original once a repair has been released in its place."""
    return task is None or (task != "second" and not _repair_is_released(session, trace))


def _repair_is_released(session: Session, trace: TraceRow) -> bool:
    released = released_version(session, trace)
    return released is not None and released.kind != "original"


def _round(session: Session, trace: TraceRow, task: Task | None) -> Round:
    is_of_repair = task is None and _repair_is_released(session, trace)
    return "repair" if is_of_repair else labelling_round(session, trace.id, task)


def standing_reviews(session: Session, trace_id: int) -> list[ReviewRow]:
    return list(
        session.scalars(select(ReviewRow).filter_by(trace_id=trace_id, status="standing").order_by(ReviewRow.id))
    )


def standing_before(trace: TraceRow, entry: QueueEntryRow, replaced: Sequence[ReviewRow]) -> dict[str, Any]:
    """What an undo restores."""
    return {
        **{name: getattr(trace, name) for name in TRACE_STANDING},
        **{name: getattr(entry, name) for name in ENTRY_STANDING},
        "replaced": [earlier.id for earlier in replaced],
    }


def require_reason(reason: str | None, note: str) -> None:
    if reason not in OVERRIDE_REASONS:
        raise InputError(f"Releasing this text needs a reason: {', '.join(OVERRIDE_REASONS)}.")
    if reason == "other" and not note.strip():
        raise InputError("Say in the note what the other reason is.")


def decide(
    database: Database,
    actor: Actor,
    options: ReviewOptions,
    seen: Seen,
    decision: ReviewDecision,
    *,
    reason: str | None = None,
    note: str = "",
    labels: Sequence[GivenLabel] = (),
    shown: Sequence[GivenLabel] | None = None,
) -> int:
    """`block` accepts a block and `allow` overrides it. Returns the review's id, which an undo takes.

    `labels` are given with it, beside those already saved. `shown` is all the actor's labels as they were on screen.
    """
    actor.require("reviewer")
    if decision == "allow":
        require_reason(reason, note)
    review = ReviewRow(decision=decision, reason=reason if decision == "allow" else None, note=note.strip())
    with database.transaction() as session:
        add_review(session, actor, options, seen, review, labels, shown)
        return review.id


def add_review(
    session: Session,
    actor: Actor,
    options: ReviewOptions,
    seen: Seen,
    review: ReviewRow,
    labels: Sequence[GivenLabel] = (),
    shown: Sequence[GivenLabel] | None = None,
) -> None:
    trace, entry = require_open_to(session, actor, seen)
    give_labels(session, actor, trace, seen, labels)
    if shown is not None:
        require_shown(session, actor, trace, seen, shown)
    claims = claims_of(session, trace)
    given = standing_labels(session, trace.id, labelling_round(session, trace.id, seen.task))
    own = [row for row in given if row.reviewer == actor.name]
    if seen.blind and len({label.claim for label in as_given(own, claims)} - {None}) < len(claims):
        raise InputError("A blind review needs a label on every claim.")
    if review.reason == "supported" and not _repair_is_released(session, trace):
        _require_nothing_wrong(actor, given, claims)

    draft = draft_of(session, trace.id, actor)
    # Whoever has decided on an answer once has been able to see its verdicts since.
    earlier = select(ReviewRow.id).filter_by(trace_id=trace.id, reviewer=actor.name)
    review.blind = seen.blind and session.scalar(earlier.limit(1)) is None
    review.seconds = (now() - draft.opened_at).total_seconds()
    session.delete(draft)
    record_review(session, actor, trace, entry, review, seen.task)
    if review.round == "repair":
        return
    for row in given:
        if row.review_id is None or row.reviewer == actor.name:
            row.review_id = review.id
    infer_labels(session, review, claims, given)
    _queue_next_round(session, trace, entry, review, options)


def _require_nothing_wrong(actor: Actor, given: Sequence[ClaimLabelRow], claims: Sequence[Claim]) -> None:
    own_last = sorted(by_reviewer(given, claims), key=lambda pair: pair[0] == actor.name)
    counting = {label.place: label.label for _, label in own_last}
    if any(name in MUST_HOLD for name in counting.values()):
        raise InputError("A claim is labelled wrong, so the reason cannot be that the sources support the answer.")


def record_review(
    session: Session, actor: Actor, trace: TraceRow, entry: QueueEntryRow, review: ReviewRow, task: Task | None
) -> None:
    """Complete the row from the answer as it stands, apply its decision, and close the answer's task."""
    review.trace_id, review.run_id, review.machine_decision = trace.id, trace.run_id, trace.decision
    review.reviewer, review.round = actor.name, _round(session, trace, task)
    review.sampling, review.sampling_probability = entry.sampling, entry.sampling_probability
    standing = standing_reviews(session, trace.id)
    replaced = [earlier for earlier in standing if review.round in ("first", earlier.round)]
    review.before = standing_before(trace, entry, replaced)
    for earlier in replaced:
        earlier.status = "reopened"
    session.add(review)
    session.flush()

    details: dict[str, Any] = {"review_id": review.id, "decision": review.decision, "reason": review.reason}
    kind = _event_kind(review, trace)
    if changes_state(session, trace, task):
        change_state(
            session, trace, "released" if review.decision == "allow" else "rejected", actor, kind, details=details
        )
    else:
        record_event(session, actor, kind, trace.id, before=trace.state, after=trace.state, details=details)
    review.version_after = trace.version
    for name in (*ENTRY_STANDING, "reserved_by", "reserved_until"):
        setattr(entry, name, None)


def _event_kind(review: ReviewRow, trace: TraceRow) -> str:
    if review.round in ("second", "adjudication"):
        return "second_review" if review.round == "second" else "adjudicated"
    if trace.state == "released":
        return "release_confirmed" if review.decision == "allow" else "release_rejected"
    return "overridden" if review.decision == "allow" else "block_accepted"


def _queue_next_round(
    session: Session, trace: TraceRow, entry: QueueEntryRow, review: ReviewRow, options: ReviewOptions
) -> None:
    if review.round == "second" and _disagree(session, review):
        entry.task, entry.rank = "adjudication", 1.0
    elif review.round == "first" and is_drawn(trace.fingerprint, "second", options.second_review_share):
        # Somebody who has given a second opinion once has seen too much for another to be blind.
        earlier = select(ReviewRow.id).filter_by(trace_id=trace.id, round="second", status="reopened")
        if session.scalar(earlier.limit(1)) is None:
            mix_in(session, trace, entry, "second")
            entry.first_reviewer = review.reviewer


def _disagree(session: Session, second: ReviewRow) -> bool:
    decisions = {review.decision for review in standing_reviews(session, second.trace_id)}
    return len(decisions) > 1 or bool(disputed_labels(session, second.trace_id))


def disputed_labels(session: Session, trace_id: int) -> list[tuple[ClaimLabelRow, ClaimLabelRow]]:
    """The first and the second review's labels on each span that one found wrong and the other did not."""
    first, second = (
        {
            (row.start, row.end, row.claim_id): row
            for row in rows
            if row.origin == "person" and row.label != "badly_split"
        }
        for rows in (standing_labels(session, trace_id, round) for round in ("first", "second"))
    )
    pairs = ((label, second[place]) for place, label in first.items() if place in second)
    return [(one, other) for one, other in pairs if (one.label in MUST_HOLD) != (other.label in MUST_HOLD)]
