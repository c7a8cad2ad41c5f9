"""Which traces an export holds."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Literal

from sqlalchemy import ColumnElement, exists, func, or_, select
from sqlalchemy.orm import Session

from sourcedesk.core.errors import InputError
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.events.log import record_event
from sourcedesk.db.reviews.filters import Listing, QueueFilter
from sourcedesk.db.reviews.order import awaits_blind_review, found_by
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.repairs import RepairRow
from sourcedesk.db.tables.reviews import ClaimLabelRow, ReviewRow
from sourcedesk.db.tables.traces import ImportedLabelRow, TraceRow

ExportFormat = Literal["jsonl", "csv", "parquet", "released"]

_PAGE = 500
_LABELLED = exists().where(ClaimLabelRow.trace_id == TraceRow.id, ~ClaimLabelRow.undone)
_REVIEWED = exists().where(ReviewRow.trace_id == TraceRow.id, ReviewRow.status != "undone")
_REPAIRED = exists().where(RepairRow.trace_id == TraceRow.id, RepairRow.status == "approved")


class ExportFilter(QueueFilter):
    state: Listing = "all"
    unlabelled: bool = False
    """Also the traces that nobody has labelled or decided on."""
    undo_window_seconds: float = 0
    """A person's release is no released answer until it can no longer be undone."""

    def model_post_init(self, _context: object) -> None:
        if self.since and self.until and self.since > self.until:
            raise InputError(f"The dates are the wrong way round: {self.since} is after {self.until}.")

    def _by_reviewer(self, name: str) -> ColumnElement[bool]:
        """Whatever holds this person's work. An assignment is none."""
        return or_(
            _LABELLED.where(ClaimLabelRow.reviewer == name),
            _REVIEWED.where(ReviewRow.reviewer == name),
            TraceRow.decided_by == name,
        )


def selected(session: Session, actor: Actor, format: ExportFormat, wanted: ExportFilter) -> Iterator[TraceRow]:
    """Oldest first."""
    query = select(TraceRow).where(*_conditions(session, actor, format, wanted)).order_by(TraceRow.id).limit(_PAGE)
    last = 0
    while page := session.scalars(query.where(TraceRow.id > last)).all():
        yield from page
        last = page[-1].id


def count_traces(database: Database, actor: Actor, format: ExportFormat, wanted: ExportFilter) -> int:
    actor.require("reviewer")
    with database.read() as session:
        return session.scalar(select(func.count(TraceRow.id)).where(*_conditions(session, actor, format, wanted))) or 0


def record_download(database: Database, actor: Actor, format: ExportFormat) -> None:
    with database.transaction() as session:
        record_event(session, actor, "exported", details={"format": format})


def _conditions(
    session: Session, actor: Actor, format: ExportFormat, wanted: ExportFilter
) -> Iterator[ColumnElement[bool]]:
    yield TraceRow.erased_at.is_(None)
    # An admin's export is whole. Anybody else would read a verdict in it, or in the fact of a release.
    yield found_by(session, actor, wanted, sees_blind=True)
    if not actor.has("admin"):
        yield ~awaits_blind_review(actor)
    if format == "released":
        settled = TraceRow.state_changed_at <= now() - timedelta(seconds=wanted.undo_window_seconds)
        yield (TraceRow.state == "released") & (TraceRow.decided_by.is_(None) | settled)
    elif not wanted.unlabelled:
        imported = exists().where(ImportedLabelRow.trace_id == TraceRow.id)
        yield or_(_LABELLED, _REVIEWED, _REPAIRED, imported, TraceRow.answer_label.is_not(None))
