"""Draws answers for blind review as their first reports come in."""

from sqlalchemy.orm import Session

from sourcedesk.db.reviews.sampling import draw_sample
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.tables.verification import RunRow
from sourcedesk.worker.hooks import Hooks, WorkerContext


def _draw(context: WorkerContext, session: Session, trace: TraceRow, _run: RunRow) -> None:
    draw_sample(session, trace, context.settings)


HOOKS = Hooks(after_report=_draw)
