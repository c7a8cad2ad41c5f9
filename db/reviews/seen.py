"""What a reviewer had on screen. An action names it, and is refused if the answer has moved on."""

from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from sourcedesk.db.access.actors import Actor
from sourcedesk.db.reviews.blind import BLIND_TASKS, task_for
from sourcedesk.db.reviews.entries import entry_of, holder
from sourcedesk.db.reviews.rulings import may_decide, needs_admin, require_may_decide
from sourcedesk.db.tables.reviews import ClaimLabelRow, QueueEntryRow, Task
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.traces.lookup import get_trace, require_text
from sourcedesk.db.traces.states import StaleError, StateError, require_version


@dataclass(frozen=True)
class Seen:
    trace_id: int
    version: int
    task: Task | None
    last_colleague_label: int

    @property
    def blind(self) -> bool:
        return self.task in BLIND_TASKS


def seen_now(session: Session, trace: TraceRow, entry: QueueEntryRow | None, actor: Actor) -> Seen:
    labels = select(func.max(ClaimLabelRow.id)).where(
        ClaimLabelRow.trace_id == trace.id, ClaimLabelRow.reviewer != actor.name
    )
    return Seen(trace.id, trace.version, task_for(entry, actor), session.scalar(labels) or 0)


def require_unchanged(session: Session, actor: Actor, seen: Seen) -> tuple[TraceRow, QueueEntryRow]:
    actor.require("reviewer")
    trace = get_trace(session, seen.trace_id)
    require_text(trace)
    entry = entry_of(session, trace.id)
    current = seen_now(session, trace, entry, actor)
    if current.blind and current.version != seen.version:
        # The usual explanation names the state, which would give the verdict away.
        raise StaleError("This answer changed while you had it open. Please look at it again.")
    require_version(trace, seen.version)
    if current != seen:
        raise StaleError("A colleague worked on this answer while you had it open. Their work stands.")
    if colleague := holder(entry, actor):
        raise StaleError(f"{colleague} has this answer open now, so nothing was changed.")
    return trace, entry


def waits(trace: TraceRow, seen: Seen) -> bool:
    return trace.needs_review or seen.task is not None


def is_open_to(session: Session, actor: Actor, trace: TraceRow, entry: QueueEntryRow | None, seen: Seen) -> bool:
    """Whether the answer waits for a review that this actor may give."""
    if _is_second_opinion(entry, seen):
        return actor.has("reviewer")
    return waits(trace, seen) and may_decide(session, actor, trace.id, entry)


def require_open_to(session: Session, actor: Actor, seen: Seen) -> tuple[TraceRow, QueueEntryRow]:
    """For labelling and deciding. A decided answer is read-only until it is reopened."""
    trace, entry = require_unchanged(session, actor, seen)
    if not waits(trace, seen):
        raise StateError(f"This answer is {trace.state} and does not wait for review.")
    if not _is_second_opinion(entry, seen):
        require_may_decide(session, actor, trace.id, entry)
    return trace, entry


def _is_second_opinion(entry: QueueEntryRow | None, seen: Seen) -> bool:
    """It changes no decision, so any reviewer may give one even after a ruling."""
    return seen.task == "second" and not needs_admin(entry)
