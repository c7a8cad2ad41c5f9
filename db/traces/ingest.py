"""Taking in a file's records as a stream, or one trace from a request."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from sourcedesk.core.errors import InputError
from sourcedesk.core.readers import Record, Refusal
from sourcedesk.core.trace import Trace
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.failures import BusyError
from sourcedesk.db.events.log import record_event
from sourcedesk.db.queue.live import give_way, hurry, live_lane
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.jobs import Lane
from sourcedesk.db.tables.traces import RefusalRow, UploadRow
from sourcedesk.db.traces.marking import mark_if_unmarked
from sourcedesk.db.traces.store import Arrival, store_arrivals

KEPT_REFUSALS = 1000
"""How many of an upload's refusals are kept to show. All are counted, and all reach `on_refusal`."""
ID_IN_USE = "a different trace is already stored under this id, and nothing was overwritten; give this one another id"

_BATCH_RECORDS = 100
_BATCH_CHARACTERS = 4_000_000
_BATCH_SECONDS = 0.5
_TRIES_WHILE_BUSY = 10

_Item = Refusal | tuple[Record, Arrival]


class IdInUseError(InputError):
    """A different trace has this id."""


@dataclass(frozen=True)
class Submitted:
    trace_id: int
    name: str
    is_new: bool


@dataclass
class UploadResult:
    upload_id: int
    stored: int = 0
    duplicates: int = 0
    refused: int = 0
    refusals: list[Refusal] = field(default_factory=list)


def submit(
    database: Database,
    actor: Actor,
    trace: Trace,
    *,
    raw: str | None = None,
    format: str = "native",
    warnings: Sequence[str] = (),
    lane: Literal["live", "bulk"] = "live",
    upload_id: int | None = None,
) -> Submitted:
    """Store and queue one trace. Sending it again is harmless, and a live call moves it out of the backlog."""
    actor.require("reviewer")
    arrival = Arrival.of(trace, raw, format, warnings=warnings)
    chosen = live_lane(arrival.contents.size, len(trace.answer)) if lane == "live" else lane
    with database.transaction() as session:
        mark_if_unmarked(session, actor, [arrival])
        [(outcome, row)] = store_arrivals(session, actor, [arrival], upload_id, chosen)
        if outcome == "duplicate" and lane == "live":
            hurry(session, row.id, chosen)
    if outcome == "id_in_use":
        raise IdInUseError(f"{row.name}: {ID_IN_USE}.")
    return Submitted(row.id, row.name, outcome == "stored")


def begin_upload(database: Database, actor: Actor, name: str) -> int:
    actor.require("reviewer")
    with database.transaction() as session:
        upload = UploadRow(name=name, created_by=actor.name)
        session.add(upload)
        session.flush()
        record_event(session, actor, "uploaded", details={"upload_id": upload.id})
    return upload.id


def ingest(
    database: Database,
    actor: Actor,
    upload: str | int,
    records: Iterable[Record | Refusal],
    *,
    lane: Lane = "bulk",
    on_progress: Callable[[UploadResult], None] | None = None,
    on_refusal: Callable[[Refusal], None] | None = None,
) -> UploadResult:
    """Store and queue a file's traces, a batch to a transaction. If it is cut off, the same call picks up the rest.

    `upload` is the file's name, or the id of an upload that was begun earlier.
    """
    actor.require("reviewer")
    result = UploadResult(begin_upload(database, actor, upload) if isinstance(upload, str) else upload)
    for number, batch in enumerate(_batches(records)):
        if number:
            give_way(database)
        for refusal in _in_turn(partial(_store_batch, database, actor, batch, lane, result)):
            if on_refusal:
                on_refusal(refusal)
        if on_progress:
            on_progress(result)
    with database.transaction() as session:
        session.get_one(UploadRow, result.upload_id).finished_at = now()
    return result


def _in_turn(store: Callable[[], list[Refusal]]) -> list[Refusal]:
    """A long ingest is not given up for one slow writer, such as an erasure that rewrites the file."""
    for _ in range(_TRIES_WHILE_BUSY - 1):
        with suppress(BusyError):
            return store()
    return store()


def _batches(records: Iterable[Record | Refusal]) -> Iterator[list[_Item]]:
    batch: list[_Item] = []
    size, began = 0, time.monotonic()
    for record in records:
        item = record if isinstance(record, Refusal) else _prepare(record)
        batch.append(item)
        size += 0 if isinstance(item, Refusal) else item[1].size
        if len(batch) >= _BATCH_RECORDS or size >= _BATCH_CHARACTERS or time.monotonic() - began > _BATCH_SECONDS:
            yield batch
            batch, size, began = [], 0, time.monotonic()
    if batch:
        yield batch


def _prepare(record: Record) -> _Item:
    try:
        return record, Arrival.of(record.trace, record.raw, record.format, record.location, record.warnings)
    except InputError as error:
        return Refusal(record.file, record.location, str(error))


def _store_batch(
    database: Database, actor: Actor, batch: list[_Item], lane: Lane, result: UploadResult
) -> list[Refusal]:
    arrivals = [item[1] for item in batch if not isinstance(item, Refusal)]
    refusals = []
    with database.transaction() as session:
        mark_if_unmarked(session, actor, arrivals)
        outcomes = [outcome for outcome, _ in store_arrivals(session, actor, arrivals, result.upload_id, lane)]
        in_order = iter(outcomes)
        for item in batch:
            if isinstance(item, Refusal):
                refusals.append(item)
            elif next(in_order) == "id_in_use":
                refusals.append(Refusal(item[0].file, item[0].location, f"id {item[1].name}: {ID_IN_USE}"))
        kept = refusals[: KEPT_REFUSALS - len(result.refusals)]
        session.add_all(
            RefusalRow(upload_id=result.upload_id, file=r.file, location=r.location, cause=r.cause) for r in kept
        )
        upload = session.get_one(UploadRow, result.upload_id)
        upload.stored += outcomes.count("stored")
        upload.duplicates += outcomes.count("duplicate")
        upload.refused += len(refusals)
    result.stored, result.duplicates, result.refused = upload.stored, upload.duplicates, upload.refused
    result.refusals += kept
    return refusals
