"""Every figure is about the traces received since some day, which is also how the queue filters by date."""

from datetime import UTC, date, datetime, time

from sqlalchemy import ColumnElement, Date, func, true

from sourcedesk.db.tables.traces import TraceRow

DAY_RECEIVED = func.date(TraceRow.created_at, type_=Date)


def received_since(since: date | None) -> ColumnElement[bool]:
    return TraceRow.created_at >= datetime.combine(since, time.min, UTC) if since else true()
