"""One row a claim, with the label that speaks of it. A label that fits no claim gets a row of its own."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy.orm import Session

from sourcedesk.core.calibration.matching import overlap
from sourcedesk.core.report import ClaimReport, Report
from sourcedesk.core.trace import MUST_HOLD
from sourcedesk.db.export.standing import Mark, Standing, response_rates, standing_of
from sourcedesk.db.repairs.released import released_repair
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.traces.reports import load_report


class ClaimRecord(NamedTuple):
    trace_id: str
    start: int
    end: int
    answer_text: str
    claim: str | None = None
    evidence: str | None = None
    stated_source_ids: str | None = None
    routed_source_id: str | None = None
    corrected_source_ids: str | None = None
    route_score: float | None = None
    entailment: float | None = None
    neutral: float | None = None
    contradiction: float | None = None
    risk: float | None = None
    verdict: str | None = None
    held: bool | None = None
    verdict_reason: str | None = None
    label: str | None = None
    label_origin: str | None = None
    label_start: int | None = None
    label_end: int | None = None
    reviewer: str | None = None
    round: str | None = None
    labelled_at: datetime | None = None
    decision: str | None = None
    answer_label: str | None = None
    decided_by: str | None = None
    reason: str | None = None
    note: str | None = None
    decided_at: datetime | None = None
    state: str | None = None
    sampling: str | None = None
    sampling_probability: float | None = None
    verifier_version: str | None = None
    calibration: str | None = None
    policy: str | None = None
    upload: int | None = None
    received_at: datetime | None = None
    repair_approved_by: str | None = None
    repair_reason: str | None = None
    repair_note: str | None = None


def claim_records(session: Session, traces: Iterable[TraceRow]) -> Iterator[ClaimRecord]:
    rates = response_rates(session)
    for row in traces:
        standing = standing_of(session, row, rates)
        # A label is set beside the verdict that its reviewer saw, even if the trace was verified again since.
        run_id = (standing.decided and standing.decided.run_id) or row.run_id
        report = load_report(session, run_id) if run_id else None
        claims = report.claims if report else ()
        texts = {source.id: source.text for source in report.sources} if report else {}
        marks = [*standing.labels, *standing.badly_split, *standing.inferred]
        pairs = [(claim, _label_for(claim, position, marks)) for position, claim in enumerate(claims)]
        used = {id(mark) for _, mark in pairs}
        rows = [(c.start, c.end, _of_claim(c, texts) | (_of_label(mark) if mark else {})) for c, mark in pairs]
        rows += [(mark.start, mark.end, _of_label(mark)) for mark in marks if id(mark) not in used]
        answer, shared = standing.trace.answer, _of_answer(row, standing, report) | _of_repair(session, row)
        # An answer that could not be split into claims may still have been decided on.
        for start, end, fields in sorted(rows, key=lambda row: row[:2]) or [(0, len(answer), {})]:
            yield ClaimRecord(row.name, start, end, answer[start:end], **fields, **shared)


def _label_for(claim: ClaimReport, position: int, marks: Sequence[Mark]) -> Mark | None:
    def fit(mark: Mark) -> tuple[bool, bool, int]:
        same_span = (mark.start, mark.end) == (claim.start, claim.end)
        return same_span, mark.content.get("label") in MUST_HOLD, overlap(claim, mark)

    touching = [mark for mark in marks if overlap(claim, mark) > 0]
    # Claims can share a span, so a label given on one claim says which. A later run may number them otherwise.
    own = [mark for mark in touching if mark.content.get("claim") == position and fit(mark)[0]]
    return max(own or [mark for mark in touching if "claim" not in mark.content], key=fit, default=None)


def _of_claim(claim: ClaimReport, texts: Mapping[str, str]) -> dict[str, Any]:
    best = next((candidate for candidate in claim.candidates if candidate.source_id == claim.source_id), None)
    routed = best or next(iter(claim.candidates), None)
    return {
        "claim": claim.text,
        "evidence": "\n".join(texts.get(span.source_id, "")[span.start : span.end] for span in claim.evidence),
        "stated_source_ids": "; ".join(claim.stated_source_ids),
        "routed_source_id": claim.source_id or (routed.source_id if routed else None),
        **(routed.model_dump(exclude={"source_id"}) if routed else {}),
        "risk": claim.risk,
        "verdict": claim.verdict,
        "held": claim.held,
        "verdict_reason": claim.reason,
    }


def _of_label(mark: Mark) -> dict[str, Any]:
    content, sources = mark.content, mark.content.get("source_ids")
    return {
        "corrected_source_ids": "; ".join(map(str, sources)) if isinstance(sources, list) else None,
        "label": _text(content.get("label")),
        "label_origin": _text(content.get("origin", "imported")),
        "label_start": mark.start,
        "label_end": mark.end,
        "reviewer": _text(content.get("reviewer")),
        "round": _text(content.get("round")),
        "labelled_at": _time(content.get("labelled_at")),
    }


def _of_answer(row: TraceRow, standing: Standing, report: Report | None) -> dict[str, Any]:
    deciding = [review for review in standing.reviews if review.get("round") != "second"]
    review = deciding[-1] if deciding else {}
    return {
        "decision": report and report.decision,
        "answer_label": standing.answer_label,
        "decided_by": _text(review.get("reviewer")),
        "reason": _text(review.get("reason")),
        "note": _text(review.get("note")),
        "decided_at": _time(review.get("decided_at")),
        "state": row.state,
        "sampling": standing.sampling.kind,
        "sampling_probability": standing.sampling.probability,
        "verifier_version": report and report.verifier.version,
        "calibration": report and report.verifier.calibration,
        "policy": report and report.verifier.policy,
        "upload": row.upload_id,
        "received_at": row.created_at,
    }


def _of_repair(session: Session, row: TraceRow) -> dict[str, Any]:
    repair = released_repair(session, row)
    if repair is None:
        return {}
    return {
        "repair_approved_by": repair.decided_by,
        "repair_reason": repair.override_reason,
        "repair_note": repair.note,
    }


# An imported label's own fields can hold anything, and a Parquet column has one type.
def _text(value: object) -> str | None:
    return None if value is None else str(value)


def _time(value: object) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(str(value))
    return None
