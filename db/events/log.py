"""Writing to the event log. Each event's hash covers its content and the hash before it, whatever its project."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from sourcedesk.db.access.actors import Actor
from sourcedesk.db.projects.project import DEFAULT_PROJECT
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.events import EventRow
from sourcedesk.db.tables.scope import project_of, within
from sourcedesk.db.tables.traces import State, TraceRow

FIRST_LINK = "0" * 64

ERASED = "erased"
UPLOAD_ERASED = "upload_erased"
DOCUMENT_ERASED = "document_erased"
TURN_ERASED = "earlier_turn_erased"
SPANS_ERASED = "spans_erased"
PROJECT_REMOVED = "project_removed"
RESTORED = "restored"
ERASURES = (ERASED, UPLOAD_ERASED, TURN_ERASED, DOCUMENT_ERASED, SPANS_ERASED, PROJECT_REMOVED)


def record_event(
    session: Session,
    actor: Actor,
    kind: str,
    trace_id: int | None = None,
    *,
    before: State | None = None,
    after: State | None = None,
    details: Mapping[str, Any] | None = None,
) -> EventRow:
    """Append an event in the caller's transaction. It can never be erased, so `details` holds no free text."""
    last_id, last_hash = _head(session)
    event = EventRow(
        id=last_id + 1,
        project_id=_project(session, trace_id),
        at=now(),
        actor=actor.name,
        kind=kind,
        trace_id=trace_id,
        state_before=before,
        state_after=after,
        # Hashed as it will read back.
        details=json.loads(json.dumps(dict(details or {}), default=str)),
    )
    event.hash = chain_hash(last_hash, event)
    session.add(event)
    session.info["last_event"] = event
    return event


def record_desk_event(session: Session, actor: Actor, kind: str, *, details: Mapping[str, Any] | None = None) -> None:
    """For what belongs to no project, such as a sign-in."""
    with within(session, None):
        record_event(session, actor, kind, details=details)


def latest_event(session: Session, *kinds: str) -> EventRow | None:
    return session.scalar(select(EventRow).where(EventRow.kind.in_(kinds)).order_by(EventRow.id.desc()).limit(1))


def hashed_fields(event: EventRow) -> dict[str, Any]:
    # Events from before there were projects have no such field, and all are of the default one or of the desk.
    project = {} if event.project_id in (None, DEFAULT_PROJECT.id) else {"project": event.project_id}
    return {
        **project,
        "id": event.id,
        "at": event.at.isoformat(timespec="microseconds"),
        "actor": event.actor,
        "kind": event.kind,
        "trace": event.trace_id,
        "state_before": event.state_before,
        "state_after": event.state_after,
        "details": event.details,
    }


def chain_hash(previous: str, event: EventRow) -> str:
    content = json.dumps(hashed_fields(event), sort_keys=True, separators=(",", ":"))
    return hashlib.sha256((previous + content).encode()).hexdigest()


def _project(session: Session, trace_id: int | None) -> int | None:
    project_id = project_of(session)
    return session.get_one(TraceRow, trace_id).project_id if project_id is None and trace_id else project_id


def _head(session: Session) -> tuple[int, str]:
    # Nobody else writes during this transaction, so its own last event is the head unless that was rolled back.
    last: EventRow | None = session.info.get("last_event")
    if last is not None and last in session:
        return last.id, last.hash
    newest = select(EventRow.id, EventRow.hash).order_by(EventRow.id.desc()).limit(1)
    head = session.execute(newest.execution_options(all_projects=True)).first()
    return (head.id, head.hash) if head else (0, FIRST_LINK)
