"""Labelled traces: each trace as it came in, with the labels that stand and notes on how they came about."""

from collections.abc import Iterable, Iterator
from typing import Any

from sqlalchemy.orm import Session

from sourcedesk.core.calibration.labelled import EXPORT_KEY, Scores
from sourcedesk.db.export.standing import Standing, response_rates, standing_of
from sourcedesk.db.repairs.released import released_repair
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.traces.lookup import released_version
from sourcedesk.db.traces.reports import load_report

NOTES_VERSION = 1


def labelled_traces(session: Session, traces: Iterable[TraceRow]) -> Iterator[dict[str, Any]]:
    rates = response_rates(session)
    for row in traces:
        standing = standing_of(session, row, rates)
        content = standing.trace.to_dict()
        for name in ("labels", "answer_label", EXPORT_KEY):
            content.pop(name, None)
        content["labels"] = [mark.content for mark in standing.labels]
        if standing.answer_label:
            content["answer_label"] = standing.answer_label
        yield {"id": row.name, **content, EXPORT_KEY: _notes(session, row, standing)}


def _notes(session: Session, row: TraceRow, standing: Standing) -> dict[str, Any]:
    notes = {
        "version": NOTES_VERSION,
        "state": row.state,
        "received_at": row.created_at.isoformat(),
        "sampling": standing.sampling.model_dump(exclude_none=True),
        "reviews": standing.reviews,
        "withdrawn_reviews": standing.withdrawn_reviews,
        "inferred_labels": [mark.content for mark in standing.inferred],
        "badly_split": [mark.content for mark in standing.badly_split],
        "superseded_labels": [mark.content for mark in standing.superseded],
    }
    if standing.trace.answer_label not in (None, standing.answer_label):
        notes["superseded_answer_label"] = standing.trace.answer_label
    if (released := released_version(session, row)) and released.kind != "original":
        notes["repaired_answer"] = released.text
    if repair := released_repair(session, row):
        approval = {"reviewer": repair.decided_by, "reason": repair.override_reason, "note": repair.note}
        notes["repair_approval"] = approval | {"decided_at": repair.decided_at and repair.decided_at.isoformat()}
    if row.run_id is not None:
        report = load_report(session, row.run_id, with_sources=False)
        scores = Scores(
            fingerprint=row.fingerprint, decision=report.decision, verifier=report.verifier, claims=report.claims
        )
        notes["scores"] = scores.model_dump(exclude_defaults=True)
    return standing.earlier | notes
