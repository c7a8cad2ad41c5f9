"""A person's decision on a repair. An approval is the only way in which repaired text is released."""

from sqlalchemy.orm import Session

from sourcedesk.core.repair.labelled import as_labelled
from sourcedesk.db.access.actors import Actor, NotAllowedError
from sourcedesk.db.engine.database import Database
from sourcedesk.db.events.log import record_event
from sourcedesk.db.repairs.holds import labels_to_follow
from sourcedesk.db.repairs.rows import (
    REPAIRABLE,
    edits_of,
    find_open_repair,
    get_repair,
    require_latest,
    require_open,
    versions_of,
    visible_repair,
)
from sourcedesk.db.repairs.starting import queue_again
from sourcedesk.db.reviews.decisions import require_reason
from sourcedesk.db.reviews.reversal import AlreadyAnnouncedError, past_undo_window, undo_review
from sourcedesk.db.reviews.rulings import require_may_decide
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.repairs import OPEN_STATUSES, RepairRow, RepairStatus
from sourcedesk.db.tables.reviews import QueueEntryRow, ReviewRow
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.traces.reports import latest_run, load_report
from sourcedesk.db.traces.states import StaleError, StateError, change_state

_TRACE_STANDING = ("decided_by", "needs_review")
_ENTRY_STANDING = ("escalated_by", "assignee")


def approve_repair(
    database: Database, actor: Actor, repair_id: int, seen_version: int, *, reason: str | None = None, note: str = ""
) -> None:
    """Release the version that was on the screen. If it is still held, that is an override and needs a `reason`."""
    actor.require("reviewer")
    with database.transaction() as session:
        approve(session, actor, *visible_repair(session, actor, repair_id), seen_version, reason=reason, note=note)


def approve(
    session: Session,
    actor: Actor,
    repair: RepairRow,
    trace: TraceRow,
    seen_version: int,
    *,
    reason: str | None = None,
    note: str = "",
    review_id: int | None = None,
) -> None:
    """`review_id` is the rejection of the original that was made in the same step, and is undone with it."""
    version = require_latest(session, repair, seen_version)
    run = latest_run(session, seen_version)
    if repair.status != "ready" or run is None:
        raise StateError("This text has to be verified before it can be approved.")
    if trace.state not in REPAIRABLE:
        raise StaleError(f"{trace.name} was {trace.state} in the meantime. Reopen it to release this text instead.")
    entry = session.get(QueueEntryRow, trace.id)
    require_may_decide(session, actor, trace.id, entry)
    report = load_report(session, run.id, with_sources=False)
    if as_labelled(report, labels_to_follow(session, actor, trace), edits_of(version)).decision != "allow":
        require_reason(reason, note)
        repair.override_reason = reason
    elif run.decision != "allow":
        # All that the verifier still holds was found fine.
        repair.override_reason = "supported"
    _close(repair, actor, "approved", note)
    repair.before = {
        "version_after": trace.version + 1,
        "state": trace.state,
        "trace": {name: getattr(trace, name) for name in _TRACE_STANDING},
        "entry": {name: getattr(entry, name) for name in _ENTRY_STANDING if entry},
        "review_id": review_id,
    }
    for name in repair.before["entry"]:
        setattr(entry, name, None)
    details = {"repair_id": repair.id, "run_id": run.id, "outcome": repair.outcome, "reason": repair.override_reason}
    kind = "repair_overridden" if repair.override_reason else "repair_approved"
    change_state(session, trace, "released", actor, kind, released_version_id=seen_version, details=details)


def reject_repair(database: Database, actor: Actor, repair_id: int, seen_version: int | None, note: str = "") -> None:
    """The answer stays as it was, and can be repaired again. `seen_version` is None where there was no text yet."""
    actor.require("reviewer")
    with database.transaction() as session:
        repair, trace = visible_repair(session, actor, repair_id)
        require_open(repair)
        if seen_version is not None:
            require_latest(session, repair, seen_version)
        _close(repair, actor, "rejected", note)
        record_event(session, actor, "repair_rejected", trace.id, details={"repair_id": repair.id})


def withdraw_repair(session: Session, actor: Actor, repair_id: int) -> None:
    """Close a repair that the actor asked for, unless somebody has worked on it since."""
    repair, trace = get_repair(session, repair_id)
    untouched = not repair.drafts and all(version.action == "repair" for version in versions_of(session, repair))
    if repair.status in OPEN_STATUSES and repair.created_by == actor.name and untouched:
        _close(repair, actor, "rejected", "The request for it was undone.")
        record_event(session, actor, "repair_rejected", trace.id, details={"repair_id": repair.id})


def undo_repair_decision(database: Database, actor: Actor, repair_id: int, undo_window_seconds: float) -> None:
    actor.require("reviewer")
    with database.transaction() as session:
        undo_decision(session, actor, repair_id, undo_window_seconds)


def undo_decision(session: Session, actor: Actor, repair_id: int, undo_window_seconds: float) -> None:
    """Open the repair again. An approval can be undone only until it is announced."""
    repair, trace = visible_repair(session, actor, repair_id)
    if repair.decided_at is None or repair.decided_by != actor.name:
        raise NotAllowedError("Only whoever decided on a repair can undo that.")
    if find_open_repair(session, trace.id):
        raise StaleError(f"{trace.name} has a newer repair, so this one stays closed.")
    if repair.status == "approved" and past_undo_window(repair.decided_at, undo_window_seconds):
        raise AlreadyAnnouncedError(trace.name)
    if repair.status == "approved":
        _take_back(session, actor, repair, trace, undo_window_seconds)
    else:
        record_event(session, actor, "undone", trace.id, details={"repair_id": repair.id})
    repair.status = "ready"
    repair.decided_by = repair.decided_at = repair.override_reason = repair.note = repair.before = None
    versions = versions_of(session, repair)
    if not versions or latest_run(session, versions[-1].answer_version_id) is None:
        queue_again(session, actor, repair)


def _take_back(session: Session, actor: Actor, repair: RepairRow, trace: TraceRow, undo_window_seconds: float) -> None:
    before = repair.before
    if before is None or before["version_after"] != trace.version:
        raise StaleError(f"{trace.name} has changed since that approval, so it cannot be undone. Reopen it instead.")
    for name, value in before["entry"].items():
        setattr(session.get_one(QueueEntryRow, trace.id), name, value)
    change_state(session, trace, before["state"], actor, "undone", details={"repair_id": repair.id}, **before["trace"])
    if review_id := before.get("review_id"):
        review = session.get_one(ReviewRow, review_id)
        # The answer stands again as that review left it.
        review.version_after = trace.version
        undo_review(session, actor, review, undo_window_seconds)


def _close(repair: RepairRow, actor: Actor, status: RepairStatus, note: str) -> None:
    repair.status, repair.decided_by, repair.decided_at, repair.note = status, actor.name, now(), note.strip() or None
