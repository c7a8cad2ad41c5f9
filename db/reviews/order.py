"""Which answers a filter finds, and in what order: by risk, then age, with blind reviews mixed in.

Every list, count, figure and export starts from `found_by`, so that a count opens exactly what it counted.
"""

from operator import add, sub
from typing import get_args

from sqlalchemy import ColumnElement, CompoundSelect, Select, and_, false, func, or_, select, true, union_all
from sqlalchemy.orm import Session

from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import database_of
from sourcedesk.db.reviews.blind import BLIND_TASKS
from sourcedesk.db.reviews.facts import with_row
from sourcedesk.db.reviews.filters import Listing, QueueFilter
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.reviews import DraftRow, QueueEntryRow
from sourcedesk.db.tables.traces import STATES, TraceRow

Ranked = Select[int, float]

_TASKS = (*BLIND_TASKS, "adjudication")


def found_by(session: Session, actor: Actor, filters: QueueFilter, *, sees_blind: bool = False) -> ColumnElement[bool]:
    """An answer that awaits the actor's blind review is left out wherever finding it would give its verdict away."""
    narrowing = filters.conditions(database_of(session).is_sqlite)
    return and_(_in_state(actor, filters.state) if sees_blind else _in_tab(actor, filters), *narrowing)


def awaits_blind_review(actor: Actor) -> ColumnElement[bool]:
    return with_row(QueueEntryRow.trace_id, _is_task(actor, *BLIND_TASKS))


def _is_task(actor: Actor, *tasks: str) -> ColumnElement[bool]:
    return and_(QueueEntryRow.task.in_(tasks), QueueEntryRow.first_reviewer.is_distinct_from(actor.name))


def _in_tab(actor: Actor, filters: QueueFilter) -> ColumnElement[bool]:
    return and_(_in_state(actor, filters.state), ~awaits_blind_review(actor) if filters.reveals_verdict else true())


def _in_state(actor: Actor, state: Listing) -> ColumnElement[bool]:
    entry = QueueEntryRow
    match state:
        case "open":
            return or_(_without_entry(state), with_row(entry.trace_id, _is_task(actor, *_TASKS)))
        case "escalated":
            # Compared with the empty name, since SQLite would not use the index for IS NOT NULL.
            return and_(with_row(entry.trace_id, entry.escalated_by >= ""), _in_state(actor, "open"))
        case "disputed":
            return with_row(entry.trace_id, _is_task(actor, "adjudication"))
        case "blind":
            return awaits_blind_review(actor)
        case _:
            return _without_entry(state)


def _without_entry(state: Listing) -> ColumnElement[bool]:
    """What `_in_tab` comes to for an answer that has no task and is not escalated."""
    if state == "open":
        return TraceRow.needs_review == true()
    if state == "all":
        return true()
    return TraceRow.state == state if state in STATES else false()


def _parts(session: Session, actor: Actor, filters: QueueFilter) -> tuple[Ranked, Ranked]:
    """Answers without a task, placed by risk, and those with one, by its rank. Each can walk an index and stop."""
    found, is_task = found_by(session, actor, filters), _is_task(actor, *_TASKS)
    plain = select(TraceRow.id, TraceRow.risk).where(found, ~with_row(QueueEntryRow.trace_id, is_task))
    if filters.state == "open":
        # It follows from the two conditions above, but names the index.
        plain = plain.where(TraceRow.needs_review == true())
    with_task = select(TraceRow.id, QueueEntryRow.rank).join(QueueEntryRow, QueueEntryRow.trace_id == TraceRow.id)
    return plain, with_task.where(is_task, found)


def count_by_state(session: Session, actor: Actor, filters: QueueFilter) -> dict[Listing, int]:
    """What these filters find under each value of `state`.

    Looking for every answer's entry would take most of the time, so the few that have one are counted apart.
    """
    states: tuple[Listing, ...] = get_args(Listing)
    found = found_by(session, actor, filters.narrowed(state="all"))
    plain = [func.count().filter(_without_entry(state)) for state in states]
    exact = [func.count().filter(_in_tab(actor, filters.narrowed(state=state))) for state in states]
    entry = QueueEntryRow
    has_entry = with_row(entry.trace_id, entry.task.in_(_TASKS) | (entry.escalated_by >= ""))
    counts = session.execute(select(*plain).select_from(TraceRow).where(found)).one()
    corrections = session.execute(select(*map(sub, exact, plain)).select_from(TraceRow).where(has_entry, found)).one()
    return dict(zip(states, map(add, counts, corrections), strict=True))


def _first(session: Session, parts: tuple[Ranked, ...], limit: int | None) -> list[int]:
    ordered = (part.order_by(part.selected_columns[1].desc(), TraceRow.id).limit(limit) for part in parts)
    merged = sorted((-rank, trace_id) for part in ordered for trace_id, rank in session.execute(part))
    return [trace_id for _, trace_id in merged[:limit]]


def matching_ids(session: Session, actor: Actor, filters: QueueFilter, limit: int | None = None) -> list[int]:
    return _first(session, _parts(session, actor, filters), limit)


def page_of_ids(session: Session, actor: Actor, filters: QueueFilter, offset: int, limit: int) -> list[int]:
    ranked: Ranked | CompoundSelect[int, float]
    if filters.q:
        # Each of the two parts would run the search, which costs more than sorting what it finds.
        task = and_(QueueEntryRow.trace_id == TraceRow.id, _is_task(actor, *_TASKS))
        ranked = select(TraceRow.id, func.coalesce(QueueEntryRow.rank, TraceRow.risk)).outerjoin(QueueEntryRow, task)
        ranked = ranked.where(found_by(session, actor, filters))
    else:
        ranked = union_all(*_parts(session, actor, filters))
    trace_id, rank = ranked.selected_columns
    return list(session.scalars(ranked.order_by(rank.desc(), trace_id).offset(offset).limit(limit)))


def count_matching(session: Session, actor: Actor, filters: QueueFilter) -> int:
    counts = (select(func.count()).select_from(part.subquery()) for part in _parts(session, actor, filters))
    return sum(session.scalars(count).one() for count in counts)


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
