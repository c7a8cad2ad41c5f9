"""Which traces an export holds."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal

from sqlalchemy import ColumnElement, exists, func, or_, select
from sqlalchemy.orm import Session

from sourcedesk.core.errors import InputError
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.events.log import record_event
from sourcedesk.db.reviews.blind import is_blind
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.reviews import ClaimLabelRow, ReviewRow
from sourcedesk.db.tables.traces import ImportedLabelRow, State, TraceRow, UploadRow

ExportFormat = Literal["jsonl", "csv", "parquet", "released"]

_PAGE = 500


@dataclass(frozen=True)
class ExportFilter:
    since: date | None = None
    until: date | None = None
    """Both are days in UTC on which the trace was received, and both are included."""
    upload: int | None = None
    reviewer: str | None = None
    state: State | None = None
    unlabelled: bool = False
    """Also the traces that nobody has labelled or decided on."""
    undo_window_seconds: float = 0
    """A person's release is no released answer until it can no longer be undone."""

    def __post_init__(self) -> None:
        if self.since and self.until and self.since > self.until:
            raise InputError(f"The dates are the wrong way round: {self.since} is after {self.until}.")


def selected(session: Session, actor: Actor, format: ExportFormat, wanted: ExportFilter) -> Iterator[TraceRow]:
    """Oldest first."""
    query = select(TraceRow).where(*_conditions(actor, format, wanted)).order_by(TraceRow.id).limit(_PAGE)
    last = 0
    while page := session.scalars(query.where(TraceRow.id > last)).all():
        yield from page
        last = page[-1].id


def count_traces(database: Database, actor: Actor, format: ExportFormat, wanted: ExportFilter) -> int:
    actor.require("reviewer")
    with database.read() as session:
        return session.scalar(select(func.count(TraceRow.id)).where(*_conditions(actor, format, wanted))) or 0


def record_download(database: Database, actor: Actor, format: ExportFormat) -> None:
    with database.transaction() as session:
        record_event(session, actor, "exported", details={"format": format})


def filter_choices(database: Database, actor: Actor, most: int = 200) -> tuple[dict[int, str], list[str]]:
    """The latest uploads by id, and everyone who has reviewed."""
    actor.require("reviewer")
    uploads = select(UploadRow.id, UploadRow.name).where(UploadRow.stored > 0).order_by(UploadRow.id.desc())
    reviewers = select(ReviewRow.reviewer).distinct().order_by(ReviewRow.reviewer)
    with database.read() as session:
        return {row.id: row.name for row in session.execute(uploads.limit(most))}, list(session.scalars(reviewers))


def _conditions(actor: Actor, format: ExportFormat, wanted: ExportFilter) -> Iterator[ColumnElement[bool]]:
    labelled = exists().where(ClaimLabelRow.trace_id == TraceRow.id, ~ClaimLabelRow.undone)
    reviewed = exists().where(ReviewRow.trace_id == TraceRow.id, ReviewRow.status != "undone")
    yield TraceRow.erased_at.is_(None)
    if format == "released":
        settled = TraceRow.state_changed_at <= now() - timedelta(seconds=wanted.undo_window_seconds)
        yield (TraceRow.state == "released") & (TraceRow.decided_by.is_(None) | settled)
    else:
        if not wanted.unlabelled:
            imported = exists().where(ImportedLabelRow.trace_id == TraceRow.id)
            yield or_(labelled, reviewed, imported, TraceRow.answer_label.is_not(None))
        if not actor.has("admin"):
            yield ~is_blind(TraceRow.id, actor)
    if wanted.since:
        yield TraceRow.created_at >= datetime.combine(wanted.since, time.min, UTC)
    if wanted.until:
        yield TraceRow.created_at <= datetime.combine(wanted.until, time.max, UTC)
    if wanted.upload is not None:
        yield TraceRow.upload_id == wanted.upload
    if wanted.state:
        yield TraceRow.state == wanted.state
    if name := wanted.reviewer:
        yield or_(
            labelled.where(ClaimLabelRow.reviewer == name),
            reviewed.where(ReviewRow.reviewer == name),
            TraceRow.decided_by == name,
        )
