"""Erasing the text of traces, in the database and in the files that restores have set aside.

Their states, verdicts and events stay.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import chain
from typing import Literal

from sqlalchemy import ColumnElement, delete, select, update
from sqlalchemy.orm import Session

from sourcedesk.db.access.actors import Actor
from sourcedesk.db.calibrations.erased import delete_untried_adapters
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.failures import NotFoundError
from sourcedesk.db.engine.scrub import scrub
from sourcedesk.db.engine.set_aside import delete_damaged_copies, readable_copies
from sourcedesk.db.events.log import ERASED, UPLOAD_ERASED, latest_event, record_event
from sourcedesk.db.queue.jobs import OPEN
from sourcedesk.db.spans.forgetting import erase_spans, forget_spans_of
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.jobs import JobRow
from sourcedesk.db.tables.spans import SpanGroupRow
from sourcedesk.db.tables.traces import RefusalRow, State, TraceRow, UploadRow
from sourcedesk.db.traces.blanking import blank
from sourcedesk.db.traces.by_metadata import span_groups_with, traces_with
from sourcedesk.db.traces.erased_turns import store_hashes, stored_hashes
from sourcedesk.db.traces.later_turns import remove_erased_turns
from sourcedesk.db.traces.lookup import (
    find_trace,
    has_erased_id,
    in_batches,
    load_trace,
    pseudonym,
    trace_ids,
    trace_key,
)
from sourcedesk.db.traces.marking import mark_erased
from sourcedesk.db.traces.personal_ids import looks_personal
from sourcedesk.db.traces.states import change_state

Cause = Literal["request", "retention"]

# With no text there is nothing left to verify or to review, so an undecided answer is closed without a release.
_CLOSED_AS: dict[State, State] = {"queued": "failed", "held": "rejected"}


def erase(database: Database, actor: Actor, names: Iterable[str], *, with_ids: bool = False) -> int:
    """Returns how many were erased now. An unknown id is an error before anything is erased."""
    actor.require("admin")
    found: dict[str, dict[str, int]] = {}
    wanted = list(dict.fromkeys(names))
    for each in chain([database], readable_copies(database)):
        with each.read() as session:
            found[each.where] = {name: row.id for name in wanted if (row := find_trace(session, name))}
    if unknown := [name for name in wanted if not any(name in ids for ids in found.values())]:
        raise NotFoundError(f"There is no trace with the id {unknown[0]}.")
    return _everywhere(
        database, actor, lambda each: erase_rows(each, actor, found[each.where].values(), with_ids=with_ids)
    )


def erase_by_metadata(database: Database, actor: Actor, wanted: Mapping[str, str]) -> int:
    """Erase the traces that have all of these metadata values. Their ids go too, as the request is about a person."""
    actor.require("admin")

    def erase_in(each: Database) -> int:
        chosen, unread = set(traces_with(each, wanted)), 0
        for group in span_groups_with(each, wanted):
            with each.transaction() as session:
                erase_spans(session, actor, SpanGroupRow.name == group.name)
                if row := find_trace(session, group.name):
                    chosen.add(row.id)
                elif group.due_at:
                    add_erased(session, actor, pseudonym(group.name), "", ())
                    unread += 1
        return unread + erase_rows(each, actor, chosen, with_ids=True)

    return _everywhere(database, actor, erase_in)


def erase_upload(database: Database, actor: Actor, name: str, *, with_ids: bool = False) -> int:
    """Erase each upload of this name, with its refusals and the traces that it brought in."""
    actor.require("admin")
    uploads = select(UploadRow.id).where(UploadRow.name == name)

    def is_in(each: Database) -> bool:
        with each.read() as session:
            return session.scalar(uploads.limit(1)) is not None

    def erase_in(each: Database) -> int:
        count = erase_rows(each, actor, trace_ids(each, None, TraceRow.upload_id.in_(uploads)), with_ids=with_ids)
        with each.transaction() as session:
            erase_uploads(session, actor, UploadRow.name == name)
        return count

    if not name or not any(map(is_in, chain([database], readable_copies(database)))):
        raise NotFoundError(f"There is no upload named {name}.")
    return _everywhere(database, actor, erase_in)


def erase_expired(
    database: Database, actor: Actor, days: float, *, with_ids: bool = False, scrub_at_once: bool = True
) -> int:
    """Erase whatever came in more than this many days ago, decided or not."""
    actor.require("admin")
    age = timedelta(days=days)

    def erase_in(each: Database) -> int:
        chosen = trace_ids(each, None, TraceRow.created_at < now() - age) if with_ids else expired(each, days)
        with each.transaction() as session:
            erase_uploads(session, actor, UploadRow.created_at < now() - age)
            erase_spans(session, actor, SpanGroupRow.last_span_at < now() - age)
        return erase_rows(each, actor, chosen, cause="retention", with_ids=with_ids)

    return _everywhere(database, actor, erase_in, age=age, scrub_at_once=scrub_at_once)


def expired(database: Database, days: float) -> list[int]:
    return trace_ids(database, None, TraceRow.erased_at.is_(None), TraceRow.created_at < now() - timedelta(days=days))


def latest_erasure(database: Database) -> int:
    """A number that changes with each erasure, by which a process knows to empty its caches."""
    with database.across_projects().read() as session:
        event = latest_event(session, ERASED)
    return event.id if event else 0


def erase_rows(
    database: Database, actor: Actor, chosen: Iterable[int], *, cause: Cause = "request", with_ids: bool = False
) -> int:
    """In this database alone, and with its files left to `scrub`."""
    count = 0
    # Newest first, so that no turn is rewritten just before it is erased itself.
    for ids in in_batches(sorted(chosen, reverse=True), 50):
        with database.transaction() as session:
            count += _erase(session, actor, ids, cause, with_ids)
    return count


def erase_uploads(session: Session, actor: Actor, which: ColumnElement[bool]) -> None:
    """A file's name may say whom it is about, so it goes with the last of its traces."""
    has_text = select(TraceRow.id).where(TraceRow.upload_id == UploadRow.id, TraceRow.erased_at.is_(None)).exists()
    for upload in session.scalars(select(UploadRow).where(which, UploadRow.name != "", ~has_text)).all():
        session.execute(delete(RefusalRow).where(RefusalRow.upload_id == upload.id))
        upload.name = ""
        record_event(session, actor, UPLOAD_ERASED, details={"upload_id": upload.id})


def add_erased(session: Session, actor: Actor, key: str, fingerprint: str, hashes: Iterable[tuple[str, str]]) -> None:
    """Stand in for a trace that was erased before it was stored here, so that it cannot be sent again."""
    trace = TraceRow(name=key, fingerprint=fingerprint, state="failed", erased_at=now())
    session.add(trace)
    session.flush()
    record_event(session, actor, ERASED, trace.id, after="failed", details={"cause": "request"})
    store_hashes(session, trace.id, hashes)


def _everywhere(
    database: Database,
    actor: Actor,
    erase_in: Callable[[Database], int],
    *,
    age: timedelta = timedelta(),
    scrub_at_once: bool = True,
) -> int:
    began, count = now(), erase_in(database)
    try:
        for copy in readable_copies(database):
            if erase_in(copy):
                count += _add_erased_from(copy, database, actor, began)
            scrub(copy)
        if count or age:
            delete_damaged_copies(database, older_than=age)
    finally:
        scrub(database, at_once=scrub_at_once)
    return count


def _add_erased_from(copy: Database, database: Database, actor: Actor, since: datetime) -> int:
    """Returns how many of the traces that were just erased there were only there."""
    count = 0
    for ids in in_batches(trace_ids(copy, None, TraceRow.erased_at >= since)):
        with copy.read() as there, database.transaction() as here:
            hashes = stored_hashes(there, ids)
            for trace in there.scalars(select(TraceRow).where(TraceRow.id.in_(ids))):
                if find_trace(here, trace.name) is None:
                    add_erased(here, actor, trace_key(trace), trace.fingerprint, hashes[trace.id])
                    count += 1
    return count


def _erase(session: Session, actor: Actor, ids: Sequence[int], cause: Cause, with_ids: bool) -> int:
    rows = session.scalars(select(TraceRow).where(TraceRow.id.in_(ids))).all()
    with_text = [row for row in rows if row.erased_at is None]
    forget_spans_of(session, [row.name for row in with_text])
    later: set[int] = set()
    for row in rows:
        if row.erased_at is None:
            trace = load_trace(session, row.id)
            later |= mark_erased(session, row.id, trace, on_request=cause == "request")
            _close(session, actor, row, cause)
            if with_ids or looks_personal(row.name, trace):
                _erase_id(session, row)
        elif with_ids and not has_erased_id(row):
            _erase_id(session, row)
            record_event(session, actor, ERASED, row.id, before=row.state, after=row.state, details={"cause": cause})
    open_jobs = update(JobRow).where(JobRow.trace_id.in_(ids), JobRow.status.in_(OPEN))
    session.execute(open_jobs.values(status="cancelled", finished_at=now()))
    session.flush()
    blank(session, ids)
    if cause == "request":
        delete_untried_adapters(session, actor, {*ids, *later})
    for trace_id in sorted(later.difference(ids)):
        remove_erased_turns(session, actor, session.get_one(TraceRow, trace_id))
    # Nothing says which traces a file held when none of them was new, so it may have been these.
    nothing_new = (UploadRow.stored == 0) & UploadRow.finished_at.is_not(None)
    if cause == "retention":
        nothing_new &= UploadRow.duplicates > 0
    erase_uploads(session, actor, UploadRow.id.in_({row.upload_id for row in rows}) | nothing_new)
    return len(with_text)


def _close(session: Session, actor: Actor, trace: TraceRow, cause: Cause) -> None:
    if closed := _CLOSED_AS.get(trace.state):
        change_state(session, trace, closed, actor, ERASED, details={"cause": cause})
    else:
        record_event(session, actor, ERASED, trace.id, before=trace.state, after=trace.state, details={"cause": cause})
        trace.needs_review = False
        trace.version += 1
    trace.erased_at = now()


def _erase_id(session: Session, trace: TraceRow) -> None:
    session.execute(delete(RefusalRow).where(RefusalRow.cause.startswith(f"id {trace.name}:", autoescape=True)))
    trace.name = pseudonym(trace.name)
