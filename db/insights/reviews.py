"""What people decided, how long it took, and how far they agree. Undone and reopened reviews are left out."""

from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from sqlalchemy import ColumnElement, Double, Select, SQLColumnExpression, cast, extract, func, select

from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.insights.scope import DAY_RECEIVED, EVERYTHING, figures, in_scope
from sourcedesk.db.reviews import facts
from sourcedesk.db.reviews.filters import QueueFilter
from sourcedesk.db.tables.repairs import RepairRow
from sourcedesk.db.tables.reviews import ReviewRow
from sourcedesk.db.tables.traces import TraceRow


@dataclass(frozen=True)
class Overrides:
    reviewed_holds: int
    by_reason: dict[str, int]

    @property
    def rate(self) -> float | None:
        return sum(self.by_reason.values()) / self.reviewed_holds if self.reviewed_holds else None


class RepairCount(NamedTuple):
    """By each answer's latest repair."""

    outcome: str
    stage: facts.RepairStage
    answers: int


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


def overrides(database: Database, actor: Actor, filters: QueueFilter = EVERYTHING) -> Overrides:
    query = select(ReviewRow.decision, facts.OVERRIDE_REASON).join(TraceRow).where(facts.IS_REVIEWED_HOLD)
    rows = figures(database, actor, filters, query)
    by_reason = {reason: count for decision, reason, count in rows if decision == "allow"}
    return Overrides(sum(count for _, _, count in rows), by_reason)


def repair_outcomes(database: Database, actor: Actor, filters: QueueFilter = EVERYTHING) -> list[RepairCount]:
    query = select(facts.REPAIR_OUTCOME, facts.REPAIR_STAGE).join_from(RepairRow, TraceRow)
    return list(map(RepairCount._make, figures(database, actor, filters, query.where(facts.IS_LATEST_REPAIR))))


def waiting_times(database: Database, actor: Actor, filters: QueueFilter = EVERYTHING) -> list[DailyTime]:
    """From a trace's arrival to a person's decision."""
    waited = cast(extract("epoch", ReviewRow.created_at) - extract("epoch", TraceRow.created_at), Double)
    return _daily_median(database, actor, filters, waited)


def reading_times(database: Database, actor: Actor, filters: QueueFilter = EVERYTHING) -> list[DailyTime]:
    """From opening an answer to deciding on it. A bulk decision opens nothing."""
    return _daily_median(database, actor, filters, ReviewRow.seconds, ~ReviewRow.bulk)


def agreement(database: Database, actor: Actor, filters: QueueFilter = EVERYTHING) -> Agreement:
    query = select(ReviewRow.decision, facts.SecondReview.decision).where(
        TraceRow.id == ReviewRow.trace_id, facts.IS_REVIEW_PAIR
    )
    return Agreement({(one, other): count for one, other, count in figures(database, actor, filters, query)})


def _daily_median(
    database: Database,
    actor: Actor,
    filters: QueueFilter,
    seconds: SQLColumnExpression[float | None],
    *among: ColumnElement[bool],
) -> list[DailyTime]:
    reviews: Select[date, float | None, int, int] = (
        select(
            DAY_RECEIVED.label("day"),
            seconds.label("seconds"),
            func.row_number().over(partition_by=DAY_RECEIVED, order_by=seconds).label("place"),
            func.count().over(partition_by=DAY_RECEIVED).label("size"),
        )
        .join_from(ReviewRow, TraceRow)
        .where(facts.IS_FIRST_REVIEW, seconds.is_not(None), *among)
    )
    with database.read() as session:
        ranked = reviews.where(in_scope(session, actor, filters)).subquery()
        middle = (2 * ranked.c.place).between(ranked.c.size, ranked.c.size + 2)
        query = select(ranked.c.day, func.avg(ranked.c.seconds), func.max(ranked.c.size)).where(middle)
        return [DailyTime._make(row) for row in session.execute(query.group_by(ranked.c.day).order_by(ranked.c.day))]
