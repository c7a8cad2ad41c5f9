"""The life of an answer. `change_state` is the only way in which a trace's standing changes."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy.orm import Session

from sourcedesk.core.errors import SourcedeskError
from sourcedesk.db.access.actors import SYSTEM, Actor
from sourcedesk.db.events.log import record_event
from sourcedesk.db.events.seals import record_release
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.events import EventRow
from sourcedesk.db.tables.traces import AnswerVersionRow, State, TraceRow
from sourcedesk.db.traces.lookup import original_version, require_text
from sourcedesk.db.traces.touched import is_touched

_DECIDED: frozenset[State] = frozenset({"held", "released", "rejected"})
_MAY_BECOME: dict[State, frozenset[State]] = {
    "queued": frozenset({"failed", "held", "released"}),
    "failed": frozenset({"queued"}),
    "held": _DECIDED,
    "released": _DECIDED,
    "rejected": _DECIDED,
}


class StateError(SourcedeskError):
    """The answer's present state does not allow this."""


class StaleError(StateError):
    """The answer changed after the caller last saw it."""


def require_version(trace: TraceRow, expected_version: int | None) -> None:
    if expected_version is None or trace.version == expected_version:
        return
    cause = f"{trace.decided_by} acted on it" if trace.decided_by else "it was verified again or its review changed"
    raise StaleError(f"This answer changed while you had it open: {cause}, and it is now {trace.state}.")


def change_state(
    session: Session,
    trace: TraceRow,
    to: State,
    actor: Actor,
    kind: str,
    *,
    expected_version: int | None = None,
    released_version_id: int | None = None,
    decided_by: str | Actor | None = SYSTEM,
    needs_review: bool | None = None,
    failure: str | None = None,
    details: Mapping[str, Any] | None = None,
) -> EventRow:
    """Move the trace to a state, which may be the one it is in, raise its version, and log an event of this kind.

    A release names the version of the answer that it releases; by default the one already released, else the
    original. `decided_by` defaults to the actor where that is a person; an undo passes the earlier name, or None
    to hand the state back to the verifier. `needs_review` defaults to whether the answer is held.
    """
    require_text(trace)
    require_version(trace, expected_version)
    before = trace.state
    if to not in _MAY_BECOME[before]:
        raise StateError(f"The answer {trace.name} is {before}, so it cannot become {to}.")
    released = _version_to_release(session, trace, released_version_id) if to == "released" else None
    is_new_release = released not in (None, trace.released_version_id)
    if is_new_release and actor == SYSTEM and is_touched(session, trace):
        raise StateError(f"A person has worked on {trace.name}, so only a person can release it.")
    taken_back = trace.released_version_id if trace.released_version_id != released else None
    if isinstance(decided_by, Actor):
        decided_by = actor.name if actor != SYSTEM and to in _DECIDED else None

    if (to, released) != (before, trace.released_version_id):
        trace.state_changed_at = now()
    trace.state, trace.released_version_id, trace.decided_by = to, released, decided_by
    trace.needs_review = to == "held" if needs_review is None else needs_review
    trace.failure = failure
    trace.version += 1
    standing = {"version": trace.version, "released_version_id": released, "retracted_version_id": taken_back}
    known = {name: value for name, value in standing.items() if value is not None}
    logged = {**(details or {}), **known, "by_person": actor != SYSTEM}
    if is_new_release:
        return record_release(session, actor, kind, trace, before=before, details=logged)
    return record_event(session, actor, kind, trace.id, before=before, after=to, details=logged)


def _version_to_release(session: Session, trace: TraceRow, version_id: int | None) -> int:
    if version_id is None:
        return trace.released_version_id or original_version(session, trace.id).id
    version = session.get(AnswerVersionRow, version_id)
    if version is None or version.trace_id != trace.id:
        raise StateError(f"The answer {trace.name} has no such version to release.")
    return version_id
