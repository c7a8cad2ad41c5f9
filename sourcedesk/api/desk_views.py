"""What the pages show, in the API's shapes. What a blind review hides is never sent."""

import hashlib
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from sourcedesk.core.desk import (
    ClaimLabel,
    DeskAnswer,
    DeskClaim,
    DeskRepair,
    OthersLabel,
    QueueEntry,
    QueueListing,
)
from sourcedesk.core.errors import InputError
from sourcedesk.core.repair.warnings import warnings_of
from sourcedesk.db.repairs.reading import OpenedRepair
from sourcedesk.db.reviews.labels import GivenLabel
from sourcedesk.db.reviews.listing import QueuePage
from sourcedesk.db.reviews.opening import OpenAnswer


def queue_view(page: QueuePage) -> QueueListing:
    entries = [
        QueueEntry.model_validate(asdict(r) | {"trace_id": r.name, "received_at": r.received}) for r in page.rows
    ]
    return QueueListing(answers=entries, total=page.total, page=page.number, more=page.number * page.size < page.total)


def version_of(answer: OpenAnswer) -> str:
    """Stands for all that a page names as being on its screen."""
    return hashlib.sha256(ascii((answer.seen, answer.work.labels)).encode()).hexdigest()[:16]


def answer_view(answer: OpenAnswer) -> DeskAnswer:
    trace, report, is_blind = answer.trace, answer.report, answer.seen.blind
    repaired = answer.released if answer.released and answer.released.kind != "original" else None
    claims = [
        DeskClaim(
            position=position,
            start=claim.start,
            end=claim.end,
            text=answer.text[claim.start : claim.end],
            check=None if is_blind else claim,
        )
        for position, claim in enumerate(report.claims if report else ())
    ]
    return DeskAnswer(
        trace_id=trace.name,
        version=version_of(answer),
        state="blind" if is_blind else trace.state,
        decision=None if is_blind else trace.decision,
        error=None if is_blind else (report.error if report else trace.failure),
        question=answer.question,
        answer=answer.text,
        warnings=answer.warnings,
        claims=claims,
        sources=report.sources if report else (),
        labels=[ClaimLabel(**_fields(label)) for label in answer.work.labels],
        others_labels=[OthersLabel(**_fields(o.label), reviewer=o.reviewer, counts=o.counts) for o in answer.opinions],
        repaired_text=repaired.text if repaired and not is_blind else None,
        holds_on_repair=() if is_blind else answer.holds_on_repair,
        repair_id=answer.repair.id if answer.repair else None,
        holder=answer.holder,
        may_decide=answer.may_decide,
        may_reopen=answer.may_reopen,
    )


def repair_view(opened: OpenedRepair) -> DeskRepair:
    repair, version = opened.repair, opened.current
    warnings = warnings_of(opened.question, opened.original, version.edits) if version else ()
    return DeskRepair(
        id=repair.id,
        trace_id=opened.trace.name,
        status=repair.status,
        outcome=repair.outcome if version else None,
        version=version.id if version else None,
        text=version.text if version else None,
        edits=version.edits if version else (),
        report=opened.current_report,
        warnings=[*([repair.trouble] if repair.trouble else ()), *(warning.message for warning in warnings)],
        error=repair.failure,
        decided_by=repair.decided_by,
        reason=repair.override_reason,
    )


def given_labels(answer: OpenAnswer, labels: Iterable[ClaimLabel]) -> list[GivenLabel]:
    spans = {at: (claim.start, claim.end) for at, claim in enumerate(answer.report.claims if answer.report else ())}
    given = []
    for label in labels:
        if label.start is not None and label.end is not None:
            span = label.start, label.end
        elif label.claim in spans:
            span = spans[label.claim]
        else:
            raise InputError(f"This answer has no claim at position {label.claim}.")
        given.append(GivenLabel(*span, label.label, label.source_ids, label.claim))
    return given


def _fields(label: GivenLabel) -> dict[str, Any]:
    return {name: getattr(label, name) for name in ClaimLabel.model_fields}
