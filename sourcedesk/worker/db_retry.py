"""Riding out a database that is down, full or busy."""

import logging
from collections.abc import Callable
from typing import TypeVar

from tenacity import Retrying, retry_if_exception_type, stop_after_delay, stop_never, wait_exponential

from sourcedesk.db.engine.failures import StorageUnavailableError

log = logging.getLogger(__name__)

T = TypeVar("T")


def patiently(action: Callable[[], T], give_up_after: float | None = None) -> T:
    """Repeat the action until the database takes it. It must be safe to repeat after a commit that went unanswered."""
    try:
        return action()
    except StorageUnavailableError as error:
        log.warning("waiting for the database", extra={"cause": str(error)})
        if give_up_after == 0:
            raise
    # The time allowed counts from the first failure, since the action itself may have run for long.
    result = Retrying(
        retry=retry_if_exception_type(StorageUnavailableError),
        stop=stop_never if give_up_after is None else stop_after_delay(give_up_after),
        wait=wait_exponential(multiplier=0.1, max=2),
        reraise=True,
    )(action)
    log.info("the database is back")
    return result
