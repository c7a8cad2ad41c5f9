"""Keeps the decisions feed and webhooks going wherever a worker runs, with or without a server."""

from sourcedesk.db.outbound.announcing import announce_due
from sourcedesk.db.outbound.delivery import deliver_due
from sourcedesk.worker.hooks import Hooks, Periodic

HOOKS = Hooks(
    periodic=(
        Periodic(
            every_seconds=1, run=lambda context: announce_due(context.database, context.settings), whole_desk=True
        ),
        Periodic(every_seconds=1, run=lambda context: deliver_due(context.database, context.settings), whole_desk=True),
    )
)
