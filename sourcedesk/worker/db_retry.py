"""Riding out a database that is down, full or busy."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from sourcedesk.db.engine.failures import StorageUnavailableError

log = logging.getLogger(__name__)

T = TypeVar("T")

_LONGEST_PAUSE_SECONDS = 2.0


def patiently(action: Callable[[], T], give_up_after: float | None = None) -> T:
    """Repeat the action until the database takes it. It must be safe to repeat after a commit that went unanswered."""
    first_failure: float | None = None
    pause = 0.1
    while True:
        try:
            result = action()
        except StorageUnavailableError as error:
            if first_failure is None:
                first_failure = time.monotonic()
                log.warning("waiting for the database", extra={"cause": str(error)})
            if give_up_after is not None and time.monotonic() - first_failure >= give_up_after:
                raise
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
        else:
            if first_failure is not None:
                log.info("the database is back")
            return result
