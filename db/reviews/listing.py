"""The queue as a list: one page of rows, the counts above it, and the values that its filters offer."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import SQLColumnExpression, func, select
from sqlalchemy.orm import Session

from sourcedesk.core.report import Verdict
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.reviews.blind import BLIND_TASKS, task_for
from sourcedesk.db.reviews.entries import holder
from sourcedesk.db.reviews.filters import Listing, QueueFilter
from sourcedesk.db.reviews.order import count_by_state, count_matching, found_by, page_of_ids
from sourcedesk.db.tables.reviews import QueueEntryRow, ReviewRow
from sourcedesk.db.tables.traces import State, TraceMetadataRow, TraceRow, TraceTextRow, TraceToolRow, UploadRow
from sourcedesk.db.tables.verification import VerdictRow

PAGE_SIZE = 50
_EXCERPT = 240
_MOST_CHOICES = 200


@dataclass(frozen=True)
class QueueRow:
    """A blind review's row says nothing of its state, risk or verdicts."""

    id: int
    name: str
    received: datetime
    question: str
    answer: str
    state: State | Literal["blind"]
    risk: float | None
    held_verdicts: dict[str, int]
    status: str
    """Who has it or had it, or why it failed."""


@dataclass(frozen=True)
class QueuePage:
    rows: list[QueueRow]
    total: int
    number: int
    counts: dict[Listing, int]
    """What the same filters find under each tab."""
    oldest: datetime | None
    """When the answer that has waited longest came in, whatever the filters."""
    size: int = PAGE_SIZE


@dataclass(frozen=True)
class FilterChoices:
    tools: list[str]
    uploads: list[tuple[int, str]]
    reviewers: list[str]
    metadata_keys: list[str]


def list_queue(database: Database, actor: Actor, filters: QueueFilter, page: int = 1) -> QueuePage:
    """A page beyond the last is the last, since the queue shrinks while it is being looked at."""
    with database.read() as session:
        counts = count_by_state(session, actor, filters)
        total = counts[filters.state]
        number = max(1, min(page, -(-total // PAGE_SIZE)))
        ids = page_of_ids(session, actor, filters, (number - 1) * PAGE_SIZE, PAGE_SIZE) if total else []
        waiting = select(TraceRow.created_at).where(found_by(session, actor, QueueFilter()))
        oldest = session.scalar(waiting.order_by(TraceRow.id).limit(1))
        return QueuePage(_rows(session, actor, ids), total, number, counts, oldest)


def _rows(session: Session, actor: Actor, ids: Sequence[int]) -> list[QueueRow]:
    excerpts = [
        func.substr(text, 1, _EXCERPT, type_=text.type) for text in (TraceTextRow.question, TraceTextRow.answer)
    ]
    found = select(TraceRow, QueueEntryRow, *excerpts).select_from(TraceRow).where(TraceRow.id.in_(ids))
    found = found.outerjoin(QueueEntryRow).outerjoin(TraceTextRow)
    by_id = {row[0].id: row for row in session.execute(found)}
    verdicts = _held_verdicts(session, [row[0].run_id for row in by_id.values()])
    rows = []
    for trace, entry, question, answer in map(by_id.__getitem__, ids):
        blind = task_for(entry, actor) in BLIND_TASKS
        held = {"unavailable": 1} if trace.decision == "unavailable" else verdicts.get(trace.run_id, {})
        rows.append(
            QueueRow(
                id=trace.id,
                name=trace.name,
                received=trace.created_at,
                question=question or "",
                answer=answer or "",
                state="blind" if blind else trace.state,
                risk=None if blind or trace.run_id is None else trace.risk,
                held_verdicts={} if blind else held,
                status=_status(trace, entry, actor, blind),
            )
        )
    return rows


def _held_verdicts(session: Session, run_ids: Sequence[int | None]) -> dict[int, dict[str, int]]:
    counted = select(VerdictRow.run_id, VerdictRow.verdict, func.count())
    counted = counted.where(VerdictRow.run_id.in_(run_ids), VerdictRow.held).group_by(
        VerdictRow.run_id, VerdictRow.verdict
    )
    verdicts: dict[int, dict[str, int]] = {}
    verdict: Verdict
    for run_id, verdict, count in session.execute(counted):
        verdicts.setdefault(run_id, {})[verdict] = count
    return verdicts


def _status(trace: TraceRow, entry: QueueEntryRow | None, actor: Actor, blind: bool) -> str:
    if trace.erased_at:
        return "Text erased"
    if colleague := holder(entry, actor):
        return f"{colleague} has it open"
    if entry and entry.escalated_by:
        return f"Escalated by {entry.escalated_by}"
    if entry and entry.task == "adjudication":
        return "Reviewers disagree"
    if entry and entry.assignee:
        return f"Assigned to {entry.assignee}"
    if blind:
        return ""
    if trace.needs_review and trace.state == "released":
        return "Would now be held"
    if trace.decided_by and trace.state != "held":
        return f"By {trace.decided_by}"
    return trace.failure or ""


def count_waiting(database: Database, actor: Actor, filters: QueueFilter) -> int:
    with database.read() as session:
        return count_matching(session, actor, filters)


def has_traces(database: Database) -> bool:
    with database.read() as session:
        return session.scalar(select(TraceRow.id).limit(1)) is not None


def filter_choices(database: Database) -> FilterChoices:
    uploads = select(UploadRow.id, UploadRow.name).where(UploadRow.stored > 0).order_by(UploadRow.id.desc())
    with database.read() as session:
        reviewers = {*_distinct(session, ReviewRow.reviewer), *_distinct(session, QueueEntryRow.assignee)}
        return FilterChoices(
            tools=_distinct(session, TraceToolRow.tool),
            uploads=[(row.id, row.name) for row in session.execute(uploads.limit(_MOST_CHOICES))],
            reviewers=sorted(reviewers),
            metadata_keys=_distinct(session, TraceMetadataRow.key),
        )


def _distinct(session: Session, column: SQLColumnExpression[str | None]) -> list[str]:
    """Hops along the column's index from one value to the next. DISTINCT would read every row."""
    values: list[str] = []
    while len(values) < _MOST_CHOICES:
        value = session.scalar(select(func.min(column)).where(column > (values[-1] if values else "")))
        if value is None:
            break
        values.append(value)
    return values
