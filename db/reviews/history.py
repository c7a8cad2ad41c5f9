"""Looking back: at one answer's history and input, and at a reviewer's own recent steps."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from sourcedesk.core.report import Candidate, SourceReport
from sourcedesk.core.trace import Message
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.failures import NotFoundError
from sourcedesk.db.reviews.blind import BLIND_TASKS, require_not_blind, task_for
from sourcedesk.db.tables.events import EventRow
from sourcedesk.db.tables.reviews import DraftRow, QueueEntryRow, ReviewRow
from sourcedesk.db.tables.traces import TraceInputRow, TraceRow
from sourcedesk.db.tables.verification import RunRow
from sourcedesk.db.traces.lookup import get_trace, load_trace, original_version, require_text
from sourcedesk.db.traces.reports import load_report, load_sources


@dataclass(frozen=True)
class Step:
    """A decision, or a skip where `review` is None."""

    name: str
    at: datetime
    review: ReviewRow | None


def recent_steps(database: Database, actor: Actor, limit: int) -> list[Step]:
    decided = select(TraceRow.name, ReviewRow).join(ReviewRow).where(ReviewRow.reviewer == actor.name)
    decided = decided.where(ReviewRow.status == "standing", ~ReviewRow.bulk, TraceRow.erased_at.is_(None))
    skipped = select(TraceRow.name, DraftRow.skipped_at).join(DraftRow).where(DraftRow.reviewer == actor.name)
    skipped = skipped.where(DraftRow.skipped_at.is_not(None)).order_by(DraftRow.skipped_at.desc())
    with database.read() as session:
        reviews = session.execute(decided.order_by(ReviewRow.id.desc()).limit(limit))
        steps = [Step(name, review.created_at, review) for name, review in reviews]
        steps += [Step(name, at, None) for name, at in session.execute(skipped.limit(limit)) if at]
    return sorted(steps, key=lambda step: step.at, reverse=True)[:limit]


def answer_history(
    database: Database, actor: Actor, trace_id: int
) -> tuple[str, list[tuple[EventRow, ReviewRow | None]]]:
    """The answer, into which the labels in its events point, and those events."""
    with database.read() as session:
        require_not_blind(session, actor, trace_id)
        reviews = {review.id: review for review in session.scalars(select(ReviewRow).filter_by(trace_id=trace_id))}
        events = session.scalars(select(EventRow).filter_by(trace_id=trace_id).order_by(EventRow.id))
        entries = [(event, reviews.get(event.details.get("review_id", 0))) for event in events]
        return original_version(session, trace_id).text, entries


def candidates_of(database: Database, actor: Actor, trace_id: int, position: int) -> tuple[str, tuple[Candidate, ...]]:
    """A claim's text, and every source that it was routed to."""
    with database.read() as session:
        require_not_blind(session, actor, trace_id)
        trace = get_trace(session, trace_id)
        claims = () if trace.run_id is None else load_report(session, trace.run_id, with_sources=False).claims
    if not 0 <= position < len(claims):
        raise NotFoundError("This answer has no such claim.")
    return claims[position].text, claims[position].candidates


def sources_of(database: Database, trace_id: int, source_ids: Collection[str]) -> list[SourceReport]:
    with database.read() as session:
        trace = get_trace(session, trace_id)
        require_text(trace)
        sources = load_sources(session, session.get_one(RunRow, trace.run_id)) if trace.run_id else ()
    found = [source for source in sources if source.id in source_ids]
    if len(found) < len(set(source_ids)):
        raise NotFoundError("This trace has no such source.")
    return found


def conversation_of(database: Database, trace_id: int) -> tuple[Message, ...]:
    with database.read() as session:
        return load_trace(session, trace_id).conversation


def raw_trace(database: Database, actor: Actor, trace_id: int) -> str:
    """The input as it came, indented where it is JSON. A blind reviewer gets it without any imported labels."""
    with database.read() as session:
        trace = load_trace(session, trace_id).to_dict()
        raw = None if _is_blind(session, actor, trace_id) else session.get_one(TraceInputRow, trace_id).raw
    if raw is None:
        return json.dumps(
            {key: value for key, value in trace.items() if key != "sourcedesk"}, indent=2, ensure_ascii=False
        )
    try:
        return json.dumps(json.loads(raw), indent=2, ensure_ascii=False)
    except ValueError:
        return raw


def _is_blind(session: Session, actor: Actor, trace_id: int) -> bool:
    return task_for(session.get(QueueEntryRow, trace_id), actor) in BLIND_TASKS
