"""Where DBOS's threads, one for each delivery, meet the threads that run the jobs."""

import threading
from collections.abc import Iterable

from sourcedesk.db.queue.dispatch import Delivery

_GATHER_SECONDS = 0.01


class Inbox:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._waiting: set[Delivery] = set()
        self._releases: dict[Delivery, threading.Event] = {}

    def receive(self, delivery: Delivery) -> None:
        """Blocks until the delivery is released, since DBOS counts it as this worker's for that long."""
        with self._changed:
            if delivery not in self._releases:
                self._releases[delivery] = threading.Event()
                self._waiting.add(delivery)
                self._changed.notify()
            released = self._releases[delivery]
        released.wait()

    def take(self, timeout: float, enough: int) -> set[Delivery]:
        """What is waiting. Deliveries arrive in bursts, so this lets a burst finish rather than run its first alone."""
        with self._changed:
            if self._changed.wait_for(lambda: self._waiting, timeout):
                while len(self._waiting) < enough and self._changed.wait(_GATHER_SECONDS):
                    pass
            taken, self._waiting = self._waiting, set()
            return taken

    def release(self, deliveries: Iterable[Delivery]) -> None:
        with self._changed:
            for delivery in deliveries:
                self._releases.pop(delivery).set()
