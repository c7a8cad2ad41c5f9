"""Storing traces with their jobs and events, once each."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Literal

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from sourcedesk.core.errors import InputError
from sourcedesk.core.readers.drafts import name_if_whole
from sourcedesk.core.trace import Trace
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.events.log import record_event
from sourcedesk.db.events.seals import seal_again
from sourcedesk.db.projects.registry import require_not_removed
from sourcedesk.db.queue.jobs import enqueue_verification
from sourcedesk.db.tables.base import Base, insert_rows
from sourcedesk.db.tables.jobs import Lane
from sourcedesk.db.tables.search import TraceWordsRow
from sourcedesk.db.tables.traces import (
    INDEXED_CHARACTERS,
    AnswerVersionRow,
    ImportedLabelRow,
    TraceInputRow,
    TraceMetadataRow,
    TraceRow,
    TraceTextRow,
    TraceToolRow,
)
from sourcedesk.db.traces.contents import Contents, delete_unused
from sourcedesk.db.traces.erased_turns import EARLIER_TURN_ERASED, erased_as, without_erased_turns
from sourcedesk.db.traces.lookup import EXPORT_NOTES, find_traces
from sourcedesk.db.traces.search import indexed_words

MAX_ID_BYTES = 1000
INDEXED_METADATA_VALUES = 200
"""Filters see this many of a trace's metadata values. The trace itself keeps them all."""

Outcome = Literal["stored", "duplicate", "id_in_use"]


@dataclass(frozen=True)
class Arrival:
    """A trace with the slow work done, so that the transaction that stores it is short."""

    trace: Trace
    name: str
    name_if_whole: str
    """Release 0.1.0 did not read that a reply was incomplete, and so may have erased it under this name."""
    fingerprint: str
    input: dict[str, Any]
    contents: Contents
    lists: dict[str, bytes | None]
    """The digest of each list in `contents`, by the column that points to it."""

    @classmethod
    def of(
        cls, trace: Trace, raw: str | None, format: str = "native", location: str = "", warnings: Sequence[str] = ()
    ) -> "Arrival":
        name = trace.name
        if len(name.encode(errors="surrogatepass")) > MAX_ID_BYTES:
            raise InputError(f"id: longer than {MAX_ID_BYTES} bytes")
        content, contents = trace.model_dump(exclude_defaults=True, exclude={"question", "answer"}), Contents()
        lists = {
            "conversation_id": contents.add(content.pop("conversation", ()), "content"),
            "tool_calls_id": contents.add(content.pop("tool_calls", ()), "output"),
        }
        is_later_turn = any(message.role.lower() in ("assistant", "ai") for message in trace.conversation)
        stored: dict[str, Any] = {
            "format": format,
            "location": location,
            "warnings": list(warnings),
            "raw": None if is_later_turn else raw,
            "content": content,
            "export_notes": _export_notes(trace),
        }
        return cls(trace, name, name_if_whole(trace), trace.fingerprint, stored, contents, lists)

    @property
    def size(self) -> int:
        return len(self.input["raw"] or "") + len(self.trace.answer) + self.contents.size

    def save_input(self, session: Session) -> dict[str, Any]:
        """Store its lists, and return its row of `trace_inputs`."""
        ids = self.contents.save(session)
        return self.input | {column: ids[digest] for column, digest in self.lists.items()}


def store_arrivals(
    session: Session, actor: Actor, arrivals: Sequence[Arrival], upload_id: int | None, lane: Lane
) -> list[tuple[Outcome, TraceRow]]:
    """For each arrival, what became of it and the row that has its id."""
    require_not_removed(session)
    rows = find_traces(session, {name for arrival in arrivals for name in (arrival.name, arrival.name_if_whole)})
    outcomes: list[tuple[Outcome, TraceRow]] = []
    new = []
    for arrival in arrivals:
        if row := rows.get(arrival.name):
            outcomes.append(("duplicate" if row.fingerprint == arrival.fingerprint else "id_in_use", row))
        elif row := _erased_under_another_name(session, arrival, rows, is_upload=upload_id is not None):
            outcomes.append(("duplicate", row))
        else:
            row = rows[arrival.name] = TraceRow(name=arrival.name, fingerprint=arrival.fingerprint, upload_id=upload_id)
            row.answer_label = arrival.trace.answer_label
            outcomes.append(("stored", row))
            new.append((_less_erased_turns(session, arrival), row))

    session.add_all(row for _, row in new)
    session.flush()
    parts = [(row.id, _parts(session, arrival, actor)) for arrival, row in new]
    for table in parts[0][1] if parts else ():
        insert_rows(session, table, [part | {"trace_id": i} for i, by_table in parts for part in by_table[table]])
    for _, row in new:
        record_event(session, actor, "ingested", row.id, after="queued", details={"upload_id": upload_id})
    enqueue_verification(session, actor, [row.id for _, row in new], lane)

    for arrival, (outcome, row) in zip(arrivals, outcomes, strict=True):
        if outcome == "duplicate" and row.erased_at is None:
            _merge_labels(session, actor, row, arrival.trace)
    return outcomes


def replace_input(session: Session, trace_id: int, arrival: Arrival) -> None:
    """Put another reading of a trace in place of the stored one. Its answer, labels, runs and state stay."""
    stored, arrival = session.get_one(TraceInputRow, trace_id), _less_erased_turns(session, arrival)
    replaced = {stored.conversation_id, stored.tool_calls_id}
    for column, value in arrival.save_input(session).items():
        if column != "export_notes":
            setattr(stored, column, value)
    session.get_one(TraceTextRow, trace_id).question = arrival.trace.question
    session.flush()
    delete_unused(session, [list_id for list_id in replaced if list_id is not None])
    for table, rows in _filter_rows(arrival.trace).items():
        session.execute(delete(table).filter_by(trace_id=trace_id))
        insert_rows(session, table, [row | {"trace_id": trace_id} for row in rows])
    seal_again(session, session.get_one(TraceRow, trace_id))


def _erased_under_another_name(
    session: Session, arrival: Arrival, known: Mapping[str, TraceRow], *, is_upload: bool
) -> TraceRow | None:
    if (whole := known.get(arrival.name_if_whole)) and whole.erased_at:
        return whole
    return erased_as(session, arrival.trace) if is_upload and arrival.input["format"] != "native" else None


def _less_erased_turns(session: Session, arrival: Arrival) -> Arrival:
    """It keeps the name and fingerprint of what was sent, so that sending that again still adds nothing."""
    trace = without_erased_turns(session, arrival.trace)
    if trace is None:
        return arrival
    warnings = list(dict.fromkeys([EARLIER_TURN_ERASED, *arrival.input["warnings"]]))
    edited = Arrival.of(trace, None, arrival.input["format"], arrival.input["location"], warnings)
    return replace(edited, name=arrival.name, fingerprint=arrival.fingerprint)


def _parts(session: Session, arrival: Arrival, actor: Actor) -> dict[type[Base], list[dict[str, Any]]]:
    trace = arrival.trace
    return {
        TraceInputRow: [arrival.save_input(session)],
        TraceTextRow: [{"question": trace.question, "answer": trace.answer}],
        AnswerVersionRow: [{"number": 1, "kind": "original", "created_by": actor.name, "text": trace.answer}],
        ImportedLabelRow: _label_rows(trace),
        **_filter_rows(trace),
    }


def _filter_rows(trace: Trace) -> dict[type[Base], list[dict[str, Any]]]:
    metadata = islice(flatten_metadata("", trace.metadata), INDEXED_METADATA_VALUES)
    return {
        TraceWordsRow: [{"words": indexed_words(trace.name, trace.answer, trace.question)}],
        TraceToolRow: [{"tool": tool} for tool in {call.tool[:INDEXED_CHARACTERS] for call in trace.tool_calls}],
        TraceMetadataRow: [{"key": k[:INDEXED_CHARACTERS], "value": v[:INDEXED_CHARACTERS]} for k, v in metadata],
    }


def _label_rows(trace: Trace) -> list[dict[str, Any]]:
    contents = [label.model_dump(exclude_defaults=True) for label in trace.labels]
    as_stored = json.loads(json.dumps(contents, default=str))
    return [{"start": c["start"], "end": c["end"], "label": c["label"], "content": c} for c in as_stored]


def _merge_labels(session: Session, actor: Actor, row: TraceRow, trace: Trace) -> None:
    """A known trace may come again with newer labels. Each replaces those on the same span, and the rest stay."""
    changed = trace.answer_label not in (None, row.answer_label)
    row.answer_label = trace.answer_label or row.answer_label
    # The notes of an export that was made before an earlier turn was erased quote that turn.
    if (notes := _export_notes(trace)) is not None and without_erased_turns(session, trace) is None:
        session.get_one(TraceInputRow, row.id).export_notes = notes
    if incoming := _label_rows(trace):
        spans = {(label["start"], label["end"]) for label in incoming}
        known = session.scalars(select(ImportedLabelRow).filter_by(trace_id=row.id).order_by(ImportedLabelRow.id))
        replaced = [label for label in known if (label.start, label.end) in spans]
        if sorted(repr(label.content) for label in replaced) != sorted(repr(label["content"]) for label in incoming):
            changed = True
            for label in replaced:
                session.delete(label)
            session.add_all(ImportedLabelRow(trace_id=row.id, **label) for label in incoming)
    if changed:
        record_event(session, actor, "labels_imported", row.id, before=row.state, after=row.state)


def _export_notes(trace: Trace) -> Any:
    return (trace.model_extra or {}).get(EXPORT_NOTES)


def flatten_metadata(key: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from flatten_metadata(f"{key}.{name}" if key else str(name), item)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from flatten_metadata(key, item)
    elif value is not None:
        yield key, value if isinstance(value, str) else json.dumps(value, default=str)
