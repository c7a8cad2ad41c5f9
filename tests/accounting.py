"""Checks that nothing was lost or doubled, in a database where each trace was queued once."""

from sqlalchemy import func, select

from sourcedesk.db.access.actors import SYSTEM
from sourcedesk.db.events.audit import check_events
from sourcedesk.db.tables.events import EventRow
from sourcedesk.db.tables.jobs import JobRow
from sourcedesk.db.tables.reviews import ReviewRow
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.tables.verification import RunRow

DECISIONS = ("overridden", "block_accepted")


def _count(table, *conditions):
    return select(func.count()).where(table.trace_id == TraceRow.id, *conditions).scalar_subquery()


def discrepancies(database):
    """The names of the traces that break each rule. Empty when all is well."""
    failed = TraceRow.state == "failed"
    overrides = _count(ReviewRow, ReviewRow.decision == "allow")
    rules = {
        "was not ingested once": _count(EventRow, EventRow.kind == "ingested") != 1,
        "has not one finished job": _count(JobRow, JobRow.status.in_(("done", "failed"))) != 1,
        "has not one outcome": _count(EventRow, EventRow.kind.in_(("verified", "reverified", "failed"))) != 1,
        "has not one report": ~failed & (_count(RunRow) != 1),
        "failed, but has a report or no cause": failed & ((_count(RunRow) > 0) | TraceRow.failure.is_(None)),
        "was decided twice": _count(ReviewRow) > 1,
        "has reviews and events that differ": _count(ReviewRow) != _count(EventRow, EventRow.kind.in_(DECISIONS)),
        "was released by nobody": (TraceRow.state == "released")
        & TraceRow.decision.is_distinct_from("allow")
        & (overrides == 0),
    }
    with database.read() as session:
        found = {rule: list(session.scalars(select(TraceRow.name).where(broken))) for rule, broken in rules.items()}
    found["breaks the event log"] = check_events(database, SYSTEM).problem
    return {rule: traces for rule, traces in found.items() if traces}
