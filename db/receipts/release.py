"""Who decided on a release, and why."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from sourcedesk.core.receipts.receipt import Basis, Release
from sourcedesk.db.repairs.released import released_repair, released_text
from sourcedesk.db.tables.reviews import OVERRIDE_REASONS, ReviewRow
from sourcedesk.db.tables.traces import TraceRow

_WHY: dict[Basis, str] = {
    "verifier": "The verifier held no claim",
    "override": "Released by a reviewer",
    "confirmation": "It had been released, and a reviewer confirmed that",
    "repair": "A reviewer approved the repair",
}


def release_of(session: Session, trace: TraceRow) -> Release | None:
    released = released_text(session, trace)
    if released is None:
        return None
    basis: Basis = "override" if trace.decided_by else "verifier"
    reason = note = None
    if repair := released_repair(session, trace):
        basis, reason, note = "repair", repair.override_reason, repair.note
    elif review := _deciding_review(session, trace):
        basis = "confirmation" if review.before.get("state") == "released" else "override"
        reason, note = review.reason, review.note
    why = _WHY[basis] + (", although the verifier held it" if repair and reason else "")
    return Release(
        basis=basis,
        version=released.kind,
        released_at=released.released_at,
        decided_by=released.approved_by,
        reason=reason,
        why=f"{why}: {OVERRIDE_REASONS[reason].lower()}." if reason else f"{why}.",
        note=note or None,
    )


def _deciding_review(session: Session, trace: TraceRow) -> ReviewRow | None:
    if trace.decided_by is None:
        return None
    theirs = select(ReviewRow).filter_by(trace_id=trace.id, reviewer=trace.decided_by, decision="allow")
    deciding = theirs.where(ReviewRow.status == "standing", ReviewRow.round != "second")
    return session.scalar(deciding.order_by(ReviewRow.id.desc()).limit(1))
