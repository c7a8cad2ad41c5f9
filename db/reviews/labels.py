"""Labels on claims. Each belongs to whoever gave it, and nobody else changes it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from sourcedesk.core.errors import InputError
from sourcedesk.core.report import Verdict
from sourcedesk.core.trace import MUST_HOLD
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.events.log import record_event
from sourcedesk.db.reviews.rulings import is_adjudicated
from sourcedesk.db.tables.reviews import ClaimLabelRow, DeskLabel, ReviewRow, Round, Task
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.tables.verification import ClaimRow, RunRow, VerdictRow
from sourcedesk.db.traces.lookup import original_version
from sourcedesk.db.traces.reports import load_sources


@dataclass(frozen=True)
class GivenLabel:
    start: int
    end: int
    label: DeskLabel | Literal["fine"]
    """`fine` is `supported`, or `not_a_claim` where the verifier said so: a blind reviewer need not tell them apart."""
    source_ids: tuple[str, ...] | None = None
    claim: int | None = None
    """The claim's position in the report, since several can share a span. Without it the span finds the claim."""
    inferred: bool = False
    """It comes from "the rest are fine", and not from a look at this claim."""

    @property
    def place(self) -> tuple[int, int, int | None]:
        return self.start, self.end, self.claim


@dataclass(frozen=True)
class Claim:
    id: int
    position: int
    start: int
    end: int
    verdict: Verdict
    held: bool


def claims_of(session: Session, trace: TraceRow) -> list[Claim]:
    columns = select(ClaimRow.id, ClaimRow.position, ClaimRow.start, ClaimRow.end, VerdictRow.verdict, VerdictRow.held)
    rows = columns.join(VerdictRow).where(ClaimRow.run_id == trace.run_id).order_by(ClaimRow.position)
    return [Claim(*row) for row in session.execute(rows)]


def standing_labels(session: Session, trace_id: int, round: Round, reviewer: str | None = None) -> list[ClaimLabelRow]:
    """One reviewer's or everybody's, oldest first."""
    rows = select(ClaimLabelRow).filter_by(trace_id=trace_id, round=round, undone=False)
    if reviewer is not None:
        rows = rows.filter_by(reviewer=reviewer)
    return list(session.scalars(rows.order_by(ClaimLabelRow.id)))


def labelling_round(session: Session, trace_id: int, task: Task | None) -> Round:
    """Once an answer is adjudicated, later labels join the ruling's: in the first round they would be outranked."""
    if task in ("second", "adjudication"):
        return task
    return "adjudication" if is_adjudicated(session, trace_id) else "first"


def by_reviewer(rows: Iterable[ClaimLabelRow], claims: Sequence[Claim]) -> Iterator[tuple[str, GivenLabel]]:
    groups: dict[tuple[str, Round], list[ClaimLabelRow]] = {}
    for row in rows:
        groups.setdefault((row.reviewer, row.round), []).append(row)
    return ((name, label) for (name, _), group in groups.items() for label in as_given(group, claims))


def as_given(rows: Sequence[ClaimLabelRow], claims: Sequence[Claim]) -> list[GivenLabel]:
    """Each row on the claim that it now belongs to. After a new run that is one with the same span, if any."""
    free = {claim.id: claim for claim in claims}
    matched = {row.id: free.pop(row.claim_id) for row in rows if row.claim_id in free}
    given = []
    for row in rows:
        same_span = (free.pop(claim.id) for claim in list(free.values()) if _span(claim) == _span(row))
        claim = matched.get(row.id) or next(same_span, None)
        sources = tuple(row.source_ids) if row.source_ids else None
        position = claim.position if claim else None
        given.append(GivenLabel(row.start, row.end, row.label, sources, position, row.origin == "inferred"))
    return given


def set_labels(session: Session, actor: Actor, trace: TraceRow, round: Round, labels: Sequence[GivenLabel]) -> None:
    """Make these the actor's labels in the round. One that is changed or gone is marked undone, and stays on record."""
    claims = claims_of(session, trace)
    wanted = dict.fromkeys(resolved(labels, claims))
    rows = standing_labels(session, trace.id, round, actor.name)
    present = as_given(rows, claims)
    removed = [row for row, label in zip(rows, present, strict=True) if label not in wanted]
    added = [label for label in wanted if label not in present]
    if not (removed or added):
        return
    _check(session, trace, added)
    for row in removed:
        row.undone = True
    for label in added:
        claim_id = None if label.claim is None else claims[label.claim].id
        sources = list(label.source_ids) if label.source_ids else None
        place = {"trace_id": trace.id, "claim_id": claim_id, "start": label.start, "end": label.end}
        origin = {"origin": "inferred" if label.inferred else "person", "round": round, "reviewer": actor.name}
        session.add(ClaimLabelRow(**place, **origin, label=label.label, source_ids=sources))
    details = {"added": [[label.start, label.end, label.label] for label in added], "removed": len(removed)}
    record_event(session, actor, "labelled", trace.id, before=trace.state, after=trace.state, details=details)


def resolved(labels: Iterable[GivenLabel], claims: Sequence[Claim]) -> Iterator[GivenLabel]:
    """Each label on the claim or claims that it names, and `fine` as what it stands for."""
    for label in labels:
        matches = [claim for claim in claims if _span(claim) == _span(label) and label.claim in (None, claim.position)]
        if label.claim is not None and not matches:
            raise InputError("A label names a claim that this answer does not have.")
        targets: Sequence[Claim | None] = matches or [None]
        for claim in targets:
            fine: DeskLabel = "not_a_claim" if claim and claim.verdict == "not_a_claim" else "supported"
            name = fine if label.label == "fine" else label.label
            position = claim.position if claim else None
            yield replace(label, label=name, source_ids=label.source_ids or None, claim=position)


def _check(session: Session, trace: TraceRow, labels: Sequence[GivenLabel]) -> None:
    length = len(original_version(session, trace.id).text)
    if not all(0 <= label.start <= label.end <= length for label in labels):
        raise InputError("A label lies outside the answer.")
    if any(label.source_ids and label.label not in ("supported", "wrong_source") for label in labels):
        raise InputError("Only a claim that is supported, or has the wrong source, has a source that supports it.")
    if named := {name for label in labels for name in label.source_ids or ()}:
        sources = load_sources(session, session.get_one(RunRow, trace.run_id)) if trace.run_id else ()
        if not named <= {source.id for source in sources}:
            raise InputError("A label names a source that this trace does not have.")


def infer_labels(session: Session, review: ReviewRow, claims: Sequence[Claim], given: Sequence[ClaimLabelRow]) -> None:
    """Add what the decision itself implies about held claims that the reviewer did not label.

    An accepted block says that something is wrong, which points to a claim only where a single one could be meant.
    """
    open_claims = [
        claim
        for claim in claims
        if claim.held and not any(row.start < claim.end and claim.start < row.end for row in given)
    ]
    inferred: list[tuple[Claim, str]] = []
    if review.decision == "allow" and review.reason == "supported":
        inferred = [(claim, "supported") for claim in open_claims]
    elif review.decision == "block" and len(open_claims) == 1 and not review.bulk:
        explained = any(row.label in MUST_HOLD or row.label == "badly_split" for row in given)
        inferred = [(claim, claim.verdict) for claim in open_claims if claim.verdict in MUST_HOLD and not explained]
    for claim, label in inferred:
        place = {"trace_id": review.trace_id, "claim_id": claim.id, "start": claim.start, "end": claim.end}
        origin = {"origin": "inferred", "review_id": review.id, "round": review.round, "reviewer": review.reviewer}
        session.add(ClaimLabelRow(**place, **origin, label=label))


def _span(item: Claim | GivenLabel | ClaimLabelRow) -> tuple[int, int]:
    return item.start, item.end
