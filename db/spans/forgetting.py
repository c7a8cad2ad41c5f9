"""Deleting spans. Each repeats the whole conversation so far, so they are kept only while late ones may join them."""

from collections.abc import Iterable, Sequence
from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from sourcedesk.db.engine.database import Database
from sourcedesk.db.spans.options import SpanOptions
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.spans import SpanGroupRow, SpanRow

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


def _delete(session: Session, group_ids: Sequence[int]) -> None:
    session.execute(delete(SpanRow).where(SpanRow.group_id.in_(group_ids)))
    session.execute(delete(SpanGroupRow).where(SpanGroupRow.id.in_(group_ids)))
