"""Keeps the safety record up to date, and seals the releases that were made before there were seals."""

from sourcedesk.db.engine.safety_record import update_record
from sourcedesk.db.events.seals import seal_earlier_releases
from sourcedesk.worker.hooks import Hooks, Periodic

HOOKS = Hooks(
    periodic=(
        Periodic(
            every_seconds=1, run=lambda context: update_record(context.database, context.settings.home), whole_desk=True
        ),
        Periodic(every_seconds=3600, run=lambda context: seal_earlier_releases(context.database)),
    )
)
