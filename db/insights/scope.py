"""Which answers a figure is about: those that the queue finds under the same filters."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Date, Row, Select, func, select
from sqlalchemy.orm import Session

from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.reviews.filters import QueueFilter
from sourcedesk.db.reviews.order import found_by
from sourcedesk.db.tables.traces import TraceRow

EVERYTHING = QueueFilter(state="all")
DAY_RECEIVED = func.date(TraceRow.created_at, type_=Date)


def verified(filters: QueueFilter) -> QueueFilter:
    """It tells a verdict, so it also leaves out the answers that await the reader's blind review."""
    return filters.narrowed(has="report")


def in_scope(session: Session, actor: Actor, filters: QueueFilter) -> ColumnElement[bool]:
    actor.require("viewer")
    return found_by(session, actor, verified(filters))


def figures(
    database: Database, actor: Actor, filters: QueueFilter, groups: Select[*tuple[Any, ...]]
) -> Sequence[Row[*tuple[Any, ...]]]:
    """Each combination of the selected values, in order, followed by how many answers have it."""
    with database.read() as session:
        rows = groups.add_columns(TraceRow.id).where(in_scope(session, actor, filters)).subquery()
        *values, trace_id = rows.c
        query = select(*values, func.count(trace_id.distinct())).group_by(*values).order_by(*values)
        return session.execute(query).all()
