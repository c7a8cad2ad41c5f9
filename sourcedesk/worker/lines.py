"""The lines in which a worker's jobs wait. Each is served by its own thread, so none waits for another's batch."""

import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Literal

from sourcedesk.db.queue import jobs
from sourcedesk.db.tables.jobs import JobRow

LineName = Literal["live", "live_large", "bulk", "background"]

_GIVE_WAY_SECONDS = 5


def line_of(job: JobRow) -> LineName:
    """Jobs that were running when a worker died share one line, so that a second death names only one of them."""
    if job.lane == "urgent" or (job.crashes and job.lane != "background"):
        return "bulk"
    return job.lane


def next_batch(waiting: Sequence[JobRow], size: int, places: Mapping[int, float] | None = None) -> list[JobRow]:
    """Jobs of one project: bulk work last, and otherwise that of the project with the lowest place, which is 0 if
    it has none. A job that was running when a worker died runs alone.
    """

    def group(job: JobRow) -> tuple[bool, bool, int]:
        can_share = job.kind == jobs.VERIFY and job.crashes == 0 and job.lane != "live_large"
        return job.lane == "bulk" and job.crashes == 0, can_share, job.project_id

    first = min(waiting, key=lambda job: (group(job)[0], (places or {}).get(job.project_id, 0), job.id))
    can_share = group(first)[1]
    return [job for job in waiting if group(job) == group(first)][:size] if can_share else [first]


class Line:
    """Projects take turns in it, the one that has waited longest first, whatever the sizes of their backlogs."""

    def __init__(self) -> None:
        self.batch_began: float | None = None
        """Moved on by the time that the batch has stood still."""
        self._gives_way_from = 0.0
        self._changed = threading.Condition()
        self._waiting: list[JobRow] = []
        self._turn_began: dict[int, float] = {}

    def add(self, more: Iterable[JobRow]) -> None:
        with self._changed:
            self._waiting += more
            self._changed.notify_all()

    def wait_for_jobs(self, timeout: float) -> bool:
        with self._changed:
            return bool(self._changed.wait_for(lambda: self._waiting, timeout))

    @property
    def is_idle(self) -> bool:
        return not self._waiting and self.batch_began is None

    def wait_until_idle(self, timeout: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: self.is_idle, timeout)

    def give_way_to(self, other: "Line") -> None:
        """Stand still until the other line is idle. If it stays busy, run beside it for a while, and never starve."""
        if other.is_idle or (stopped := time.monotonic()) < self._gives_way_from:
            return
        if not other.wait_until_idle(_GIVE_WAY_SECONDS):
            self._gives_way_from = time.monotonic() + _GIVE_WAY_SECONDS
        if self.batch_began is not None:
            self.batch_began += time.monotonic() - stopped

    @contextmanager
    def batch(self, size: int, turn_seconds: float = 0) -> Iterator[list[JobRow]]:
        """Takes the next batch out of the line, which counts as busy until the block ends.

        A turn is one batch, or as many as begin within `turn_seconds`.
        """
        with self._changed:
            now = time.monotonic()
            in_turn = {project: -1.0 for project, began in self._turn_began.items() if now - began < turn_seconds}
            taken = next_batch(self._waiting, size, self._turn_began | in_turn)
            if taken[0].project_id not in in_turn:
                self._turn_began[taken[0].project_id] = now
            self._waiting = [job for job in self._waiting if job not in taken]
            self.batch_began = now
        try:
            yield taken
        finally:
            with self._changed:
                self.batch_began = None
                self._changed.notify_all()
