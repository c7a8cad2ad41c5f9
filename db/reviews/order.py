"""Which answers a filter finds, and in what order: by risk, then age, with blind reviews mixed in.

An answer with a task is placed by the task's rank, and any other by its risk. They are two selects, merged
afterwards, so that each can walk an index and stop early.
"""

from sqlalchemy import ColumnElement, Select, and_, false, func, or_, select, true, union_all
from sqlalchemy.orm import Session

from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import database_of
from sourcedesk.db.reviews.filters import QueueFilter
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.reviews import DraftRow, QueueEntryRow
from sourcedesk.db.tables.traces import TraceRow

Ranked = Select[int, float]

_TASKS = ("sample", "second", "adjudication")


def _parts(session: Session, actor: Actor, filters: QueueFilter) -> tuple[Ranked, Ranked]:
    """Answers without a task for this actor, and answers with one."""
    entry = QueueEntryRow
    has_task = and_(entry.task.in_(_TASKS), entry.first_reviewer.is_distinct_from(actor.name))
    conditions = list(filters.conditions(database_of(session).is_sqlite))
    plain_state: ColumnElement[bool]
    task_state: ColumnElement[bool] = true()
    match filters.state:
        case "open":
            plain_state = TraceRow.needs_review == true()
        case "all":
            plain_state = true()
        case "escalated":
            task_state = entry.escalated_by.is_not(None)
            escalated = select(entry.trace_id).where(entry.escalated_by >= "").correlate(None)
            plain_state = and_(TraceRow.id.in_(escalated), TraceRow.needs_review.is_not(False))
        case "disputed":
            plain_state, task_state = false(), entry.task == "adjudication"
        case state:
            plain_state = task_state = TraceRow.state == state
    if filters.reveals_verdict:
        task_state = and_(task_state, entry.task == "adjudication")
    tasked = select(entry.trace_id).where(has_task).correlate(None)
    plain = select(TraceRow.id, TraceRow.risk).where(plain_state, TraceRow.id.not_in(tasked), *conditions)
    with_task = select(TraceRow.id, entry.rank).join(entry, entry.trace_id == TraceRow.id)
    return plain, with_task.where(has_task, task_state, *conditions)


def _first(session: Session, parts: tuple[Ranked, ...], limit: int | None) -> list[int]:
    ordered = (part.order_by(part.selected_columns[1].desc(), TraceRow.id).limit(limit) for part in parts)
    merged = sorted((-rank, trace_id) for part in ordered for trace_id, rank in session.execute(part))
    return [trace_id for _, trace_id in merged[:limit]]


def matching_ids(session: Session, actor: Actor, filters: QueueFilter, limit: int | None = None) -> list[int]:
    return _first(session, _parts(session, actor, filters), limit)


def page_of_ids(session: Session, actor: Actor, filters: QueueFilter, offset: int, limit: int) -> list[int]:
    plain, with_task = _parts(session, actor, filters)
    merged = plain.union_all(with_task)
    trace_id, rank = merged.selected_columns
    return list(session.scalars(merged.order_by(rank.desc(), trace_id).offset(offset).limit(limit)))


def count_matching(session: Session, actor: Actor, filters: QueueFilter) -> int:
    counts = (select(func.count()).select_from(part.subquery()) for part in _parts(session, actor, filters))
    return sum(session.scalars(count).one() for count in counts)


def oldest_matching(session: Session, actor: Actor, filters: QueueFilter) -> int | None:
    parts = (part.subquery() for part in _parts(session, actor, filters))
    # Adding nothing keeps the planner on the filter's index, instead of walking all traces from the oldest.
    found = (session.scalar(select(func.min(part.c[0] + 0))) for part in parts)
    return min((trace_id for trace_id in found if trace_id is not None), default=None)


def next_id(session: Session, actor: Actor, filters: QueueFilter, leaving: int | None = None) -> int | None:
    """What is assigned to the actor, then the rest, and last what they skipped, longest ago first."""
    entry = QueueEntryRow
    filters = filters.for_review()
    taken = [and_(entry.reserved_by >= "", entry.reserved_by != actor.name, entry.reserved_until > now())]
    if filters.state == "open":
        taken += [
            entry.escalated_by >= "",
            entry.task == "adjudication",
            and_(entry.assignee >= "", entry.assignee != actor.name),
        ]
    entries = select(entry.trace_id).correlate(None)
    free = [
        TraceRow.id.not_in(union_all(*map(entries.where, taken))),
        TraceRow.id != leaving,
        # Compared with true, or SQLite walks every trace by the index on `erased_at`.
        TraceRow.erased_at.is_(None) == true(),
    ]
    parts = tuple(part.where(*free) for part in _parts(session, actor, filters))

    skipped = select(DraftRow.trace_id).where(DraftRow.reviewer == actor.name, DraftRow.skipped_at.is_not(None))
    fresh = tuple(part.where(TraceRow.id.not_in(skipped)) for part in parts)
    assigned = entries.where(entry.assignee == actor.name)
    if session.scalar(assigned.limit(1)) is not None:
        for trace_id in _first(session, tuple(part.where(TraceRow.id.in_(assigned)) for part in fresh), 1):
            return trace_id
    for trace_id in _first(session, fresh, 1):
        return trace_id
    available = or_(*(DraftRow.trace_id.in_(part.with_only_columns(TraceRow.id)) for part in parts))
    return session.scalar(skipped.where(available).order_by(DraftRow.skipped_at).limit(1))
