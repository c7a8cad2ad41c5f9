"""Erases traces as they pass the retention period, and clears what erasures leave in the database's files."""

import logging

from sourcedesk.db.access.actors import SYSTEM
from sourcedesk.db.engine.scrub import scrub
from sourcedesk.db.traces.erasure import erase_expired
from sourcedesk.worker.hooks import Hooks, Periodic, WorkerContext

log = logging.getLogger(__name__)


def _apply_retention(context: WorkerContext) -> None:
    days = context.settings.retention_days
    if days is not None and (count := erase_expired(context.database, SYSTEM, days, scrub_at_once=False)):
        log.info("erased traces past the retention period", extra={"traces": count})
    scrub(context.database, at_once=False)


HOOKS = Hooks(periodic=(Periodic(every_seconds=600, run=_apply_retention),))
