"""Finding every trace with given metadata, also where the index has only the start of it."""

import json
from collections.abc import Iterable, Mapping

from sqlalchemy import Text, func, select, type_coerce

from sourcedesk.core.errors import InputError
from sourcedesk.core.readers.live_spans import metadata_of_spans
from sourcedesk.db.engine.database import Database
from sourcedesk.db.tables.spans import SpanGroupRow, SpanRow
from sourcedesk.db.tables.traces import INDEXED_CHARACTERS, TraceInputRow, TraceMetadataRow
from sourcedesk.db.traces.store import INDEXED_METADATA_VALUES, flatten_metadata


def parse_metadata(conditions: Iterable[str]) -> dict[str, str]:
    """From `KEY=VALUE` as people type it."""
    wanted: dict[str, str] = {}
    for condition in conditions:
        key, _, value = (part.strip() for part in condition.partition("="))
        if not key or not value:
            raise InputError("Give metadata as KEY=VALUE, as in customer=C-1042 or user.id=7.")
        if wanted.setdefault(key, value) != value:
            raise InputError(f"A trace must match all of the metadata, so give one value for {key} at a time.")
    return wanted


def traces_with(database: Database, wanted: Mapping[str, str]) -> list[int]:
    if not wanted:
        raise InputError("Give at least one metadata value.")
    key, value = (text[:INDEXED_CHARACTERS] for text in next(iter(wanted.items())))
    ids = select(TraceMetadataRow.trace_id)
    indexed = ids.where(TraceMetadataRow.key == key, TraceMetadataRow.value == value)
    cut_short = ids.group_by(TraceMetadataRow.trace_id).having(func.count() >= INDEXED_METADATA_VALUES)
    inputs = select(TraceInputRow.trace_id, TraceInputRow.content)
    with database.read() as session:
        return [
            trace_id
            for trace_id, content in session.execute(inputs.where(TraceInputRow.trace_id.in_(indexed.union(cut_short))))
            if wanted.items() <= set(flatten_metadata("", content.get("metadata", {})))
        ]


def span_groups_with(database: Database, wanted: Mapping[str, str]) -> list[SpanGroupRow]:
    """Those whose spans are not all in a stored trace: they are still to be read, or held no answer."""
    written = json.dumps(next(iter(wanted.values())), ensure_ascii=False)[1:-1]
    mention = select(SpanRow.group_id).where(type_coerce(SpanRow.content, Text).contains(written, autoescape=True))
    is_apart = SpanGroupRow.due_at.is_not(None) | SpanGroupRow.outcome.is_distinct_from("stored")
    found = []
    with database.read() as session:
        for group in session.scalars(select(SpanGroupRow).where(is_apart, SpanGroupRow.id.in_(mention))).all():
            metadata = metadata_of_spans(session.scalars(select(SpanRow.content).filter_by(group_id=group.id)))
            if wanted.items() <= set(flatten_metadata("", metadata)):
                found.append(group)
    return found
