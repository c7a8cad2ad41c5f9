"""Deleting spans. Each repeats the whole conversation so far, so they are kept only while late ones may join them."""

from collections.abc import Iterable, Sequence
from datetime import timedelta

from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.orm import Session

from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.events.log import SPANS_ERASED, record_event
from sourcedesk.db.spans.options import SpanOptions
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.spans import SpanGroupRow, SpanRow
from sourcedesk.db.traces.lookup import find_traces, in_batches

_GROUPS_AT_ONCE = 100


def forget_old_spans(database: Database, options: SpanOptions) -> None:
    is_old = SpanGroupRow.last_span_at < now() - timedelta(seconds=options.otlp_keep_seconds)
    old = select(SpanGroupRow.id).where(is_old, SpanGroupRow.due_at.is_(None)).limit(_GROUPS_AT_ONCE)
    while True:
        with database.read() as session:
            if session.scalar(old) is None:
                return
        with database.transaction() as session:
            _delete(session, session.scalars(old).all())


def forget_spans_of(session: Session, trace_names: Iterable[str]) -> None:
    """For traces whose text is being erased. A run's second answer is named `<its id>.2`."""
    named = SpanGroupRow.name.in_({name.partition(".")[0] for name in trace_names})
    _delete(session, session.scalars(select(SpanGroupRow.id).where(named)).all())


def erase_spans(session: Session, actor: Actor, which: ColumnElement[bool]) -> None:
    """For spans that no erased trace accounts for. The event is what gets their bytes scrubbed."""
    if group_ids := session.scalars(select(SpanGroupRow.id).where(which)).all():
        for ids in in_batches(group_ids):
            _delete(session, ids)
        record_event(session, actor, SPANS_ERASED, details={"traces": len(group_ids)})


def erase_spans_of_erased(session: Session, actor: Actor) -> None:
    """A backup may hold the spans of a trace that was made of them, and erased, only later."""
    for names in in_batches(session.scalars(select(SpanGroupRow.name)).all()):
        erased = [name for name, row in find_traces(session, names).items() if row.erased_at]
        erase_spans(session, actor, SpanGroupRow.name.in_(erased))


def _delete(session: Session, group_ids: Sequence[int]) -> None:
    session.execute(delete(SpanRow).where(SpanRow.group_id.in_(group_ids)))
    session.execute(delete(SpanGroupRow).where(SpanGroupRow.id.in_(group_ids)))
