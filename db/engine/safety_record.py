"""What a restore must not take back, copied from the database to a file in the home folder.

It holds where each answer stands, what was erased, and the tables that outlive a restore. It holds no trace text and
no trace ids. Every process brings it up to date, so it survives a database that is damaged or replaced.
"""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel
from sqlalchemy import Table, func, select
from sqlalchemy.orm import Session

from sourcedesk.db.calibrations.erased import ADAPTER_DELETED
from sourcedesk.db.engine.database import LOCK_WAIT_SECONDS, Database
from sourcedesk.db.engine.failures import StorageError, StorageUnavailableError
from sourcedesk.db.events.log import DOCUMENT_ERASED, RESTORED, TURN_ERASED, UPLOAD_ERASED, latest_event
from sourcedesk.db.tables.announcements import AnnouncementRow
from sourcedesk.db.tables.base import Base
from sourcedesk.db.tables.calibrations import ActivationRow
from sourcedesk.db.tables.events import EventRow
from sourcedesk.db.tables.knowledge import DocumentRow
from sourcedesk.db.tables.safety import KeptHoldRow
from sourcedesk.db.tables.traces import AnswerVersionRow, State, TraceRow, UploadRow
from sourcedesk.db.traces.erased_turns import erased_on_request, stored_hashes
from sourcedesk.db.traces.lookup import has_erased_id, in_batches, trace_key
from sourcedesk.db.traces.touched import touched

FOLDER = "safety"

_Kind = Literal["position", "table", "trace", "upload", "document", "document_version", "adapter", "policy"]
_EVENTS_AT_ONCE = 20_000


class UnfinishedRestoreError(StorageError):
    """The database has gone back in time, and what was done since has not been applied to it."""


class RecordUnavailableError(StorageUnavailableError):
    """The record's file cannot be used."""


class Position(BaseModel):
    """The last event and the last cursor that the record has taken in."""

    event_id: int
    hash: str
    at: datetime
    cursor: int


class TraceStanding(BaseModel):
    fingerprint: str
    state: State
    decided_by: str | None
    needs_person: bool
    """Whether only a person may release it, should it be verified anew."""
    released: datetime | None
    """When the released version was made, which names it in any copy of the database."""
    last_release: str | None
    """The hash of the last event that left it released."""
    erased: bool
    on_request: bool
    id_erased: bool
    erased_turn: list[tuple[str, str]]
    lost_turns: int
    """How often an earlier turn was erased from it."""


class SafetyRecord:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    @property
    def position(self) -> Position | None:
        found = self.get("position", "")
        return Position.model_validate(found) if found else None

    def get(self, kind: _Kind, key: str) -> Any:
        row = self._connection.execute("SELECT value FROM entries WHERE kind = ? AND key = ?", (kind, key)).fetchone()
        return json.loads(row[0]) if row else None

    def items(self, kind: _Kind) -> Iterator[tuple[str, Any]]:
        rows = self._connection.execute("SELECT key, value FROM entries WHERE kind = ?", (kind,))
        return ((key, json.loads(value)) for key, value in rows)

    def put(self, kind: _Kind, key: str, value: Any) -> None:
        self._connection.execute(
            "INSERT INTO entries VALUES (?, ?, ?) "
            "ON CONFLICT (kind, key) DO UPDATE SET value = excluded.value WHERE value != excluded.value",
            (kind, key, json.dumps(value, default=str)),
        )


def record_path(session: Session, home: Path) -> Path | None:
    """An install is known by its first event, so one home can serve several. None before that event."""
    first = session.scalar(select(EventRow.hash).where(EventRow.id == 1))
    return home.expanduser() / FOLDER / f"{first[:16]}.record" if first else None


def latest_record_path(home: Path) -> Path | None:
    return max((home.expanduser() / FOLDER).glob("*.record"), key=lambda path: path.stat().st_mtime, default=None)


@contextmanager
def open_record(path: Path) -> Iterator[SafetyRecord]:
    """One transaction, for which other processes wait."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
        with closing(sqlite3.connect(path, timeout=LOCK_WAIT_SECONDS)) as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            connection.execute("CREATE TABLE IF NOT EXISTS entries (kind, key, value, PRIMARY KEY (kind, key))")
            yield SafetyRecord(connection)
    except (OSError, sqlite3.Error) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise RecordUnavailableError(
            f"The safety record {path} cannot be kept: {cause}. Until it can, a restore may take back erasures, "
            "retractions and revocations. If it is damaged, delete it, and it is made again."
        ) from None


def update_record(database: Database, home: Path) -> None:
    """Any number of processes may call this at once. It raises if the database is older than the record."""
    database = database.across_projects()
    with database.read() as session:
        path = record_path(session, home)
    is_whole = path is None
    while path and not is_whole:
        # The record is locked before the snapshot is taken, so the snapshot is never the older of the two.
        with open_record(path) as record, database.read() as session:
            is_whole = _take_in(record, session, _start(session, record.position, database.where))


def entry_key(trace: TraceRow) -> str:
    """Its project's id and its `trace_key`, with a space between."""
    return f"{trace.project_id} {trace_key(trace)}"


def has_reached(session: Session, position: Position) -> bool:
    return session.scalar(select(EventRow.hash).where(EventRow.id == position.event_id)) == position.hash


def lasting_tables() -> list[Table]:
    """Those that outlive a restore, each after the ones that it points to."""
    lasting = {mapper.local_table for mapper in Base.registry.mappers if mapper.class_.outlives_restore}
    return [table for table in Base.metadata.sorted_tables if table in lasting]


def standings(session: Session, ids: Sequence[int]) -> Iterator[tuple[TraceRow, TraceStanding]]:
    turns, requested = stored_hashes(session, ids), erased_on_request(session, ids)
    events = session.execute(select(EventRow.trace_id, EventRow.kind).where(EventRow.trace_id.in_(ids)))
    lost_turns = Counter(trace_id for trace_id, kind in events if kind == TURN_ERASED)
    releases = select(EventRow.hash).where(EventRow.trace_id == TraceRow.id, EventRow.state_after == "released")
    last_release = releases.order_by(EventRow.id.desc()).limit(1).scalar_subquery()
    made = select(AnswerVersionRow.created_at).where(AnswerVersionRow.id == TraceRow.released_version_id)
    traces = select(TraceRow, made.scalar_subquery(), last_release, touched()).where(TraceRow.id.in_(ids))
    rows = session.execute(traces).all()
    keys = [trace_key(trace) for trace, *_ in rows]
    kept_holds = set(session.execute(select(KeptHoldRow.project_id, KeptHoldRow.key).where(KeptHoldRow.key.in_(keys))))
    for trace, released, release, is_touched in rows:
        standing = TraceStanding(
            fingerprint=trace.fingerprint,
            state=trace.state,
            decided_by=trace.decided_by,
            needs_person=bool(is_touched) or (trace.project_id, trace_key(trace)) in kept_holds,
            released=released,
            last_release=release,
            erased=trace.erased_at is not None,
            on_request=trace.id in requested,
            id_erased=has_erased_id(trace),
            erased_turn=turns[trace.id],
            lost_turns=lost_turns[trace.id],
        )
        yield trace, standing


def _start(session: Session, position: Position | None, where: str) -> int:
    """The event after which to read on."""
    if position is None or has_reached(session, position):
        return position.event_id if position else 0
    restored = latest_event(session, RESTORED)
    if restored is None or restored.at < position.at:
        raise UnfinishedRestoreError(
            f"The database at {where} lacks what was done up to {position.at:%Y-%m-%d %H:%M:%S} UTC, so it was put "
            "back from a backup. Run `sourcedesk restore --finish`, which erases, retracts and revokes again."
        )
    return 0


def _take_in(record: SafetyRecord, session: Session, after: int) -> bool:
    """Returns whether the end of the log was reached."""
    newest = session.execute(select(func.max(EventRow.id))).scalar_one()
    last = session.get_one(EventRow, min(newest, after + _EVENTS_AT_ONCE))
    unread = EventRow.id.between(after + 1, last.id)
    matters = EventRow.state_after.is_distinct_from("queued") | (EventRow.kind == TURN_ERASED)
    changed = select(EventRow.trace_id).where(unread, matters).distinct()
    for ids in in_batches([trace_id for trace_id in session.scalars(changed) if trace_id]):
        for trace, standing in standings(session, ids):
            record.put("trace", entry_key(trace), standing.model_dump())
    for event in session.scalars(
        select(EventRow).where(unread, EventRow.trace_id.is_(None)).order_by(EventRow.id)
    ).all():
        _take_in_event(record, session, event)
    latest = select(func.max(ActivationRow.id)).group_by(ActivationRow.project_id)
    for activation in session.scalars(select(ActivationRow).where(ActivationRow.id.in_(latest))):
        record.put("policy", str(activation.project_id), activation.policy)
    for table in lasting_tables():
        rows = session.execute(select(table).order_by(*table.primary_key)).mappings()
        record.put("table", table.name, [dict(row) for row in rows])
    cursor = session.scalar(select(func.max(AnnouncementRow.id))) or 0
    record.put("position", "", Position(event_id=last.id, hash=last.hash, at=last.at, cursor=cursor).model_dump())
    return bool(last.id == newest)


def _take_in_event(record: SafetyRecord, session: Session, event: EventRow) -> None:
    """One that is about no trace."""
    details = event.details
    if event.kind == UPLOAD_ERASED:
        record.put("upload", session.get_one(UploadRow, details["upload_id"]).created_at.isoformat(), None)
    elif event.kind == ADAPTER_DELETED:
        record.put("adapter", f"{event.project_id} {details['adapter']}", None)
    elif "document_id" in details:
        row = session.get_one(DocumentRow, details["document_id"])
        if event.kind == DOCUMENT_ERASED:
            record.put("document", details["until"], [row.project_id, row.name])
        else:
            record.put("document_version", f"{row.project_id} {row.name}", [row.version, row.digest, row.expires_at])
