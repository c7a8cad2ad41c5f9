"""Makes traces of the spans that came through OTLP, and deletes the spans when their time is up."""

from datetime import timedelta

from sourcedesk.db.spans.assembling import assemble_due
from sourcedesk.db.spans.forgetting import forget_old_spans
from sourcedesk.db.tables.base import now
from sourcedesk.worker.hooks import Hooks, Periodic, WorkerContext


def _assemble(context: WorkerContext, early_seconds: float = 0) -> None:
    assemble_due(context.database, context.settings, context.settings, now() + timedelta(seconds=early_seconds))


HOOKS = Hooks(
    before_draining=lambda context: _assemble(context, context.settings.otlp_quiet_seconds),
    periodic=(
        Periodic(every_seconds=0.5, run=_assemble),
        Periodic(every_seconds=60, run=lambda context: forget_old_spans(context.database, context.settings)),
    ),
)
