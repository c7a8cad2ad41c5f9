"""Reading the spans of a trace once they have stopped coming, and storing its answers."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import count

from sqlalchemy import select
from sqlalchemy.orm import Session

from sourcedesk.core.limits import Limits
from sourcedesk.core.readers import Record, SpanTrace, read_spans
from sourcedesk.db.access.actors import SYSTEM, Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.events.log import record_event
from sourcedesk.db.queue import jobs
from sourcedesk.db.spans.forgetting import erase_spans
from sourcedesk.db.spans.options import SpanOptions
from sourcedesk.db.spans.tally import count_outcome
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.spans import SpanGroupRow, SpanRow
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.traces.erased_turns import without_erased_turns
from sourcedesk.db.traces.lookup import find_trace, load_trace, original_version
from sourcedesk.db.traces.states import change_state
from sourcedesk.db.traces.store import Arrival, replace_input, store_arrivals

log = logging.getLogger(__name__)

_GROUPS_AT_ONCE = 100


def assemble_due(database: Database, options: SpanOptions, limits: Limits, by: datetime) -> None:
    """Deal with every trace that is due by then. Any number of processes may call this at once."""
    last_id = 0
    while True:
        with database.read() as session:
            due = select(SpanGroupRow).where(SpanGroupRow.due_at <= by, SpanGroupRow.id > last_id)
            groups = session.scalars(due.order_by(SpanGroupRow.id).limit(_GROUPS_AT_ONCE)).all()
        if not groups:
            return
        last_id = groups[-1].id
        # Most traces of a busy service have no agent in them, and those share one transaction.
        answerless = []
        for group in groups:
            found = _read(database, group, limits)
            if found.records:
                _settle(database, [(group, found)], options)
            else:
                answerless.append((group, found))
        if answerless:
            _settle(database, answerless, options)


def _read(database: Database, group: SpanGroupRow, limits: Limits) -> SpanTrace:
    with database.read() as session:
        spans = session.scalars(select(SpanRow.content).filter_by(group_id=group.id)).all()
    try:
        # In an order of their own, so that the order of arrival cannot change the trace.
        found = read_spans(sorted(spans, key=lambda span: span["spanId"]), limits)
    except Exception as error:
        log.exception("spans could not be read", extra={"otel_trace": group.name})
        return SpanTrace((), "unreadable", f"reading them failed with {type(error).__name__}")
    if group.size <= limits.max_record_bytes:
        return found
    too_large = str(limits.exceeded("max_record_bytes", "the trace is too large, so spans were rejected"))
    return (
        replace(found, missing=(too_large, *found.missing)) if found.records else SpanTrace((), "unreadable", too_large)
    )


def _settle(database: Database, readings: Sequence[tuple[SpanGroupRow, SpanTrace]], options: SpanOptions) -> None:
    with database.transaction() as session:
        for seen, found in readings:
            group = session.get(SpanGroupRow, seen.id)
            if group is None or group.due_at is None or (group.name, group.size) != (seen.name, seen.size):
                continue
            last_chance = group.last_span_at + timedelta(seconds=options.otlp_wait_seconds)
            if found.missing and now() < last_chance:
                group.due_at = last_chance
                continue
            group.due_at = None
            _store_answers(session, group, [_with_gaps(record, found.missing) for record in found.records])
            count_outcome(session, group, found.problem or "stored", found.cause)
            if any(without_erased_turns(session, record.trace) for record in found.records):
                # The answer was stored without the erased turns, but its spans still repeat them.
                erase_spans(session, SYSTEM, SpanGroupRow.id == group.id)


def _with_gaps(record: Record, missing: Sequence[str]) -> Record:
    if not missing:
        return record
    trace = record.trace.model_copy(update={"incomplete": record.trace.incomplete or "spans_missing"})
    return replace(record, trace=trace, warnings=(*dict.fromkeys((*missing, *record.warnings)),))


def _store_answers(session: Session, group: SpanGroupRow, records: Sequence[Record]) -> None:
    """An answer is known again by its text, since late spans may put an earlier turn in front of it."""
    actor = Actor(group.created_by, "reviewer")
    names = (group.name if number == 1 else f"{group.name}.{number}" for number in count(1))
    stored: list[tuple[str, TraceRow]] = []
    while row := find_trace(session, free_name := next(names)):
        stored.append((original_version(session, row.id).text, row))
    for record in records:
        known = next((pair for pair in stored if pair[0] == record.trace.answer), None)
        trace = record.trace.model_copy(update={"id": known[1].name if known else free_name})
        arrival = Arrival.of(trace, None, record.format, warnings=record.warnings)
        if known:
            stored.remove(known)
            _add_late_evidence(session, actor, known[1], arrival)
        else:
            store_arrivals(session, actor, [arrival], None, "bulk")
            free_name = next(names)


def _add_late_evidence(session: Session, actor: Actor, row: TraceRow, arrival: Arrival) -> None:
    if row.erased_at is not None:
        return
    # A late span may bring only the user's id, which is not in the fingerprint, and which erasure goes by.
    if row.fingerprint == arrival.fingerprint and load_trace(session, row.id).metadata == arrival.trace.metadata:
        return
    replace_input(session, row.id, arrival)
    row.fingerprint = arrival.fingerprint
    record_event(session, actor, "spans_added", row.id, before=row.state, after=row.state)
    if row.state == "failed":
        change_state(session, row, "queued", actor, "retried")
    if job := jobs.open_verification(session, row.id):
        if job.status == "running":
            # Its worker has the earlier evidence in hand, and must not have the last word.
            jobs.requeue(session, job)
    else:
        jobs.enqueue_verification(session, actor, [row.id], "bulk")
