"""What the verifier decided, by its latest run on each original answer."""

from datetime import date
from typing import NamedTuple

from sqlalchemy import func, select

from sourcedesk.core.report import Decision, Verdict
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.insights.period import DAY_RECEIVED, received_since
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.tables.verification import VerdictRow


class DailyDecisions(NamedTuple):
    day: date
    decision: Decision
    answers: int


class ToolVerdicts(NamedTuple):
    tool: str | None
    """That of the claim's real source, else of its credited one."""
    verdict: Verdict
    claims: int


class Confusion(NamedTuple):
    credited_tool: str | None
    """None where the answer credits a source that was never consulted."""
    real_tool: str
    claims: int


def decisions_by_day(database: Database, actor: Actor, since: date | None = None) -> list[DailyDecisions]:
    actor.require("viewer")
    query = (
        select(DAY_RECEIVED, TraceRow.decision, func.count())
        .where(TraceRow.decision.is_not(None), received_since(since))
        .group_by(DAY_RECEIVED, TraceRow.decision)
        .order_by(DAY_RECEIVED, TraceRow.decision)
    )
    with database.read() as session:
        return [DailyDecisions._make(row) for row in session.execute(query)]


def verdicts_by_tool(database: Database, actor: Actor, since: date | None = None) -> list[ToolVerdicts]:
    actor.require("viewer")
    tool = func.coalesce(VerdictRow.source_tool, VerdictRow.stated_tool)
    query = (
        select(tool, VerdictRow.verdict, func.count())
        .join(TraceRow, TraceRow.run_id == VerdictRow.run_id)
        .where(VerdictRow.verdict != "not_a_claim", received_since(since))
        .group_by(tool, VerdictRow.verdict)
    )
    with database.read() as session:
        return [ToolVerdicts._make(row) for row in session.execute(query)]


def confused_tools(database: Database, actor: Actor, since: date | None = None) -> list[Confusion]:
    """Claims that one tool supports and the answer credits to another, or to another call of the same."""
    actor.require("viewer")
    query = (
        select(VerdictRow.stated_tool, VerdictRow.source_tool, func.count())
        .join(TraceRow, TraceRow.run_id == VerdictRow.run_id)
        .where(VerdictRow.verdict == "wrong_source", VerdictRow.source_tool.is_not(None), received_since(since))
        .group_by(VerdictRow.stated_tool, VerdictRow.source_tool)
    )
    with database.read() as session:
        return [Confusion._make(row) for row in session.execute(query)]
