"""Acting on many answers at once. There is no bulk release: nothing is released unseen.

A plan fixes which answers are meant and how they stood. What changed between plan and confirmation is left alone.
"""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from sourcedesk.core.errors import InputError
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.events.log import record_event
from sourcedesk.db.projects.members import read_roles
from sourcedesk.db.reviews.decisions import record_review
from sourcedesk.db.reviews.entries import entry_of, holder
from sourcedesk.db.reviews.filters import QueueFilter
from sourcedesk.db.reviews.order import matching_ids
from sourcedesk.db.reviews.rulings import needs_admin
from sourcedesk.db.tables.reviews import QueueEntryRow, ReviewRow
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.traces.outcomes import retry, reverify

BulkAction = Literal["accept", "reverify", "assign"]

BATCH = 100
"""Answers a transaction, so that reviewers and workers get their turn to write."""


@dataclass(frozen=True)
class Plan:
    action: BulkAction
    versions: dict[int, int]
    left_out: int

    def batches(self) -> list[list[int]]:
        ids = list(self.versions)
        return [ids[start : start + BATCH] for start in range(0, len(ids), BATCH)]


def plan_bulk(
    database: Database,
    actor: Actor,
    action: BulkAction,
    chosen: Sequence[int] | QueueFilter,
    unticked: Set[int] = frozenset(),
) -> Plan:
    actor.require("reviewer")
    with database.read() as session:
        found = matching_ids(session, actor, chosen) if isinstance(chosen, QueueFilter) else dict.fromkeys(chosen)
        ids = [trace_id for trace_id in found if trace_id not in unticked]
        versions = {trace.id: trace.version for trace in _eligible(session, actor, action, ids)}
    return Plan(action, versions, len(ids) - len(versions))


def apply_batch(database: Database, actor: Actor, plan: Plan, ids: Sequence[int], assignee: str | None = None) -> int:
    """Returns how many were acted on. With `assign`, no assignee takes an assignment away."""
    actor.require("reviewer")
    if plan.action == "reverify":
        return reverify(database, actor, ids) + retry(database, actor, ids)
    if plan.action == "assign" and assignee is not None and assignee not in possible_assignees(database, actor):
        raise InputError(f"{assignee} has no account that can review.")
    with database.transaction() as session:
        traces = [
            trace for trace in _eligible(session, actor, plan.action, ids) if trace.version == plan.versions[trace.id]
        ]
        for trace in traces:
            entry = entry_of(session, trace.id)
            if plan.action == "accept":
                record_review(session, actor, trace, entry, ReviewRow(decision="block", bulk=True), None)
            else:
                entry.assignee = assignee
                record_event(
                    session,
                    actor,
                    "assigned",
                    trace.id,
                    before=trace.state,
                    after=trace.state,
                    details={"to": assignee},
                )
        return len(traces)


def possible_assignees(database: Database, actor: Actor) -> list[str]:
    with database.read() as session:
        return sorted({actor.name, *(name for name, role in read_roles(session).items() if role != "viewer")})


def _eligible(session: Session, actor: Actor, action: BulkAction, ids: Sequence[int]) -> Iterator[TraceRow]:
    rows = select(TraceRow, QueueEntryRow).outerjoin(QueueEntryRow).where(TraceRow.erased_at.is_(None))
    for start in range(0, len(ids), 1000):
        for trace, entry in session.execute(rows.where(TraceRow.id.in_(ids[start : start + 1000]))).all():
            task = entry.task if entry else None
            if action == "accept":
                fits = trace.state == "held" and not (task or needs_admin(entry) or holder(entry, actor))
            elif action == "assign":
                fits = trace.needs_review or task is not None
            else:
                fits = trace.state != "queued"
            if fits:
                yield trace
