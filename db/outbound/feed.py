"""Reading what has been announced: the feed from a cursor, and where one answer stands for the outside."""

from collections.abc import Collection

from sqlalchemy import select
from sqlalchemy.orm import Session

from sourcedesk.core.outcomes import Announcement, AnnouncementPage, AnnouncementType, Outcome, State
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.outbound.announcing import feed_position, is_persons_decision, last_announced
from sourcedesk.db.receipts.citations import citations_of, released_run_id
from sourcedesk.db.reviews.blind import is_blind, is_kept_blind, require_not_blind
from sourcedesk.db.tables.announcements import AnnouncementRow, PendingAnnouncementRow
from sourcedesk.db.tables.events import EventRow
from sourcedesk.db.tables.traces import AnswerVersionRow, TraceInputRow, TraceRow
from sourcedesk.db.tables.verification import RunRow
from sourcedesk.db.traces.lookup import get_trace, released_version
from sourcedesk.db.traces.reports import load_report


def announcements_after(
    session: Session,
    cursor: int,
    limit: int,
    types: Collection[AnnouncementType] | None = None,
    reader: Actor | None = None,
) -> list[Announcement]:
    entries = (
        select(
            AnnouncementRow.id.label("cursor"),
            AnnouncementRow.type,
            TraceRow.name.label("trace_id"),
            AnnouncementRow.state,
            AnnouncementRow.decision,
            AnswerVersionRow.number.label("answer_version"),
            EventRow.actor.label("by"),
            EventRow.at,
        )
        .select_from(AnnouncementRow)
        .join(TraceRow, TraceRow.id == AnnouncementRow.trace_id)
        .join(EventRow, EventRow.id == AnnouncementRow.event_id)
        .outerjoin(AnswerVersionRow, AnswerVersionRow.id == AnnouncementRow.answer_version_id)
        .where(AnnouncementRow.id > cursor, *([AnnouncementRow.type.in_(types)] if types else []))
        .order_by(AnnouncementRow.id)
        .limit(limit)
    )
    if reader and is_kept_blind(reader):
        entries = entries.where(~is_blind(TraceRow.id, reader))
    return [Announcement.model_validate(dict(entry)) for entry in session.execute(entries).mappings()]


def list_announcements(database: Database, actor: Actor, after: int = 0, limit: int = 500) -> AnnouncementPage:
    actor.require("viewer")
    with database.read() as session:
        found = announcements_after(session, after, limit + 1, reader=actor)
    page = tuple(found[:limit])
    return AnnouncementPage(decisions=page, cursor=page[-1].cursor if page else after, more=len(found) > limit)


def announced_state(database: Database, actor: Actor, name: str) -> State:
    """Cheap enough to poll."""
    actor.require("viewer")
    with database.read() as session:
        return _state_outside(session, readable_trace(session, actor, name))


def get_outcome(database: Database, actor: Actor, name: str) -> Outcome:
    actor.require("viewer")
    with database.read() as session:
        return outcome_of(session, readable_trace(session, actor, name), name)


def outcome_of(session: Session, trace: TraceRow, name: str, run_on_release: int | None = None) -> Outcome:
    """Released text is described by `run_on_release`, or else by its latest verification."""
    state, erased = _state_outside(session, trace), trace.erased_at is not None
    run_id = (run_on_release or released_run_id(session, trace)) if state == "released" else trace.run_id
    released = released_version(session, trace) if state == "released" and not erased else None
    report = load_report(session, run_id) if run_id and not erased else None
    return Outcome(
        trace_id=name,
        state=state,
        decision=session.get_one(RunRow, run_id).decision if run_id else None,
        released_text=released.text if released else None,
        error=trace.failure,
        erased=erased,
        warnings=tuple(session.scalar(select(TraceInputRow.warnings).filter_by(trace_id=trace.id)) or ()),
        report=report,
        citations=citations_of(session, trace, report) if released else None,
    )


def readable_trace(session: Session, actor: Actor, name: str) -> TraceRow:
    trace = get_trace(session, name)
    if is_kept_blind(actor):
        require_not_blind(session, actor, trace.id)
    return trace


def _state_outside(session: Session, trace: TraceRow) -> State:
    unread = select(EventRow).where(EventRow.trace_id == trace.id, EventRow.id > feed_position(session))
    if not session.get(PendingAnnouncementRow, trace.id) and not any(map(is_persons_decision, session.scalars(unread))):
        return trace.state
    # A person's decision can still be undone. Text that they are taking back is withheld already, though.
    told = last_announced(session, trace.id)
    if told == (trace.state, trace.released_version_id) or told.state == "rejected":
        return told.state
    return "held"
