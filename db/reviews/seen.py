"""What a reviewer had on screen. An action names it, and is refused if the answer has moved on."""

from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from sourcedesk.db.access.actors import Actor
from sourcedesk.db.reviews.blind import BLIND_TASKS, task_for
from sourcedesk.db.reviews.entries import entry_of, holder
from sourcedesk.db.tables.reviews import ClaimLabelRow, QueueEntryRow, Task
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.traces.lookup import get_trace, require_text
from sourcedesk.db.traces.states import StaleError, require_version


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
