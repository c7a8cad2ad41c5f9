"""An open answer as the review page's script gets it. What a blind review hides is never sent."""

from collections.abc import Iterator
from typing import Any

from sourcedesk.core.report import ClaimReport, Report
from sourcedesk.dashboard.components.wording import describe_review
from sourcedesk.dashboard.context import Context
from sourcedesk.db.reviews.opening import OpenAnswer
from sourcedesk.db.reviews.reversal import past_undo_window

INLINE_CHARACTERS = 200_000
"""How much source text goes with the answer. The rest is fetched when it is shown."""

_NEUTRAL_FIELDS = {"start", "end", "text", "source_id", "stated_source_ids", "evidence", "credits"}
_VERDICT_FIELDS = {"verdict", "held", "risk", "reason", "mismatches", "working"}


def answer_view(context: Context, answer: OpenAnswer) -> dict[str, Any]:
    trace, report, blind = answer.trace, answer.report, answer.seen.blind
    repaired = answer.released is not None and answer.released.kind != "original" and not blind
    decided = trace.state in ("released", "rejected") and not answer.waits
    acts = context.actor.has("reviewer") and answer.holder is None
    return {
        "seen": answer.seen,
        "name": trace.name,
        "state": "blind" if blind else trace.state,
        "received": trace.created_at,
        "question": answer.question,
        "text": answer.text,
        "released_text": answer.released.text if answer.released and repaired else None,
        "error": None if blind else (report.error if report else trace.failure),
        "blind": blind,
        "is_block": trace.state == "held" and not answer.seen.task,
        "changes_state": answer.changes_state,
        "locked": answer.holder is not None,
        "claims": [_claim(claim, blind) for claim in report.claims] if report else [],
        "sources": list(_sources(report)) if report else [],
        "warnings": answer.warnings,
        "work": answer.work,
        "notices": [{"kind": kind, "text": text} for kind, text in _notices(context, answer)],
        "opinions": _opinions(answer),
        "outcome": _outcome(context, answer) if decided else None,
        "can": {
            "label": answer.may_decide,
            "decide": answer.may_decide,
            "escalate": answer.may_decide and not (answer.entry and answer.entry.escalated_by),
            "repair": acts and not blind and trace.state in ("held", "rejected"),
            "reopen": answer.may_reopen,
            "retry": acts and trace.state == "failed",
            "advance": context.actor.has("reviewer"),
        },
    }


def _claim(claim: ClaimReport, blind: bool) -> dict[str, Any]:
    shown = claim.model_dump(include=_NEUTRAL_FIELDS if blind else _NEUTRAL_FIELDS | _VERDICT_FIELDS)
    nearest = sorted(claim.candidates, key=lambda candidate: -candidate.route_score)
    return shown | {"nearest": [candidate.source_id for candidate in nearest]}


def _sources(report: Report) -> Iterator[dict[str, Any]]:
    routed = {name for claim in report.claims for name in (claim.source_id, *claim.stated_source_ids)}
    inline, size = set(), 0
    for source in sorted(report.sources, key=lambda source: (source.id not in routed, len(source.text))):
        if size + len(source.text) <= INLINE_CHARACTERS:
            inline.add(source.id)
            size += len(source.text)
    for source in report.sources:
        yield source.model_dump() | ({} if source.id in inline else {"text": None})


def _notices(context: Context, answer: OpenAnswer) -> Iterator[tuple[str, str]]:
    entry = answer.entry
    if answer.holder:
        yield "warning", f"{answer.holder} has this answer open, so you can only read it."
    if not answer.seen.blind:
        yield from _later_holds(answer)
    if entry and entry.escalated_by and answer.waits:
        yield "warning", f"Escalated by {entry.escalated_by}. {entry.escalation_note}".strip()
    if entry and entry.assignee not in (None, context.actor.name) and answer.waits:
        yield "info", f"Assigned to {entry.assignee}."


def _later_holds(answer: OpenAnswer) -> Iterator[tuple[str, str]]:
    if answer.holds_on_repair:
        lead = "A later verification would hold the repaired text. Your decision is on that text, not on the original."
        yield "warning", "\n".join([lead, *answer.holds_on_repair])
    elif answer.trace.needs_review and answer.trace.state == "released":
        yield "warning", "This answer was released, but a later verification would hold it. Rejecting it retracts it."


def _opinions(answer: OpenAnswer) -> list[dict[str, Any]]:
    if answer.seen.task != "adjudication":
        return []
    return [
        {
            "reviewer": review.reviewer,
            "summary": f"{describe_review(review)}.",
            "note": review.note,
            "labels": [opinion.label for opinion in answer.opinions if opinion.reviewer == review.reviewer],
        }
        for review in answer.reviews
    ]


def _outcome(context: Context, answer: OpenAnswer) -> dict[str, str]:
    trace = answer.trace
    when = f"{trace.state_changed_at:%d %b %Y at %H:%M} UTC"
    said = [
        f"{review.reviewer} {describe_review(review)}{f': “{review.note}”' if review.note else ''}."
        for review in answer.reviews
    ]
    if trace.state == "rejected":
        summary = f"Rejected on {when}, and not released since."
        consequence = "It goes back to the queue as held."
    else:
        is_named_below = any(review.reviewer == trace.decided_by for review in answer.reviews)
        by = "" if is_named_below else f" by {trace.decided_by or 'the verifier'}"
        summary = f"Released on {when}{by}."
        consequence = (
            "The release has been announced, so it may have reached its reader. Reopening announces a retraction."
        )
        if trace.decided_by and not past_undo_window(trace.state_changed_at, context.settings.undo_window_seconds):
            consequence = "The release is announced when the undo window ends. After that, reopening retracts it."
    return {"summary": " ".join([summary, *said]), "consequence": consequence}
