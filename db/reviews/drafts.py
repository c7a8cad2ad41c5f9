"""A reviewer's work on an answer before they decide. It is kept in the database, so a restart loses none of it."""

from collections.abc import Sequence
from dataclasses import asdict

from pydantic import BaseModel, Field, TypeAdapter
from sqlalchemy.orm import Session

from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.reviews.entries import draft_of, reserve
from sourcedesk.db.reviews.labels import GivenLabel, as_given, claims_of, labelling_round, set_labels, standing_labels
from sourcedesk.db.reviews.options import ReviewOptions
from sourcedesk.db.reviews.seen import Seen, require_unchanged
from sourcedesk.db.tables.reviews import DraftRow, Task
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.traces.lookup import get_trace, require_text

_LABELS = TypeAdapter(tuple[GivenLabel, ...])


class Work(BaseModel):
    labels: tuple[GivenLabel, ...] = ()
    note: str = ""
    reason: str | None = None
    selected: str | None = Field(default=None, max_length=100)
    """The claim or flagged span that is selected."""
    sheet: str | None = Field(default=None, max_length=100)
    """The dialog that is open."""


def load_work(session: Session, actor: Actor, trace: TraceRow, task: Task | None) -> Work:
    draft = session.get(DraftRow, (trace.id, actor.name))
    content = draft.content if draft else {}
    rows = standing_labels(session, trace.id, labelling_round(session, trace.id, task))
    labels = as_given(rows, claims_of(session, trace))
    if content.get("undone_run") == trace.run_id:
        taken = {(label.start, label.end, label.claim) for label in labels}
        undone = _LABELS.validate_python(content.get("undone_labels", ()))
        labels += [label for label in undone if (label.start, label.end, label.claim) not in taken]
    return Work.model_validate(content | {"labels": labels})


def keep_undone_work(draft: DraftRow, trace: TraceRow, note: str, labels: Sequence[GivenLabel]) -> None:
    """After an undo the labels are back on screen, but count again only once one is changed or the answer decided."""
    draft.content = {"note": note, "undone_run": trace.run_id, "undone_labels": [asdict(label) for label in labels]}


def save_work(database: Database, actor: Actor, options: ReviewOptions, seen: Seen, work: Work) -> None:
    actor.require("reviewer")
    with database.transaction() as session:
        trace, entry = require_unchanged(session, actor, seen)
        reserve(session, entry, actor, options)
        draft = draft_of(session, trace.id, actor)
        content = work.model_dump(exclude={"labels"})
        if set(work.labels) == set(load_work(session, actor, trace, seen.task).labels):
            content = draft.content | content
        else:
            set_labels(session, actor, trace, labelling_round(session, trace.id, seen.task), work.labels)
        draft.content = content


def save_note(database: Database, actor: Actor, trace_id: int, note: str) -> None:
    """For work that was refused as stale. The note is the reviewer's own, so keeping it overwrites nobody."""
    actor.require("reviewer")
    with database.transaction() as session:
        require_text(get_trace(session, trace_id))
        draft_of(session, trace_id, actor).content = {"note": note}
