"""A worker's sign of life."""

import logging
import threading
import time

from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.failures import StorageError
from sourcedesk.db.queue import workers
from sourcedesk.db.tables.jobs import WorkerStatus

log = logging.getLogger(__name__)

_BEATS_PER_TIMEOUT = 5


class Heartbeat:
    def __init__(self, database: Database, worker_id: str, timeout: float) -> None:
        self.interval = timeout / _BEATS_PER_TIMEOUT
        self.failure: StorageError | None = None
        self._database, self._worker_id, self._timeout = database, worker_id, timeout
        self._status: tuple[WorkerStatus, str | None] = ("loading", None)
        self._lock = threading.Lock()
        self._stopped = False
        self._last_beat = self._steady_since = time.monotonic()

    def report(self, status: WorkerStatus, problem: str | None = None) -> None:
        self._status = (status, problem)
        self.beat()

    def beat(self) -> None:
        with self._lock:
            if self._stopped:
                return
            try:
                workers.beat(self._database, self._worker_id, self._timeout, *self._status)
            except StorageError as error:
                if self.failure is None:
                    log.warning("waiting for the database", extra={"cause": str(error)})
                self.failure = error
                return
            if self.is_late:
                self._steady_since = time.monotonic()
            self.failure, self._last_beat = None, time.monotonic()

    def stop(self) -> None:
        """No beat follows, unless one is stuck on a database that does not answer."""
        self._stopped = True
        if self._lock.acquire(timeout=self.interval):
            self._lock.release()

    @property
    def silent_for(self) -> float:
        return time.monotonic() - self._last_beat

    @property
    def is_late(self) -> bool:
        return self.failure is not None or self.silent_for > 3 * self.interval

    @property
    def steady_for(self) -> float:
        """For how long every beat has been on time."""
        return 0.0 if self.is_late else self._last_beat - self._steady_since
