"""Which answers hide their verdict, and from whom."""

from sqlalchemy import ColumnElement, SQLColumnExpression, exists
from sqlalchemy.orm import Session, aliased

from sourcedesk.db.access.actors import Actor, NotAllowedError
from sourcedesk.db.tables.reviews import QueueEntryRow, Task

BLIND_TASKS = ("sample", "second")


def task_for(entry: QueueEntryRow | None, actor: Actor) -> Task | None:
    """A second review is no task for whoever gave the first."""
    return None if entry is None or entry.first_reviewer == actor.name else entry.task


def is_blind(trace_id: SQLColumnExpression[int], actor: Actor | None = None) -> ColumnElement[bool]:
    """True while a blind review of the trace is pending; with an actor, one that they could give."""
    entry = aliased(QueueEntryRow)
    pending = exists().where(entry.trace_id == trace_id, entry.task.in_(BLIND_TASKS))
    return pending if actor is None else pending.where(entry.first_reviewer.is_distinct_from(actor.name))


def is_kept_blind(actor: Actor) -> bool:
    """Whether the API hides a pending blind review's verdict from this caller.

    Tokens are programs, and an admin can export everything. A single-user desk's programs call as its admin.
    """
    return actor.role == "reviewer" and not actor.is_token


def require_not_blind(session: Session, actor: Actor, trace_id: int) -> None:
    if task_for(session.get(QueueEntryRow, trace_id), actor) in BLIND_TASKS:
        raise NotAllowedError("This answer awaits your blind review, and this would show its verdict. Review it first.")
