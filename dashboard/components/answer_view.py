"""An open answer as the review page's script gets it. What a blind review hides is never sent."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sourcedesk.core.report import ClaimReport, SourceReport
from sourcedesk.dashboard.components.closest_line import closest_lines
from sourcedesk.dashboard.components.markdown import outline
from sourcedesk.dashboard.components.source_view import quotes, records_view, source_names, with_names
from sourcedesk.dashboard.components.wording import describe_review
from sourcedesk.dashboard.context import Context
from sourcedesk.dashboard.links import receipt_url
from sourcedesk.db.repairs.rows import REPAIRABLE
from sourcedesk.db.reviews.opening import OpenAnswer
from sourcedesk.db.reviews.reversal import past_undo_window

INLINE_CHARACTERS = 40_000
"""How much source text goes with the answer. The rest is fetched when it is shown."""

_MOST_OPERANDS = 4
_SEARCHED_CHARACTERS = 300_000
_SHOWN_FIELDS = set(ClaimReport.model_fields) - {"candidates", "features", "if_held", "if_passed"}


def answer_view(context: Context, answer: OpenAnswer) -> dict[str, Any]:
    trace, report, blind = answer.trace, answer.report, answer.seen.blind
    repaired = answer.released is not None and answer.released.kind != "original" and not blind
    decided = trace.state in ("released", "rejected") and not answer.waits
    acts = context.actor.has("reviewer") and answer.holder is None
    sources = {source.id: source for source in report.sources} if report else {}
    names = source_names(list(sources.values()))
    found = report.claims if report else ()
    claims = _blind_claims(answer.text, found, sources) if blind else [_claim(claim, sources, names) for claim in found]
    return {
        "seen": answer.seen,
        "name": trace.name,
        "state": "blind" if blind else trace.state,
        "received": trace.created_at,
        "question": answer.question,
        "text": answer.text,
        "outline": outline(answer.text),
        "released_text": answer.released.text if answer.released and repaired else None,
        "receipt_url": receipt_url(trace.name) if trace.state == "released" and not blind else None,
        "error": None if blind else (report.error if report else trace.failure),
        "blind": blind,
        "is_block": trace.state == "held" and not answer.seen.task,
        "changes_state": answer.changes_state,
        "locked": answer.holder is not None,
        "claims": claims,
        "sources": _sources(sources, names, claims),
        "warnings": answer.warnings,
        "work": answer.work.model_dump(exclude={"removed"}),
        "notices": [{"kind": kind, "text": text} for kind, text in _notices(context, answer)],
        "reviews": _reviews(answer) if answer.seen.task == "adjudication" else [],
        "opinions": answer.opinions,
        "outcome": _outcome(context, answer) if decided else None,
        "repair_id": answer.repair and answer.repair.id,
        "can": {
            "decide": answer.may_decide,
            "escalate": answer.may_escalate,
            "repair": acts and not blind and trace.state in REPAIRABLE,
            "reopen": answer.may_reopen and decided,
            "retry": acts and trace.state == "failed",
            "advance": context.actor.has("reviewer"),
        },
    }


def _claim(claim: ClaimReport, sources: Mapping[str, SourceReport], names: Mapping[str, str]) -> dict[str, Any]:
    nearest = sorted(claim.candidates, key=lambda candidate: -candidate.route_score)
    differing = [mismatch.evidence for mismatch in claim.mismatches if mismatch.evidence]
    named = {claim.source_id, *claim.stated_source_ids, *(span.source_id for span in (*differing, *claim.evidence))}
    # A tool that was called several times means the call that this claim was read against.
    reason = with_names(claim.reason, [source for source in sources.values() if source.id in named], names)
    return claim.model_dump(include=_SHOWN_FIELDS) | {
        "reason": with_names(reason, list(sources.values()), names),
        "nearest": [candidate.source_id for candidate in nearest],
        "quotes": quotes(sources, differing[:1] or claim.operands[:_MOST_OPERANDS] or claim.evidence[:1]),
    }


def _blind_claims(
    text: str, claims: Sequence[ClaimReport], sources: Mapping[str, SourceReport]
) -> list[dict[str, Any]]:
    """Nothing here comes from the check of a claim: not its source, its evidence or its credit."""
    searched = _that_fit(sorted(sources.values(), key=lambda source: len(source.text)), _SEARCHED_CHARACTERS)
    lines = closest_lines([(text[claim.start : claim.end], claim.text) for claim in claims], searched)
    return [
        {"start": claim.start, "end": claim.end, "text": text[claim.start : claim.end]}
        | {name: [] for name in ("stated_source_ids", "credits", "mismatches", "working", "operands", "nearest")}
        | (
            {"evidence": [line.model_dump()], "quotes": quotes(sources, [line])}
            if line
            else {"evidence": [], "quotes": []}
        )
        for claim, line in zip(claims, lines, strict=True)
    ]


def _sources(
    sources: Mapping[str, SourceReport], names: Mapping[str, str], claims: Sequence[dict[str, Any]]
) -> list[dict[str, Any]]:
    first = [claim for claim in claims if claim.get("held", True)]
    needed = {name for c in first for name in (*c["stated_source_ids"], *(span["source_id"] for span in c["evidence"]))}
    by_need = sorted(sources.values(), key=lambda source: (source.id not in needed, len(source.text)))
    inline = {source.id for source in _that_fit(by_need, INLINE_CHARACTERS)}
    return [
        source.model_dump(exclude={"text"})
        | {"name": names[source.id], "content": source_content(source) if source.id in inline else None}
        for source in sources.values()
    ]


def source_content(source: SourceReport) -> dict[str, Any]:
    return {"text": source.text, **records_view(source)}


def _that_fit(sources: Sequence[SourceReport], characters: int) -> list[SourceReport]:
    fitting = []
    for source in sources:
        if len(source.text) <= characters:
            fitting.append(source)
            characters -= len(source.text)
    return fitting


def _notices(context: Context, answer: OpenAnswer) -> Iterator[tuple[str, str]]:
    entry = answer.entry
    if answer.holder:
        yield "warning", f"{answer.holder} has this answer open, so you can only read it."
    if not answer.seen.blind:
        yield from _later_holds(answer)
        if answer.is_ruled and not context.actor.has("admin"):
            yield "info", "An admin has ruled on this answer, and only an admin can change that."
    if answer.repair and answer.trace.state in REPAIRABLE:
        progress = {"ready": "waits for approval", "failed": "has failed"}.get(answer.repair.status, "is being made")
        yield "info", f"A repair of this answer {progress}."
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


def _reviews(answer: OpenAnswer) -> list[dict[str, Any]]:
    return [
        {"reviewer": review.reviewer, "summary": f"{describe_review(review)}.", "note": review.note}
        for review in answer.reviews
    ]


def _outcome(context: Context, answer: OpenAnswer) -> dict[str, str]:
    trace = answer.trace
    when = f"{trace.state_changed_at:%d %b %Y at %H:%M} UTC"
    is_repaired = answer.released is not None and answer.released.kind != "original"
    said = [
        f"{review.reviewer} {describe_review(review)}{f': “{review.note}”' if review.note else ''}."
        for review in answer.reviews
        if not is_repaired or review.note
    ]
    if trace.state == "rejected":
        summary = f"Rejected on {when}, and not released since."
        consequence = "It goes back to the queue as held."
    else:
        is_named_below = not is_repaired and any(review.reviewer == trace.decided_by for review in answer.reviews)
        by = "" if is_named_below else f" by {trace.decided_by or 'the verifier'}"
        summary = f"{'A repair was released in its place' if is_repaired else 'Released'} on {when}{by}."
        consequence = (
            "The release has been announced, so it may have reached its reader. Reopening announces a retraction."
        )
        if trace.decided_by and not past_undo_window(trace.state_changed_at, context.settings.undo_window_seconds):
            consequence = "The release is announced when the undo window ends. After that, reopening retracts it."
    return {"summary": " ".join([summary, *said]), "consequence": consequence}
