"""What stands of everything that was said about one answer, here and in any install that it was exported from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

from sqlalchemy import bindparam, exists, func, select
from sqlalchemy.orm import Session

from sourcedesk.core.calibration.labelled import EXPORT_KEY, ExportNotes, Sampling
from sourcedesk.core.calibration.matching import overlap
from sourcedesk.core.errors import InputError
from sourcedesk.core.trace import Trace
from sourcedesk.db.reviews.facts import IS_SAMPLE_REVIEW
from sourcedesk.db.tables.reviews import ClaimLabelRow, QueueEntryRow, ReviewRow, Round
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.tables.verification import ClaimRow
from sourcedesk.db.traces.lookup import load_trace

_LABELS = (
    select(ClaimLabelRow, ClaimRow.position)
    .outerjoin(ClaimRow)
    .where(ClaimLabelRow.trace_id == bindparam("trace"))
    .order_by(ClaimLabelRow.start, ClaimLabelRow.id)
)
_REVIEWS = select(ReviewRow, IS_SAMPLE_REVIEW).where(ReviewRow.trace_id == bindparam("trace")).order_by(ReviewRow.id)
_STRONGEST_FIRST: tuple[Round, ...] = ("adjudication", "first", "second")
_STATUSES: tuple[dict[str, str], ...] = ({}, {"status": "undone"}, {"status": "reopened"})


class Mark(NamedTuple):
    """A label as it is exported. It may be `badly_split`, which a trace's `labels` cannot hold."""

    start: int
    end: int
    content: dict[str, Any]


@dataclass(frozen=True)
class Standing:
    trace: Trace
    labels: list[Mark]
    inferred: list[Mark]
    badly_split: list[Mark]
    superseded: list[Mark]
    reviews: list[dict[str, Any]]
    withdrawn_reviews: list[dict[str, Any]]
    """Those that were undone or reopened, each with its `status`."""
    decided: ReviewRow | None
    """The review that gives the answer its label."""
    sampling: Sampling
    earlier: dict[str, Any]
    """The notes of the export that this trace was loaded from."""

    @property
    def answer_label(self) -> str | None:
        return self.decided.decision if self.decided else self.trace.answer_label


def response_rates(session: Session) -> dict[str, float]:
    """For each kind of sample, the share of the drawn answers that have had their blind review."""
    done = exists().where(ReviewRow.trace_id == QueueEntryRow.trace_id, IS_SAMPLE_REVIEW)
    rows = select(QueueEntryRow.sampling, func.count().filter(done), func.count())
    counts = session.execute(rows.where(QueueEntryRow.sampling != "queue").group_by(QueueEntryRow.sampling))
    return {kind: round(reviewed / drawn, 6) for kind, reviewed, drawn in counts if reviewed}


def standing_of(session: Session, row: TraceRow, rates: Mapping[str, float]) -> Standing:
    found = session.execute(_REVIEWS, {"trace": row.id}).all()
    labels = [(label, _mark(label, claim)) for label, claim in session.execute(_LABELS, {"trace": row.id})]
    withdrawn = [_review(review) | {"status": review.status} for review, _ in found if review.status != "standing"]
    as_ever_exported = (_review(review) | status for review, _ in found for status in _STATUSES)
    own = [*as_ever_exported, *(mark.content for _, mark in labels)]
    trace = _without_copies(load_trace(session, row.id, with_labels=True), own)
    reviews = [review for review, _ in found if review.status == "standing"]
    by_round = {review.round: review for review in reviews}
    decided = by_round.get("adjudication") or by_round.get("first")
    overruled = {
        review.id
        for review in reviews
        if "adjudication" in by_round and review.decision != by_round["adjudication"].decision
    }
    notes, earlier = _earlier_notes(trace)

    given: dict[str, list[Mark]] = {"adjudication": [], "first": [], "second": [], "inferred": [], "overruled": []}
    for label, mark in labels:
        layer = "overruled" if label.review_id in overruled else label.round if label.origin == "person" else "inferred"
        if not label.undone:
            given[layer].append(mark)
    imported = [
        Mark(label.start, label.end, label.model_dump(mode="json", exclude_defaults=True)) for label in trace.labels
    ]
    rounds = (_by_author(given[name], by_round.get(name)) for name in _STRONGEST_FIRST)
    standing, superseded = _by_precedence([*chain(*rounds), imported + _marks(earlier, "badly_split")])
    inferred, _ = _by_precedence(
        [standing, *_by_author(given["inferred"], decided), _marks(earlier, "inferred_labels")]
    )

    if sample := next((review for review, is_sample in found if is_sample), None):
        rate = rates.get(sample.sampling, 1)
        sampling = Sampling(kind=sample.sampling, probability=sample.sampling_probability, response_rate=rate)
    else:
        sampling = notes.sampling if imported or _entries(earlier, "reviews") else Sampling(kind="queue")
    return Standing(
        trace=trace,
        labels=[mark for mark in standing if mark.content.get("label") != "badly_split"],
        inferred=inferred[len(standing) :],
        badly_split=[mark for mark in standing if mark.content.get("label") == "badly_split"],
        superseded=[*_marks(earlier, "superseded_labels"), *superseded, *given["overruled"]],
        reviews=[*_entries(earlier, "reviews"), *map(_review, reviews)],
        withdrawn_reviews=[*_entries(earlier, "withdrawn_reviews"), *withdrawn],
        decided=decided,
        sampling=sampling,
        earlier=earlier,
    )


def _without_copies(trace: Trace, own: Sequence[dict[str, Any]]) -> Trace:
    """An export that is loaded back into its own install must not double its reviews, nor revive an undone label."""
    labels = tuple(label for label in trace.labels if label.model_dump(mode="json", exclude_defaults=True) not in own)
    notes = (trace.model_extra or {}).get(EXPORT_KEY)
    if not isinstance(notes, dict):
        return trace.model_copy(update={"labels": labels})
    lists = ("reviews", "withdrawn_reviews", "inferred_labels", "badly_split", "superseded_labels")
    foreign = {name: [entry for entry in _entries(notes, name) if entry not in own] for name in lists}
    decided_here = bool(_entries(notes, "reviews")) and not foreign["reviews"]
    answer_label = notes.get("superseded_answer_label") if decided_here else trace.answer_label
    return trace.model_copy(update={"labels": labels, "answer_label": answer_label, EXPORT_KEY: notes | foreign})


def _by_author(marks: Sequence[Mark], review: ReviewRow | None) -> list[list[Mark]]:
    """One layer for each reviewer: whoever decided, then the others from the latest."""
    latest_first = sorted(marks, key=lambda mark: mark.content["labelled_at"], reverse=True)
    names = dict.fromkeys([*([review.reviewer] if review else []), *(m.content["reviewer"] for m in latest_first)])
    return [[mark for mark in marks if mark.content["reviewer"] == name] for name in names]


def _by_precedence(layers: Sequence[Sequence[Mark]]) -> tuple[list[Mark], list[Mark]]:
    """The labels that no label of an earlier layer overlaps, and the others."""
    kept: list[Mark] = []
    beaten: list[Mark] = []
    for layer in layers:
        stronger = list(kept)
        for mark in layer:
            (beaten if any(overlap(mark, other) > 0 for other in stronger) else kept).append(mark)
    return kept, beaten


def _mark(label: ClaimLabelRow, claim: int | None) -> Mark:
    content = {
        "start": label.start,
        "end": label.end,
        "label": label.label,
        "source_ids": label.source_ids,
        "origin": label.origin,
        "reviewer": label.reviewer,
        "round": label.round,
        "labelled_at": label.created_at.isoformat(),
        "claim": claim,
    }
    return Mark(label.start, label.end, {name: value for name, value in content.items() if value is not None})


def _review(review: ReviewRow) -> dict[str, Any]:
    fields = ("reviewer", "round", "decision", "machine_decision", "reason", "note", "blind", "bulk", "seconds")
    return {name: getattr(review, name) for name in fields} | {"decided_at": review.created_at.isoformat()}


def _earlier_notes(trace: Trace) -> tuple[ExportNotes, dict[str, Any]]:
    earlier = (trace.model_extra or {}).get(EXPORT_KEY)
    try:
        notes = ExportNotes.of(trace)
    except InputError:
        # Notes that cannot be read vouch for no sample, and must not stop the export of everything else.
        notes = ExportNotes(sampling=Sampling(kind="queue"))
    return notes, earlier if isinstance(earlier, dict) else {}


def _entries(notes: Mapping[str, Any], name: str) -> list[dict[str, Any]]:
    entries = notes.get(name)
    return [entry for entry in entries if isinstance(entry, dict)] if isinstance(entries, list) else []


def _marks(notes: Mapping[str, Any], name: str) -> list[Mark]:
    spans = ((entry.get("start"), entry.get("end"), entry) for entry in _entries(notes, name))
    return [Mark(start, end, entry) for start, end, entry in spans if isinstance(start, int) and isinstance(end, int)]
