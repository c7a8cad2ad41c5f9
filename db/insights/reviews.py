"""What people decided, how long it took, and how far they agree. Undone and reopened reviews are left out."""

from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from sqlalchemy import ColumnElement, Double, SQLColumnExpression, cast, extract, func, select
from sqlalchemy.orm import aliased

from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.insights.period import DAY_RECEIVED, received_since
from sourcedesk.db.tables.repairs import RepairRow
from sourcedesk.db.tables.reviews import ReviewRow
from sourcedesk.db.tables.traces import TraceRow

_FIRST_REVIEW = (ReviewRow.status == "standing") & (ReviewRow.round == "first")


@dataclass(frozen=True)
class Overrides:
    reviewed_holds: int
    by_reason: dict[str, int]

    @property
    def rate(self) -> float | None:
        return sum(self.by_reason.values()) / self.reviewed_holds if self.reviewed_holds else None


class RepairCount(NamedTuple):
    outcome: str | None
    status: str
    repairs: int


class DailyTime(NamedTuple):
    day: date
    median_seconds: float
    reviews: int


@dataclass(frozen=True)
class Agreement:
    pairs: dict[tuple[str, str], int]
    """Answers, by the first and the second reviewer's decision."""

    @property
    def size(self) -> int:
        return sum(self.pairs.values())

    @property
    def observed(self) -> float:
        return sum(count for (first, second), count in self.pairs.items() if first == second) / self.size

    @property
    def kappa(self) -> float | None:
        """Cohen's. None where every decision was the same, since chance then explains all of the agreement."""
        if not self.size:
            return None
        first, second = (
            sum(count for pair, count in self.pairs.items() if pair[side] == "allow") / self.size for side in (0, 1)
        )
        chance = first * second + (1 - first) * (1 - second)
        return (self.observed - chance) / (1 - chance) if chance < 1 else None


def overrides(database: Database, actor: Actor, since: date | None = None) -> Overrides:
    actor.require("viewer")
    query = (
        select(ReviewRow.decision, ReviewRow.reason, func.count())
        .join(TraceRow)
        .where(_FIRST_REVIEW, ReviewRow.machine_decision != "allow", received_since(since))
        .group_by(ReviewRow.decision, ReviewRow.reason)
    )
    with database.read() as session:
        rows = session.execute(query).all()
    by_reason = {reason or "other": count for decision, reason, count in rows if decision == "allow"}
    return Overrides(sum(count for _, _, count in rows), by_reason)


def repair_outcomes(database: Database, actor: Actor, since: date | None = None) -> list[RepairCount]:
    actor.require("viewer")
    query = select(RepairRow.outcome, RepairRow.status, func.count()).join(TraceRow).where(received_since(since))
    with database.read() as session:
        return [RepairCount._make(row) for row in session.execute(query.group_by(RepairRow.outcome, RepairRow.status))]


def waiting_times(database: Database, actor: Actor, since: date | None = None) -> list[DailyTime]:
    """From a trace's arrival to a person's decision."""
    waited = cast(extract("epoch", ReviewRow.created_at) - extract("epoch", TraceRow.created_at), Double)
    return _daily_median(database, actor, waited, received_since(since))


def reading_times(database: Database, actor: Actor, since: date | None = None) -> list[DailyTime]:
    """From opening an answer to deciding on it. A bulk decision opens nothing."""
    return _daily_median(database, actor, ReviewRow.seconds, received_since(since) & ~ReviewRow.bulk)


def agreement(database: Database, actor: Actor, since: date | None = None) -> Agreement:
    actor.require("viewer")
    second = aliased(ReviewRow)
    query = (
        select(ReviewRow.decision, second.decision, func.count())
        .select_from(ReviewRow)
        .join(TraceRow, TraceRow.id == ReviewRow.trace_id)
        .join(second, second.trace_id == ReviewRow.trace_id)
        .where(_FIRST_REVIEW, second.round == "second", second.status == "standing", received_since(since))
        .group_by(ReviewRow.decision, second.decision)
    )
    with database.read() as session:
        return Agreement({(one, other): count for one, other, count in session.execute(query)})


def _daily_median(
    database: Database, actor: Actor, seconds: SQLColumnExpression[float | None], among: ColumnElement[bool]
) -> list[DailyTime]:
    actor.require("viewer")
    ranked = (
        select(
            DAY_RECEIVED.label("day"),
            seconds.label("seconds"),
            func.row_number().over(partition_by=DAY_RECEIVED, order_by=seconds).label("place"),
            func.count().over(partition_by=DAY_RECEIVED).label("size"),
        )
        .join_from(ReviewRow, TraceRow)
        .where(_FIRST_REVIEW, seconds.is_not(None), among)
        .subquery()
    )
    middle = (2 * ranked.c.place).between(ranked.c.size, ranked.c.size + 2)
    query = select(ranked.c.day, func.avg(ranked.c.seconds), func.max(ranked.c.size)).where(middle)
    with database.read() as session:
        return [DailyTime._make(row) for row in session.execute(query.group_by(ranked.c.day).order_by(ranked.c.day))]
