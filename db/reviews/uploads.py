"""How far each upload has got, and what a new one would add."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import select

from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.reviews.filters import Listing, QueueFilter
from sourcedesk.db.reviews.order import count_by_state
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.traces import RefusalRow, TraceRow, UploadRow

_LONGEST_PAUSE = timedelta(minutes=1)


@dataclass(frozen=True)
class UploadProgress:
    upload: UploadRow
    counts: dict[Listing, int]
    refusals: list[RefusalRow]

    @property
    def has_stopped(self) -> bool:
        """Unfinished, and silent for longer than storing a batch takes."""
        upload = self.upload
        return upload.finished_at is None and now() - (upload.changed_at or upload.created_at) > _LONGEST_PAUSE


def recent_uploads(
    database: Database, actor: Actor, limit: int, most_refusals: int, offset: int = 0
) -> list[UploadProgress]:
    actor.require("reviewer")
    progress = []
    with database.read() as session:
        for upload in session.scalars(
            select(UploadRow).order_by(UploadRow.id.desc()).offset(offset).limit(limit)
        ).all():
            refusals = select(RefusalRow).filter_by(upload_id=upload.id).order_by(RefusalRow.id).limit(most_refusals)
            counts = count_by_state(session, actor, QueueFilter(upload=upload.id))
            progress.append(UploadProgress(upload, counts, list(session.scalars(refusals))))
    return progress


def stored_fingerprints(database: Database, actor: Actor, names: Collection[str]) -> dict[str, str]:
    """For those of these ids that are in use."""
    actor.require("reviewer")
    stored = select(TraceRow.name, TraceRow.fingerprint).where(TraceRow.name.in_(names))
    with database.read() as session:
        return {row.name: row.fingerprint for row in session.execute(stored)}
