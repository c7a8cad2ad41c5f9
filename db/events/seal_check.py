"""Checking that released texts and their evidence are still what the log committed to."""

from collections.abc import Iterable

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from sourcedesk.db.engine.database import Database
from sourcedesk.db.events.log import ERASED
from sourcedesk.db.events.seals import RESEALED, SEAL, evidence_of, place_in_log, salted_hash
from sourcedesk.db.tables.contents import ContentRow
from sourcedesk.db.tables.events import EventRow
from sourcedesk.db.tables.safety import SealRow
from sourcedesk.db.tables.traces import AnswerVersionRow, TraceRow
from sourcedesk.db.tables.verification import RunRow
from sourcedesk.db.traces.contents import beginnings_of, changed_row

_PAGE = 500
_FAILURES_TO_READ = (ValueError, TypeError, KeyError, AttributeError)
_UNREADABLE = "Stored evidence was changed, and can no longer be read."


def broken_seal(database: Database) -> str | None:
    """What is wrong with the first broken one. The chain must have been found sound."""
    try:
        return _changed_release(database) or _changed_content(database)
    except _FAILURES_TO_READ:
        return _UNREADABLE


def broken_seal_of(session: Session, trace: TraceRow) -> str | None:
    """The same for one trace's releases, and for the sources that its present one rests on."""
    releases = select(EventRow).filter_by(trace_id=trace.id, state_after="released").order_by(EventRow.id)
    try:
        if problem := _first_changed(session, [(event, trace) for event in session.scalars(releases)]):
            return problem
        place = place_in_log(session, trace)
        sources_id = session.scalar(select(RunRow.sources_id).filter_by(id=place.run_id)) if place else None
        return _changed_among(session, ContentRow.id.in_(beginnings_of(sources_id))) if sources_id else None
    except _FAILURES_TO_READ:
        return _UNREADABLE


def _changed_release(database: Database) -> str | None:
    releases = select(EventRow, TraceRow).join(TraceRow).where(EventRow.state_after == "released").order_by(EventRow.id)
    after = 0
    while True:
        with database.read() as session:
            page = session.execute(releases.where(EventRow.id > after).limit(_PAGE)).all()
            if problem := _first_changed(session, page):
                return problem
        if not page:
            return None
        after = page[-1][0].id


def _first_changed(session: Session, releases: Iterable[tuple[EventRow, TraceRow]]) -> str | None:
    for event, trace in releases:
        if SEAL in event.details and (changed := _what_changed(session, event, trace)):
            return f"The {changed} of {trace.name} is not what event {event.id} released."
    return None


def _what_changed(session: Session, event: EventRow, trace: TraceRow) -> str | None:
    seal, salts = event.details[SEAL], session.get(SealRow, event.id)
    if salts is None:
        return None if trace.erased_at and _is_followed_by(session, event, ERASED) else "seal"
    version = session.get(AnswerVersionRow, seal["version_id"])
    if version is None or salted_hash(salts.text_salt, version.text) != seal["text"]:
        return "text"
    if trace.released_version_id not in (None, version.id) and place_in_log(session, trace) is None:
        return "text"
    if salts.evidence_salt is None:
        return None if _is_followed_by(session, event, RESEALED) else "seal"
    evidence = evidence_of(session, trace.id, seal["run_id"])
    return "evidence" if salted_hash(salts.evidence_salt, evidence) != seal["evidence"] else None


def _is_followed_by(session: Session, event: EventRow, kind: str) -> bool:
    later = select(EventRow.kind).where(EventRow.trace_id == event.trace_id, EventRow.id > event.id)
    return kind in session.scalars(later).all()


def _changed_content(database: Database) -> str | None:
    """Seals name messages, outputs and sources by their digests, so each is held to its digest."""
    after = 0
    while True:
        with database.read() as session:
            first = session.scalar(select(func.min(ContentRow.id)).where(ContentRow.id > after))
            if first is None:
                return None
            if problem := _changed_among(session, ContentRow.id.between(first, first - 1 + _PAGE)):
                return problem
        after = first - 1 + _PAGE


def _changed_among(session: Session, rows: ColumnElement[bool]) -> str | None:
    row_id = changed_row(session, rows)
    return f"Evidence was changed after it was stored: row {row_id} of the table `contents`." if row_id else None
