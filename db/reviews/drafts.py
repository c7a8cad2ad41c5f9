"""A reviewer's work on an answer before they decide. It is kept in the database, so a restart loses none of it.

A save names only what was changed, so a second tab cannot put back what it loaded earlier.
"""

from collections.abc import Sequence
from dataclasses import asdict, replace

from pydantic import BaseModel, Field, TypeAdapter
from sqlalchemy.orm import Session

from sourcedesk.core.trace import MUST_HOLD
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.reviews.blind import BLIND_TASKS
from sourcedesk.db.reviews.entries import draft_of, reserve
from sourcedesk.db.reviews.labels import (
    GivenLabel,
    as_given,
    claims_of,
    labelling_round,
    resolved,
    set_labels,
    standing_labels,
)
from sourcedesk.db.reviews.options import ReviewOptions
from sourcedesk.db.reviews.seen import Seen, require_open_to
from sourcedesk.db.tables.reviews import DraftRow, Task
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.traces.lookup import get_trace, require_text
from sourcedesk.db.traces.states import StaleError

_LABELS = TypeAdapter(tuple[GivenLabel, ...])


class Work(BaseModel):
    labels: tuple[GivenLabel, ...] = ()
    """The reviewer's own. In a save, those to give."""
    removed: tuple[GivenLabel, ...] = ()
    """In a save, the labels to take away first."""
    note: str = ""
    reason: str | None = None
    selected: str | None = Field(default=None, max_length=100)
    """The claim or flagged span that is selected."""
    sheet: str | None = Field(default=None, max_length=100)
    """The dialog that is open."""


def load_work(session: Session, actor: Actor, trace: TraceRow, task: Task | None) -> Work:
    draft = session.get(DraftRow, (trace.id, actor.name))
    labels = _own_labels(session, actor, trace, task)
    if task in BLIND_TASKS:
        # What `fine` was stored as follows the verdict.
        plain = ("supported", "not_a_claim")
        labels = [replace(own, label="fine") if own.label in plain and not own.source_ids else own for own in labels]
    return Work.model_validate((draft.content if draft else {}) | {"labels": labels})


def _own_labels(session: Session, actor: Actor, trace: TraceRow, task: Task | None) -> list[GivenLabel]:
    rows = standing_labels(session, trace.id, labelling_round(session, trace.id, task), actor.name)
    labels = as_given(rows, claims_of(session, trace))
    draft = session.get(DraftRow, (trace.id, actor.name))
    if draft and draft.content.get("undone_run") == trace.run_id:
        taken = {label.place for label in labels}
        undone = _LABELS.validate_python(draft.content.get("undone_labels", ()))
        labels += [label for label in undone if label.place not in taken]
    return labels


def keep_undone_work(draft: DraftRow, trace: TraceRow, note: str, labels: Sequence[GivenLabel]) -> None:
    """After an undo the labels are back on screen, but count again only once one is changed or the answer decided."""
    draft.content = {"note": note, "undone_run": trace.run_id, "undone_labels": [asdict(label) for label in labels]}


def save_work(database: Database, actor: Actor, options: ReviewOptions, seen: Seen, work: Work) -> None:
    with database.transaction() as session:
        trace, entry = require_open_to(session, actor, seen)
        reserve(session, entry, actor, options)
        if work.labels or work.removed:
            give_labels(session, actor, trace, seen, work.labels, work.removed)
        draft = draft_of(session, trace.id, actor)
        draft.content = draft.content | work.model_dump(exclude={"labels", "removed"}, exclude_unset=True)


def give_labels(
    session: Session,
    actor: Actor,
    trace: TraceRow,
    seen: Seen,
    labels: Sequence[GivenLabel] = (),
    removed: Sequence[GivenLabel] = (),
) -> None:
    """Change the actor's own labels, and make those that an undo put back on screen count again."""
    claims = claims_of(session, trace)
    wanted = {label.place: label for label in _own_labels(session, actor, trace, seen.task)}
    for label in resolved(removed, claims):
        wanted.pop(label.place, None)
    for label in resolved(labels, claims):
        # "The rest" is what one tab had not labelled, and another tab may have.
        if not (label.inferred and label.place in wanted):
            wanted[label.place] = replace(label, inferred=False) if seen.blind else label
    set_labels(session, actor, trace, labelling_round(session, trace.id, seen.task), list(wanted.values()))
    draft = draft_of(session, trace.id, actor)
    draft.content = {name: value for name, value in draft.content.items() if not name.startswith("undone_")}


def require_shown(session: Session, actor: Actor, trace: TraceRow, seen: Seen, shown: Sequence[GivenLabel]) -> None:
    """Refuses a step that rests on labels which the reviewer has since changed elsewhere."""
    stored = _own_labels(session, actor, trace, seen.task)
    on_screen = resolved(shown, claims_of(session, trace))
    now, then = ({label.place: label.label in MUST_HOLD for label in labels} for labels in (stored, on_screen))
    if now != then:
        raise StaleError("You changed the labels of this answer in another tab. Please look at it again.")


def save_note(database: Database, actor: Actor, trace_id: int, note: str) -> None:
    """For work that was refused as stale. The note is the reviewer's own, so keeping it overwrites nobody."""
    actor.require("reviewer")
    with database.transaction() as session:
        require_text(get_trace(session, trace_id))
        draft = draft_of(session, trace_id, actor)
        draft.content = draft.content | {"note": note, "sheet": None}
