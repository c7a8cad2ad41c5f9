"""The worker: a thread for each line of jobs, and others that keep it known to be alive and take over from the dead."""

import gc
import logging
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, get_args

from sourcedesk.core.errors import SourcedeskError
from sourcedesk.core.models.language import check_language_model
from sourcedesk.core.pacing import at_checkpoints
from sourcedesk.db.engine import schema
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.failures import StorageError, StorageUnavailableError
from sourcedesk.db.queue import dispatch, jobs, workers
from sourcedesk.db.queue.dispatch import Delivery
from sourcedesk.db.queue.live import LIVE_LANES
from sourcedesk.db.tables.jobs import JobRow, Lane
from sourcedesk.db.traces.erasure import latest_erasure
from sourcedesk.settings import Settings
from sourcedesk.threads import switch_threads_quickly
from sourcedesk.worker.executor import Executor
from sourcedesk.worker.heartbeat import Heartbeat
from sourcedesk.worker.hooks import Periodic, WorkerContext, installed_hooks
from sourcedesk.worker.inbox import Inbox
from sourcedesk.worker.lines import Line, LineName, line_of, next_batch
from sourcedesk.worker.verifiers import Verifiers

if TYPE_CHECKING:
    from sourcedesk.core.verify.verifier import Verifier

log = logging.getLogger(__name__)

_GRACE_SECONDS = 3
"""How long a stopping worker waits for the batch in hand before it hands that back."""
_TICK_SECONDS = 0.1
_WORK_PER_RELOAD = 5
"""Where judges do not all fit in memory, a project's turn at bulk work lasts this many times as long as a load."""


class WorkerHungError(SourcedeskError):
    """A batch took too long. The process must exit without handing its jobs back, so that they count a crash."""


class Worker:
    """Runs once in a process, and leaves threads behind that only the end of the process stops."""

    def __init__(self, database: Database, settings: Settings, verifier: "Verifier", *, until_idle: bool) -> None:
        self.id = workers.new_worker_id()
        self._database, self._settings, self._until_idle = database.across_projects(), settings, until_idle
        patience = settings.outage_seconds if until_idle else None
        self._executor = _executor(self._database, settings, verifier, self.id, patience)
        self._verifiers = self._executor.context.verifiers
        self._heartbeat = Heartbeat(database, self.id, settings.worker_timeout_seconds)
        self._inbox = Inbox()
        self._stop_requested = False
        self._error: BaseException | None = None
        self._lines: dict[LineName, Line] = {name: Line() for name in get_args(LineName)}

    def request_stop(self) -> None:
        """Safe to call from a signal handler."""
        self._stop_requested = True

    def run(self, on_tick: Callable[[], None] | None = None) -> None:
        if self._until_idle:
            _prepare_to_drain(self._executor)
            if not jobs.has_open_jobs(self._database):
                _run_periodic_once(self._executor)
                return
        self._heartbeat.beat()
        self._every(self._heartbeat.interval, self._heartbeat.beat)
        for periodic in (periodic for hooks in self._executor.hooks for periodic in hooks.periodic):
            self._every(periodic.every_seconds, partial(_run_periodic, periodic, self._executor.context))
        working = self._spawn(self._work)
        while working.is_alive() and not self._stop_requested:
            working.join(_TICK_SECONDS)
            self._watch()
            if on_tick:
                on_tick()
        ran_dry = not self._stop_requested
        self._stop_requested = True
        deadline = time.monotonic() + _GRACE_SECONDS
        while self._batches_began() and time.monotonic() < deadline:
            time.sleep(_TICK_SECONDS)
        self._leave()
        if self._error:
            raise self._error
        if ran_dry:
            _run_periodic_once(self._executor)

    def _work(self) -> None:
        self._spawn(self._check_language_model)
        if not self._load_models():
            return
        switch_threads_quickly()
        # A full collection stops every thread. It need not walk the models and libraries, which stay.
        gc.freeze()
        size = self._settings.worker_batch_size
        self._executor.patiently(partial(dispatch.listen, self._database, self.id, self._inbox.receive))
        # Twice a batch, so that the next is at hand when one ends.
        room: dict[Lane, int] = {"live": 2 * size, "live_large": 1, "urgent": size, "bulk": 2 * size, "background": 1}
        self._executor.patiently(partial(dispatch.open_lanes, self._database, room))
        self._every(self._heartbeat.interval, self._look_after_the_queue)
        for name in self._lines:
            self._spawn(partial(self._serve, name))
        self._heartbeat.report("ready")
        log.info("worker ready", extra={"worker": self.id})
        while not self._stop_requested:
            if deliveries := self._inbox.take(_TICK_SECONDS if self._until_idle else 1, size):
                self._line_up(deliveries)
            elif self._until_idle and not self._executor.patiently(partial(jobs.has_open_jobs, self._database)):
                return

    def _check_language_model(self) -> None:
        """Verifying does not wait for a model that only repairs use."""
        try:
            check_language_model(self._settings)
        except SourcedeskError as error:
            log.error("repairs cannot use the language model", extra={"cause": str(error)})

    def _load_models(self) -> bool:
        """A worker that cannot load them takes no job, so the backlog waits unharmed. It keeps trying."""
        while not self._stop_requested:
            try:
                self._executor.patiently(partial(_load_for_some_project, self._executor.context))
                return True
            except SourcedeskError as error:
                if self._until_idle or isinstance(error, StorageError):
                    raise
                log.error("the worker cannot start, and traces stay queued", extra={"cause": str(error)})
                self._heartbeat.report("broken", str(error))
                time.sleep(2 * self._settings.worker_timeout_seconds)
        return False

    def _line_up(self, deliveries: set[Delivery]) -> None:
        waiting = self._executor.patiently(partial(jobs.waiting, self._database, deliveries))
        self._inbox.release(deliveries - _deliveries(waiting))
        for name, line in self._lines.items():
            line.add(job for job in waiting if line_of(job) == name)

    def _serve(self, name: LineName) -> None:
        line, erasure_seen = self._lines[name], 0

        def give_way() -> None:
            if name != "live":
                line.give_way_to(self._lines["live"])

        while not self._stop_requested:
            if has_jobs := line.wait_for_jobs(timeout=1):
                give_way()
            # Each thread looks for itself, since its last batch may have brought back what another had forgotten.
            if (erasure := self._executor.patiently(partial(latest_erasure, self._database))) != erasure_seen:
                self._verifiers.forget()
                erasure_seen = erasure
            if has_jobs and not self._stop_requested:
                self._executor.patiently(partial(schema.is_current, self._database))
                turn_seconds = _WORK_PER_RELOAD * self._verifiers.reload_seconds if name == "bulk" else 0
                with line.batch(self._settings.worker_batch_size, turn_seconds) as batch, at_checkpoints(give_way):
                    self._run_jobs(batch)

    def _run_jobs(self, batch: Sequence[JobRow]) -> None:
        if self._heartbeat.is_late:
            # Back from a pause or an outage: a job started before the next beat would look abandoned.
            self._heartbeat.beat()
        _run_batch(self._executor, batch)
        self._inbox.release(_deliveries(batch))

    def _batches_began(self) -> list[float]:
        """When each batch in hand began. A background job may take as long as it likes."""
        began = (line.batch_began for name, line in self._lines.items() if name != "background")
        return [at for at in began if at is not None]

    def _look_after_the_queue(self) -> None:
        # After an outage every worker looks dead, so none judges the others until all have had time to report.
        if self._heartbeat.steady_for < 2 * self._heartbeat.interval:
            return
        if taken := workers.take_over(self._database, self.id, self._settings.job_max_crashes, self._executor.fail):
            log.warning("took over from a dead worker", extra={"jobs": taken})
        # Asked first, so that a worker that starts in between is not taken for dead.
        holders = dispatch.holders(self._database)
        if dead := holders - {worker.id for worker in workers.live_workers(self._database)} - {self.id}:
            dispatch.recover(dead)
        jobs.tidy_deliveries(self._database)

    def _watch(self) -> None:
        began, heartbeat = min(self._batches_began(), default=None), self._heartbeat
        if heartbeat.failure and self._until_idle and heartbeat.silent_for > self._settings.outage_seconds:
            self._error, self._stop_requested = heartbeat.failure, True
        # Time spent paused, or waiting for the database, is not the batch's fault.
        if (
            began is not None
            and min(time.monotonic() - began, heartbeat.steady_for) > self._settings.job_timeout_seconds
        ):
            raise WorkerHungError(
                f"One batch took more than {self._settings.job_timeout_seconds:g} s (SOURCEDESK_JOB_TIMEOUT_SECONDS), "
                "so this worker stops. Another will try its traces one at a time."
            )

    def _leave(self) -> None:
        self._heartbeat.stop()
        try:
            workers.leave(self._database, self.id)
        except StorageError as error:
            log.warning("another worker will take over this one's jobs", extra={"cause": str(error)})
        log.info("worker stopped", extra={"worker": self.id})

    def _spawn(self, action: Callable[[], None]) -> threading.Thread:
        def guarded() -> None:
            try:
                action()
            except BaseException as error:
                self._error, self._stop_requested = error, True

        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        return thread

    def _every(self, seconds: float, action: Callable[[], object]) -> None:
        def repeat() -> None:
            while not self._stop_requested:
                _attempt(action)
                time.sleep(seconds)

        self._spawn(repeat)


def work_until_idle(database: Database, settings: Settings, verifier: "Verifier") -> None:
    """Run every queued job in this thread, with no queue in between: for scripts and tests."""
    database = database.across_projects()
    executor = _executor(database, settings, verifier, workers.new_worker_id(), 0)
    workers.beat(database, executor.worker_id, settings.job_timeout_seconds, "ready")
    try:
        _prepare_to_drain(executor)
        while waiting := jobs.oldest_waiting(database):
            _run_batch(executor, next_batch(waiting, settings.worker_batch_size))
    finally:
        workers.leave(database, executor.worker_id)
    _run_periodic_once(executor)


def _executor(
    database: Database, settings: Settings, verifier: "Verifier", worker_id: str, patience: float | None
) -> Executor:
    context = WorkerContext(database, settings, Verifiers(verifier, settings.worker_model_memory_mib))
    return Executor(context, installed_hooks(), worker_id, patience)


def _load_for_some_project(desk: WorkerContext) -> "Verifier":
    """One project's unusable calibration or adapter fails that project's jobs, and keeps no other waiting."""
    errors = []
    for context in desk.each_project():
        try:
            return context.verifier
        except StorageError:
            raise
        except SourcedeskError as error:
            errors.append(error)
    raise errors[0]


def _run_batch(executor: Executor, batch: Sequence[JobRow]) -> None:
    in_project = partial(executor.within, batch[0].project_id, is_gated=batch[0].lane in LIVE_LANES)
    executor.patiently(in_project).run(_deliveries(batch))


def _prepare_to_drain(executor: Executor) -> None:
    for context in executor.patiently(executor.context.each_project):
        for hooks in executor.hooks:
            if hooks.before_draining:
                executor.patiently(partial(hooks.before_draining, context))


def _run_periodic_once(executor: Executor) -> None:
    for hooks in executor.hooks:
        for periodic in hooks.periodic:
            _attempt(partial(_run_periodic, periodic, executor.context))


def _run_periodic(periodic: Periodic, desk: WorkerContext) -> None:
    for context in [desk] if periodic.whole_desk else desk.each_project():
        _attempt(partial(periodic.run, context))


def _attempt(action: Callable[[], object]) -> None:
    try:
        action()
    except StorageUnavailableError:
        log.debug("a periodic task waits for the database")
    except Exception:
        log.exception("a periodic task failed, and will run again")


def _deliveries(batch: Sequence[JobRow]) -> set[Delivery]:
    return {Delivery(job.id, job.delivery) for job in batch}
