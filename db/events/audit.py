"""Reading the event log: browsing it, exporting it, and checking its hash chain."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, TypeVar

from sqlalchemy import Select, func, select

from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.events.log import FIRST_LINK, chain_hash, hashed_fields
from sourcedesk.db.events.seal_check import broken_seal
from sourcedesk.db.tables.events import EventRow
from sourcedesk.db.tables.traces import State, TraceRow
from sourcedesk.db.traces.lookup import pseudonym

_PAGE = 2000

_Query = TypeVar("_Query", bound=Select[*tuple[Any, ...]])


@dataclass(frozen=True)
class LoggedEvent:
    id: int
    at: datetime
    actor: str
    kind: str
    trace_id: int | None
    trace_name: str | None
    state_before: State | None
    state_after: State | None
    details: dict[str, Any]
    hash: str


@dataclass(frozen=True)
class ChainCheck:
    events: int
    """How many were found sound."""
    head: str
    """The last sound event's hash. Kept elsewhere, it later proves that the log up to here was not rewritten."""
    problem: str | None = None


def list_events(
    database: Database,
    actor: Actor,
    *,
    trace: str | None = None,
    kind: str | None = None,
    by: str | None = None,
    before_id: int | None = None,
    limit: int = 100,
) -> list[LoggedEvent]:
    """Newest first. For the next page, pass the last one's id as `before_id`."""
    actor.require("admin")
    events = _with_desk_events(select(EventRow, TraceRow.name).outerjoin(TraceRow), database, actor)
    if trace:
        events = events.where(TraceRow.name.in_((trace, pseudonym(trace))))
    for column, wanted in ((EventRow.kind, kind), (EventRow.actor, by)):
        if wanted:
            events = events.where(column == wanted)
    if before_id is not None:
        events = events.where(EventRow.id < before_id)
    with database.read() as session:
        rows = session.execute(events.order_by(EventRow.id.desc()).limit(limit))
        return [_logged(event, name) for event, name in rows]


def event_kinds(database: Database, actor: Actor) -> list[str]:
    actor.require("admin")
    with database.read() as session:
        return sorted(session.scalars(_with_desk_events(select(EventRow.kind).distinct(), database, actor)))


def export_events(database: Database, actor: Actor) -> Iterator[str]:
    """JSON Lines, oldest first, with all that is needed to check the chain elsewhere.

    The chain runs through all projects, so an admin of one project gets only its links.
    """
    actor.require("admin")
    if actor.is_desk_admin:
        database = database.across_projects()
    return (
        json.dumps(hashed_fields(event) | {"trace_name": name, "hash": event.hash}) + "\n"
        for event, name in _in_order(database)
    )


def check_events(database: Database, actor: Actor, *, anchor: str | None = None) -> ChainCheck:
    """Recompute every hash, those of releases too.

    `anchor` is a head from an earlier check, which must still be in the chain.
    """
    actor.require_desk_admin()
    database = database.across_projects()
    count, head = 0, FIRST_LINK
    anchored = anchor in (None, FIRST_LINK)
    try:
        for event, _ in _in_order(database):
            if event.id != count + 1:
                return ChainCheck(count, head, f"Event {count + 1} is missing.")
            if chain_hash(head, event) != event.hash:
                return ChainCheck(count, head, f"Event {event.id} was changed after it was written.")
            count, head = event.id, event.hash
            anchored = anchored or head == anchor
    except (ValueError, TypeError):
        return ChainCheck(count, head, f"An event after number {count} was changed, and can no longer be read.")
    if not anchored:
        return ChainCheck(count, head, "The anchor is not in the chain: the log was cut short or written anew.")
    return ChainCheck(count, head, _state_without_its_event(database) or broken_seal(database))


def _with_desk_events(events: _Query, database: Database, actor: Actor) -> _Query:
    """The desk's admins see sign-ins, accounts and the like beside the events of the project."""
    if not actor.is_desk_admin or database.project is None:
        return events
    is_shown = func.coalesce(EventRow.project_id, database.project.id) == database.project.id
    return events.where(is_shown).execution_options(all_projects=True)


def _logged(event: EventRow, trace_name: str | None) -> LoggedEvent:
    stored = {field.name: getattr(event, field.name) for field in fields(LoggedEvent) if field.name != "trace_name"}
    return LoggedEvent(**stored, trace_name=trace_name)


def _state_without_its_event(database: Database) -> str | None:
    """A chain cut short is still a chain, but it no longer explains the states that the traces are in."""
    logged = select(EventRow.state_after).where(EventRow.trace_id == TraceRow.id, EventRow.state_after.is_not(None))
    last = logged.order_by(EventRow.id.desc()).limit(1).scalar_subquery()
    with database.read() as session:
        trace = session.scalar(select(TraceRow).where(TraceRow.state.is_distinct_from(last)).limit(1))
    return f"The trace {trace.name} is {trace.state}, which is not what its last event says." if trace else None


def _in_order(database: Database) -> Iterator[tuple[EventRow, str | None]]:
    """A page to a transaction, so that a slow reader keeps no snapshot open."""
    events = select(EventRow, TraceRow.name).outerjoin(TraceRow).order_by(EventRow.id).limit(_PAGE)
    after = None
    while True:
        with database.read() as session:
            page = session.execute(events if after is None else events.where(EventRow.id > after)).all()
        if not page:
            return
        yield from ((event, name) for event, name in page)
        after = page[-1][0].id
