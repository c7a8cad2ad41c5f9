"""Exports. Each reads one snapshot, and holds a bounded number of traces or rows in memory at a time."""

import json
from collections.abc import Generator, Iterable, Iterator
from typing import Any

from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.export.claim_rows import claim_records
from sourcedesk.db.export.labelled_traces import labelled_traces
from sourcedesk.db.export.released import released_answers
from sourcedesk.db.export.selection import ExportFilter, ExportFormat, selected
from sourcedesk.db.export.spreadsheet import as_csv, as_parquet


def export(
    database: Database, actor: Actor, format: ExportFormat, wanted: ExportFilter
) -> Generator[bytes, None, None]:
    """The file, piece by piece. The role is checked at once, and not when the first piece is asked for."""
    actor.require("reviewer")
    return _pieces(database, actor, format, wanted)


def _pieces(
    database: Database, actor: Actor, format: ExportFormat, wanted: ExportFilter
) -> Generator[bytes, None, None]:
    with database.read() as session:
        traces = selected(session, actor, format, wanted)
        if format == "jsonl":
            yield from _as_lines(labelled_traces(session, traces))
        elif format == "released":
            yield from _as_lines(released_answers(session, traces))
        else:
            yield from (as_csv if format == "csv" else as_parquet)(claim_records(session, traces))


def _as_lines(records: Iterable[dict[str, Any]]) -> Iterator[bytes]:
    # ASCII, so that lone surrogates and Unicode's line separators survive any reader.
    return (json.dumps(record).encode() + b"\n" for record in records)
