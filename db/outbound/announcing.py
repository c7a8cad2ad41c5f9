"""Derives the decisions feed from the event log.

The verifier's steps are announced at once. A person's decision waits out the undo window, and what is then announced
is the difference from what the outside was last told, so a decision that is undone in time is never heard of.
"""

from collections.abc import Collection
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from sourcedesk.core.outcomes import AnnouncementType, State
from sourcedesk.db.access.options import AccessOptions
from sourcedesk.db.engine.database import Database
from sourcedesk.db.tables.announcements import AnnouncementRow, FeedPositionRow, PendingAnnouncementRow
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.events import EventRow
from sourcedesk.db.tables.traces import TraceRow

# Other writers wait while a batch is written.
_BATCH = 200

_LAST_CURSOR = select(func.max(AnnouncementRow.id).label("cursor"))
_GIVEN_OUT = _LAST_CURSOR.union_all(select(FeedPositionRow.cursor_floor))
_NEXT_CURSOR = select(func.coalesce(func.max(_GIVEN_OUT.subquery().c.cursor), 0) + 1)


class Standing(NamedTuple):
    state: State
    released_version_id: int | None


def standing_after(event: EventRow) -> Standing | None:
    """None for an event that is no change of standing."""
    if event.state_after is None or "version" not in event.details:
        return None
    return Standing(event.state_after, event.details.get("released_version_id"))


def is_persons_decision(event: EventRow) -> bool:
    return bool(event.details.get("by_person")) and event.state_after in ("held", "released", "rejected")


def last_announced(session: Session, trace_id: int) -> Standing:
    last = session.execute(
        select(AnnouncementRow.state, AnnouncementRow.released_version_id)
        .where(AnnouncementRow.trace_id == trace_id)
        .order_by(AnnouncementRow.id.desc())
        .limit(1)
    ).first()
    return Standing(*last) if last else Standing("queued", None)


def feed_position(session: Session) -> int:
    return session.scalar(select(FeedPositionRow.event_id)) or 0


def announce_due(database: Database, options: AccessOptions) -> None:
    """Bring every project's feed up to date. Any number of processes may call this at once."""
    database = database.across_projects()
    window = timedelta(seconds=options.undo_window_seconds)
    while _is_behind(database):
        with database.transaction() as session:
            unread = select(EventRow).where(EventRow.id > feed_position(session)).order_by(EventRow.id)
            events = session.scalars(unread.limit(_BATCH)).all()
            for event in events:
                _follow(session, event, window)
            if events:
                session.merge(FeedPositionRow(id=1, event_id=events[-1].id))
            # Only at the end of the log is it known that no undo lies ahead.
            if len(events) < _BATCH:
                due = select(PendingAnnouncementRow).where(PendingAnnouncementRow.due_at <= now())
                for pending in session.scalars(due.order_by(PendingAnnouncementRow.event_id).limit(_BATCH)).all():
                    _settle(session, pending)
                if session.scalar(due.limit(1)) is None:
                    return


def resume_after_restore(session: Session, corrections: Collection[EventRow], cursor: int) -> None:
    """Move the feed past `cursor`, and announce these events at once in place of what waited about their traces.

    Each correction withdraws a release that the outside may have heard of, or records a person's decision.
    """
    # Microseconds outrun any feed, even where its last cursor is unknown, and still fit a JavaScript number.
    floor = max(cursor, int(now().timestamp() * 1e6))
    position = session.merge(FeedPositionRow(id=1, event_id=feed_position(session), cursor_floor=floor))
    corrected = {event.trace_id for event in corrections}
    for event in session.scalars(select(EventRow).where(EventRow.id > position.event_id).order_by(EventRow.id)).all():
        if event.trace_id not in corrected:
            _follow(session, event, timedelta())
        position.event_id = event.id
    for event in corrections:
        trace = session.get_one(TraceRow, event.trace_id)
        if pending := session.get(PendingAnnouncementRow, trace.id):
            session.delete(pending)
        standing, told = Standing(trace.state, None), last_announced(session, trace.id)
        if trace.decided_by:
            _add(session, event, "decision", None, standing)
        if told.released_version_id or event.details["was_released"]:
            _add(session, event, "retracted", told.released_version_id, standing)


def _is_behind(database: Database) -> bool:
    with database.read() as session:
        first_due = session.scalar(select(func.min(PendingAnnouncementRow.due_at)))
        last_event = session.scalar(select(func.max(EventRow.id))) or 0
        return last_event > feed_position(session) or (first_due is not None and first_due <= now())


def _follow(session: Session, event: EventRow, window: timedelta) -> None:
    standing = standing_after(event)
    if standing is None or event.trace_id is None or standing.state == "queued":
        return
    pending = session.get(PendingAnnouncementRow, event.trace_id)
    if pending and pending.due_at <= event.at:
        _settle(session, pending)
        pending = None
    told = last_announced(session, event.trace_id)
    waiting = standing_after(session.get_one(EventRow, pending.event_id)) if pending else None

    if pending and standing != waiting:
        session.delete(pending)
        session.flush()
    if is_persons_decision(event):
        if standing not in (told, waiting):
            session.add(
                PendingAnnouncementRow(
                    project_id=event.project_id, trace_id=event.trace_id, event_id=event.id, due_at=event.at + window
                )
            )
    elif "decision" in event.details or standing not in (told, waiting):
        # A new verdict inside the undo window must not give away the decision that is waiting there.
        _announce(session, event, "verdict", told, told if standing == waiting else standing)


def _settle(session: Session, pending: PendingAnnouncementRow) -> None:
    event = session.get_one(EventRow, pending.event_id)
    if standing := standing_after(event):
        _announce(session, event, "decision", last_announced(session, pending.trace_id), standing)
    session.delete(pending)
    session.flush()


def _announce(session: Session, event: EventRow, cause: AnnouncementType, told: Standing, standing: Standing) -> None:
    _add(session, event, cause, None, standing)
    if told.released_version_id != standing.released_version_id:
        if told.released_version_id:
            _add(session, event, "retracted", told.released_version_id, standing)
        if standing.released_version_id:
            _add(session, event, "released", standing.released_version_id, standing)


def _add(session: Session, event: EventRow, kind: AnnouncementType, version_id: int | None, standing: Standing) -> None:
    session.add(
        AnnouncementRow(
            id=session.scalar(_NEXT_CURSOR),
            project_id=event.project_id,
            event_id=event.id,
            trace_id=event.trace_id,
            type=kind,
            decision=event.details.get("decision") if kind == "verdict" else None,
            answer_version_id=version_id,
            **standing._asdict(),
        )
    )
    session.flush()
