"""How far each recent upload has got."""

from collections import Counter
from dataclasses import dataclass

from sqlalchemy import func, select

from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.tables.traces import RefusalRow, State, TraceRow, UploadRow


@dataclass(frozen=True)
class UploadProgress:
    upload: UploadRow
    states: Counter[State]
    refusals: list[RefusalRow]


def recent_uploads(database: Database, actor: Actor, limit: int, most_refusals: int) -> list[UploadProgress]:
    actor.require("reviewer")
    progress = []
    with database.read() as session:
        for upload in session.scalars(select(UploadRow).order_by(UploadRow.id.desc()).limit(limit)).all():
            states = select(TraceRow.state, func.count()).filter_by(upload_id=upload.id).group_by(TraceRow.state)
            refusals = select(RefusalRow).filter_by(upload_id=upload.id).order_by(RefusalRow.id).limit(most_refusals)
            counts = Counter({row[0]: row[1] for row in session.execute(states)})
            progress.append(UploadProgress(upload, counts, list(session.scalars(refusals))))
    return progress
