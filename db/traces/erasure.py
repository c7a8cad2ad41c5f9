"""Erasing the text of traces. Their ids, states, verdicts and events stay.

What to erase is read from the schema: the erasable columns of every row that leads to the trace by foreign keys.
A new table is covered without being listed here.
"""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, Table, delete, select, update
from sqlalchemy.orm import Session

from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.scrub import ERASED, latest_event, scrub
from sourcedesk.db.events.log import record_event
from sourcedesk.db.queue.jobs import OPEN
from sourcedesk.db.spans.forgetting import forget_spans_of
from sourcedesk.db.tables.base import Base, ErasableJSON, ErasableText, now
from sourcedesk.db.tables.jobs import JobRow
from sourcedesk.db.tables.traces import RefusalRow, State, TraceRow, UploadRow
from sourcedesk.db.traces.contents import delete_unused, list_columns
from sourcedesk.db.traces.lookup import in_batches, trace_ids
from sourcedesk.db.traces.states import change_state

# With no text there is nothing left to verify or to review, so an undecided answer is closed without a release.
_CLOSED_AS: dict[State, State] = {"queued": "failed", "held": "rejected"}


def erase(database: Database, actor: Actor, names: Iterable[str | int]) -> int:
    """Returns how many were erased now. An unknown id is an error before anything is erased."""
    actor.require("admin")
    count = _erase_all(database, actor, trace_ids(database, names, TraceRow.erased_at.is_(None)), "request")
    scrub(database)
    return count


def erase_expired(database: Database, actor: Actor, days: float, *, scrub_at_once: bool = True) -> int:
    """Erase whatever came in more than this many days ago, decided or not."""
    actor.require("admin")
    with database.transaction() as session:
        _erase_uploads(session, UploadRow.created_at < now() - timedelta(days=days))
    count = _erase_all(database, actor, expired(database, days), "retention")
    scrub(database, at_once=scrub_at_once)
    return count


def expired(database: Database, days: float) -> list[int]:
    return trace_ids(database, None, TraceRow.erased_at.is_(None), TraceRow.created_at < now() - timedelta(days=days))


def latest_erasure(database: Database) -> int:
    """A number that changes with each erasure, by which a process knows to empty its caches."""
    with database.read() as session:
        event = latest_event(session, ERASED)
    return event.id if event else 0


def erasable_columns(table: Table) -> dict[str, Any]:
    """Each with the value that it is left with."""
    erasable = (column for column in table.columns if isinstance(column.type, ErasableText | ErasableJSON))
    return {c.name: None if c.nullable else {} if isinstance(c.type, ErasableJSON) else "" for c in erasable}


def rows_of(table: Table, ids: Sequence[int], _passed: tuple[Table, ...] = ()) -> ColumnElement[bool] | None:
    """The condition that picks this table's rows about these traces, or None where it has nothing to do with any."""
    if table is TraceRow.__table__:
        return TraceRow.id.in_(ids)
    keys = sorted(
        table.foreign_keys, key=lambda key: (key.parent.nullable, key.column.table.name != "traces", str(key))
    )
    for key in keys:
        parent = key.column.table
        if parent is TraceRow.__table__:
            return key.parent.in_(ids)
        if parent not in (table, *_passed) and (found := rows_of(parent, ids, (table, *_passed))) is not None:
            return key.parent.in_(select(key.column).where(found))
    return None


def _erase_all(database: Database, actor: Actor, chosen: Sequence[int], cause: str) -> int:
    count = 0
    for ids in in_batches(chosen, 50):
        with database.transaction() as session:
            count += _erase(session, actor, ids, cause)
    return count


def _erase(session: Session, actor: Actor, ids: Sequence[int], cause: str) -> int:
    traces = session.scalars(select(TraceRow).where(TraceRow.id.in_(ids), TraceRow.erased_at.is_(None))).all()
    for trace in traces:
        if closed := _CLOSED_AS.get(trace.state):
            change_state(session, trace, closed, actor, ERASED, details={"cause": cause})
        else:
            record_event(
                session, actor, ERASED, trace.id, before=trace.state, after=trace.state, details={"cause": cause}
            )
            trace.needs_review = False
            trace.version += 1
        trace.erased_at = now()
    open_jobs = update(JobRow).where(JobRow.trace_id.in_(ids), JobRow.status.in_(OPEN))
    session.execute(open_jobs.values(status="cancelled", finished_at=now()))
    session.flush()

    deleted = {mapper.local_table for mapper in Base.registry.mappers if mapper.class_.deleted_on_erasure}
    lists: set[int] = set()
    for table in reversed(Base.metadata.sorted_tables):
        if (rows := rows_of(table, ids)) is None:
            continue
        for column in list_columns(table):
            lists.update(session.scalars(select(column).where(rows, column.is_not(None))))
        if table in deleted:
            session.execute(delete(table).where(rows))
        elif blanks := erasable_columns(table) | {column.name: None for column in list_columns(table)}:
            session.execute(update(table).where(rows).values(blanks))
    delete_unused(session, lists)
    forget_spans_of(session, [trace.name for trace in traces])
    # Nothing says which traces a file held when all of them were known already, so it may have been these.
    only_repeats = (UploadRow.stored == 0) & (UploadRow.duplicates > 0) & UploadRow.finished_at.is_not(None)
    _erase_uploads(session, UploadRow.id.in_({trace.upload_id for trace in traces}) | only_repeats)
    return len(traces)


def _erase_uploads(session: Session, which: ColumnElement[bool]) -> None:
    """A file's name may say whom it is about, so it goes with the last of its traces."""
    has_text = select(TraceRow.id).where(TraceRow.upload_id == UploadRow.id, TraceRow.erased_at.is_(None)).exists()
    for ids in in_batches(session.scalars(select(UploadRow.id).where(which, UploadRow.name != "", ~has_text)).all()):
        session.execute(delete(RefusalRow).where(RefusalRow.upload_id.in_(ids)))
        session.execute(update(UploadRow).where(UploadRow.id.in_(ids)).values(name=""))
