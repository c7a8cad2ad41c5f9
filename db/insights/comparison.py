"""Answers side by side by the value of one metadata key, such as a prompt's version."""

from dataclasses import dataclass

from sqlalchemy import func, select

from sourcedesk.core.calibration.arrays import Estimate, estimate
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.insights.scope import EVERYTHING, in_scope
from sourcedesk.db.reviews.facts import HAS, Fact
from sourcedesk.db.reviews.filters import QueueFilter
from sourcedesk.db.tables.traces import TraceMetadataRow, TraceRow

MOST_GROUPS = 12
_COUNTED: tuple[Fact, ...] = ("report", "review", "hold", "fault", "wrong_source")


@dataclass(frozen=True)
class Group:
    value: str
    answers: dict[Fact, int]

    def share(self, fact: Fact) -> Estimate:
        """Of its verified answers, with an exact 95% interval."""
        return estimate(self.answers[fact] / self.answers["report"], self.answers["report"])


@dataclass(frozen=True)
class Comparison:
    key: str
    groups: list[Group]
    """Those with the most answers, in the order in which they first came in."""
    values: int
    """How many values the key has in all."""


def compare(database: Database, actor: Actor, key: str, filters: QueueFilter = EVERYTHING) -> Comparison:
    tags = select(TraceMetadataRow.value, TraceMetadataRow.trace_id).where(TraceMetadataRow.key == key)
    tagged = tags.distinct().subquery()
    counts = (func.count().filter(HAS[fact]) for fact in _COUNTED)
    query = (
        select(func.min(TraceRow.id), tagged.c.value, func.count().over(), *counts)
        .join_from(tagged, TraceRow, TraceRow.id == tagged.c.trace_id)
        .group_by(tagged.c.value)
        .order_by(func.count().desc(), tagged.c.value)
        .limit(MOST_GROUPS)
    )
    with database.read() as session:
        rows = sorted(session.execute(query.where(in_scope(session, actor, filters))))
    groups = [Group(value, dict(zip(_COUNTED, answers, strict=True))) for _, value, _, *answers in rows]
    return Comparison(key, groups, rows[0][2] if rows else 0)
