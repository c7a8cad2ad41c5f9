"""Finding a stored trace, and the versions of its answer."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from sourcedesk.core.trace import Label, Trace
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.failures import ErasedError, NotFoundError
from sourcedesk.db.tables.traces import (
    AnswerVersionRow,
    ImportedLabelRow,
    TraceInputRow,
    TraceRow,
    TraceTextRow,
    VersionKind,
)
from sourcedesk.db.traces.contents import load_list

EXPORT_NOTES = "sourcedesk"
"""The field in which an exported trace carries its reviews and scores. Like labels, it is no part of the trace."""

_ERASED_ID = "erased-"
_Key = TypeVar("_Key")


def pseudonym(name: str) -> str:
    """What stands in for an id that was erased. Whoever knows the id can still find the trace."""
    return f"{_ERASED_ID}{hashlib.sha256(name.encode(errors='surrogatepass')).hexdigest()[:32]}"


def has_erased_id(trace: TraceRow) -> bool:
    return trace.erased_at is not None and re.fullmatch(f"{_ERASED_ID}[0-9a-f]{{32}}", trace.name) is not None


def trace_key(trace: TraceRow) -> str:
    """The same for a trace in every copy of the database, and free of personal data."""
    return trace.name if has_erased_id(trace) else pseudonym(trace.name)


def find_traces(session: Session, names: Iterable[str]) -> dict[str, TraceRow]:
    """Those that are stored, by the ids that they came in with."""
    asked = {stored: name for name in names for stored in (name, pseudonym(name))}
    return {asked[row.name]: row for row in session.scalars(select(TraceRow).where(TraceRow.name.in_(asked)))}


def find_trace(session: Session, name: str) -> TraceRow | None:
    return find_traces(session, [name]).get(name)


def get_trace(session: Session, key: int | str) -> TraceRow:
    """By its row id, or by the id that users know it by."""
    trace = find_trace(session, key) if isinstance(key, str) else session.get(TraceRow, key)
    if trace is None:
        raise NotFoundError(f"There is no trace with the id {key}.")
    return trace


def trace_ids(database: Database, keys: Iterable[int | str] | None, *conditions: ColumnElement[bool]) -> list[int]:
    """Those of these traces, or of all, that meet the conditions. An unknown key is an error."""
    with database.read() as session:
        matching = select(TraceRow.id).where(*conditions).order_by(TraceRow.id)
        if keys is None:
            return list(session.scalars(matching))
        named = sorted({get_trace(session, key).id for key in keys})
        return [found for ids in in_batches(named) for found in session.scalars(matching.where(TraceRow.id.in_(ids)))]


def in_batches(ids: Sequence[_Key], size: int = 200) -> Iterator[Sequence[_Key]]:
    """Pieces small enough for one short transaction each."""
    for start in range(0, len(ids), size):
        yield ids[start : start + size]


def require_text(trace: TraceRow) -> None:
    if trace.erased_at is not None:
        raise ErasedError(f"The text of {trace.name} was erased on {trace.erased_at:%Y-%m-%d}.")


def load_trace(session: Session, trace_id: int, *, with_labels: bool = False) -> Trace:
    """The trace as it came in, less its imported labels unless they are asked for."""
    row = get_trace(session, trace_id)
    require_text(row)
    stored = session.get_one(TraceInputRow, trace_id)
    texts = session.get_one(TraceTextRow, trace_id)
    content = stored.content | {
        "conversation": load_list(session, stored.conversation_id, "content"),
        "question": texts.question,
        "answer": texts.answer,
        "tool_calls": load_list(session, stored.tool_calls_id, "output"),
    }
    labels = {
        "labels": imported_labels(session, trace_id) if with_labels else (),
        "answer_label": row.answer_label if with_labels else None,
    }
    content.pop(EXPORT_NOTES, None)
    notes = {EXPORT_NOTES: stored.export_notes} if with_labels and stored.export_notes is not None else {}
    return Trace.parse(content | labels | notes)


def imported_labels(session: Session, trace_id: int) -> list[Label]:
    rows = select(ImportedLabelRow.content).where(ImportedLabelRow.trace_id == trace_id).order_by(ImportedLabelRow.id)
    return [Label.model_validate(content) for content in session.scalars(rows)]


def original_version(session: Session, trace_id: int) -> AnswerVersionRow:
    first = select(AnswerVersionRow).where(AnswerVersionRow.trace_id == trace_id, AnswerVersionRow.number == 1)
    return session.scalars(first).one()


def released_version(session: Session, trace: TraceRow) -> AnswerVersionRow | None:
    return session.get(AnswerVersionRow, trace.released_version_id) if trace.released_version_id else None


def add_answer_version(
    session: Session, trace: TraceRow, text: str, kind: VersionKind, actor: Actor
) -> AnswerVersionRow:
    require_text(trace)
    last = session.scalar(select(func.max(AnswerVersionRow.number)).where(AnswerVersionRow.trace_id == trace.id))
    version = AnswerVersionRow(trace_id=trace.id, number=(last or 0) + 1, kind=kind, created_by=actor.name, text=text)
    session.add(version)
    session.flush()
    return version
