"""What became of the traces that came as spans, and what an admin should do about it."""

import logging
from datetime import timedelta
from typing import get_args

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from sourcedesk.db.engine.database import Database
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.spans import SpanGroupRow, SpanOutcome, SpanTallyRow

log = logging.getLogger(__name__)

_FAULTS: tuple[SpanOutcome, ...] = ("no_content", "unreadable")
_ADVICE_LASTS = timedelta(days=1)


def count_outcome(session: Session, group: SpanGroupRow, outcome: SpanOutcome, cause: str) -> None:
    """A trace counts once, under its latest outcome."""
    if group.outcome in (outcome, "stored"):
        return
    if group.outcome:
        session.get_one(SpanTallyRow, (group.outcome, group.project_id)).traces -= 1
    tally = session.get(SpanTallyRow, (outcome, group.project_id)) or SpanTallyRow(outcome=outcome, traces=0)
    if outcome in _FAULTS and (not tally.traces or now() - tally.last_at > timedelta(minutes=10)):
        log.warning("an OpenTelemetry trace cannot be verified", extra={"otel_trace": group.name, "cause": cause})
    tally.traces, tally.last_at, tally.last_cause = tally.traces + 1, now(), cause
    session.add(tally)
    group.outcome = outcome


def span_counts(database: Database) -> dict[str, int]:
    """Traces by outcome, and under `waiting` those that have none yet."""
    with database.read() as session:
        waiting = select(func.count()).where(SpanGroupRow.due_at.is_not(None), SpanGroupRow.outcome.is_(None))
        totals = select(SpanTallyRow.outcome, func.sum(SpanTallyRow.traces)).group_by(SpanTallyRow.outcome)
        counted = {outcome: int(traces) for outcome, traces in session.execute(totals)}
        by_outcome = {outcome: counted.get(outcome, 0) for outcome in get_args(SpanOutcome)}
        return {"waiting": session.execute(waiting).scalar_one(), **by_outcome}


def span_advice(database: Database) -> list[str]:
    """A sentence for each fault of the last day that kept an agent's answers from being verified."""
    recent = (SpanTallyRow.outcome.in_(_FAULTS), SpanTallyRow.traces > 0, SpanTallyRow.last_at > now() - _ADVICE_LASTS)
    with database.read() as session:
        return [
            f"OpenTelemetry traces that could not be verified: {tally.traces:,}. In the latest, {tally.last_cause}."
            for tally in session.scalars(select(SpanTallyRow).where(*recent).order_by(SpanTallyRow.outcome))
        ]
