"""What the verifier decided, by its latest run on each original answer."""

from datetime import date
from typing import Any, NamedTuple

from sqlalchemy import Select, SQLColumnExpression, select

from sourcedesk.core.report import Decision, Verdict
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.insights.scope import DAY_RECEIVED, EVERYTHING, figures
from sourcedesk.db.reviews.facts import CLAIM_TOOL, CREDITED_TOOL
from sourcedesk.db.reviews.filters import QueueFilter
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.tables.verification import VerdictRow


class DailyDecisions(NamedTuple):
    day: date
    decision: Decision
    answers: int


class ToolVerdicts(NamedTuple):
    tool: str
    verdict: Verdict
    answers: int
    """Those that have at least one such claim."""


class Confusion(NamedTuple):
    credited_tool: str
    """`NO_TOOL` where the answer credits a source that was never consulted."""
    real_tool: str
    answers: int


def decisions_by_day(database: Database, actor: Actor, filters: QueueFilter = EVERYTHING) -> list[DailyDecisions]:
    return list(map(DailyDecisions._make, figures(database, actor, filters, select(DAY_RECEIVED, TraceRow.decision))))


def verdicts_by_tool(database: Database, actor: Actor, filters: QueueFilter = EVERYTHING) -> list[ToolVerdicts]:
    claims = _claims(filters, CLAIM_TOOL, VerdictRow.verdict).where(VerdictRow.verdict != "not_a_claim")
    return list(map(ToolVerdicts._make, figures(database, actor, filters, claims)))


def confused_tools(database: Database, actor: Actor, filters: QueueFilter = EVERYTHING) -> list[Confusion]:
    """Claims that one tool supports and the answer credits to another, or to another call of the same."""
    claims = _claims(filters, CREDITED_TOOL, CLAIM_TOOL).where(VerdictRow.verdict == "wrong_source")
    return list(map(Confusion._make, figures(database, actor, filters, claims)))


def _claims(filters: QueueFilter, *values: SQLColumnExpression[Any]) -> Select[*tuple[Any, ...]]:
    claims = select(*values).join_from(VerdictRow, TraceRow, TraceRow.run_id == VerdictRow.run_id)
    return claims.where(*filters.claim_conditions())
