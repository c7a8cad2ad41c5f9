"""Running jobs. Whatever one of them raises is recorded as its failure, and never stops the others."""

import logging
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from sqlalchemy.orm import Session

from sourcedesk.core.errors import SourcedeskError
from sourcedesk.core.report import Report
from sourcedesk.core.trace import Trace
from sourcedesk.db.engine.failures import StorageError
from sourcedesk.db.knowledge.in_force import knowledge_in_force
from sourcedesk.db.knowledge.uses import rests_on_an_ended_version
from sourcedesk.db.projects.registry import all_projects
from sourcedesk.db.queue import jobs
from sourcedesk.db.queue.dispatch import Delivery
from sourcedesk.db.queue.jobs import Job, JobLostError
from sourcedesk.db.traces.lookup import get_trace, load_trace
from sourcedesk.db.traces.outcomes import apply_report, record_failure, version_to_verify
from sourcedesk.worker.db_retry import patiently
from sourcedesk.worker.hooks import Hooks, WorkerContext

log = logging.getLogger(__name__)

T = TypeVar("T")

_BATCH_CHARACTERS = 2_000_000
"""Traces are verified together only up to this size, so that a batch needs no more memory than one large trace."""


@dataclass(frozen=True)
class _Task:
    job: Job
    trace: Trace
    answer_version_id: int


class Executor:
    def __init__(self, context: WorkerContext, hooks: Sequence[Hooks], worker_id: str, patience: float | None) -> None:
        self.context, self.hooks, self.worker_id = context, hooks, worker_id
        self._patience = patience
        self._handlers = {kind: run for each in hooks for kind, run in each.jobs.items()}
        self._on_failure = {kind: run for each in hooks for kind, run in each.on_failure.items()}

    def patiently(self, action: Callable[[], T]) -> T:
        return patiently(action, self._patience)

    def within(self, project_id: int, *, is_gated: bool = False) -> "Executor":
        """The one that runs a batch of this project's jobs."""
        # The queue still delivers the cancelled jobs of a removed project.
        project = next(each for each in all_projects(self.context.database, with_removed=True) if each.id == project_id)
        return Executor(self.context.within(project, is_gated=is_gated), self.hooks, self.worker_id, self._patience)

    def run(self, deliveries: Collection[Delivery]) -> None:
        started = self.patiently(partial(self._start, deliveries))
        for tasks in self._tasks([job for job in started if job.kind == jobs.VERIFY]):
            self._verify(tasks)
        for job in started:
            if job.kind != jobs.VERIFY:
                self._guarded(job, partial(self._handle, job))

    def fail(self, session: Session, job: Job, cause: str) -> None:
        jobs.finish(session, job, "failed", error=cause)
        if job.kind == jobs.VERIFY:
            record_failure(session, get_trace(session, _trace_id(job)), cause)
        elif on_failure := self._on_failure.get(job.kind):
            on_failure(session, job, cause)
        log.error("job failed", extra={"job": job.id, "kind": job.kind, "trace": job.trace_id})

    def _start(self, deliveries: Collection[Delivery]) -> list[Job]:
        with self.context.database.transaction() as session:
            return jobs.start(session, self.worker_id, deliveries)

    def _handle(self, job: Job) -> None:
        if job.kind not in self._handlers:
            raise SourcedeskError(f"This version of Sourcedesk has no job of the kind {job.kind}.")
        self._handlers[job.kind](self.context, job)
        with self.context.finishing(job):
            log.debug("job wrote no result", extra={"job": job.id})

    def _tasks(self, started: Sequence[Job]) -> Iterator[list[_Task]]:
        tasks: list[_Task] = []
        size = 0
        for job in started:
            if task := self._guarded(job, partial(self._load, job)):
                tasks.append(task)
                size += len(task.trace.answer) + sum(len(str(call.output)) for call in task.trace.tool_calls)
            if size >= _BATCH_CHARACTERS:
                yield tasks
                tasks, size = [], 0
        if tasks:
            yield tasks

    def _load(self, job: Job) -> _Task:
        with self.context.database.read() as session:
            row = get_trace(session, _trace_id(job))
            trace, version = load_trace(session, row.id), version_to_verify(session, row)
        if version.number > 1:
            # The recording's citations are offsets into the original answer.
            trace = trace.model_copy(update={"id": row.name, "answer": version.text, "citations": ()})
        return _Task(job, trace, version.id)

    def _verify(self, tasks: Sequence[_Task]) -> None:
        if len(tasks) > 1:
            try:
                return self._verify_and_store(tasks)
            except StorageError:
                raise
            except Exception:
                log.info("a batch is verified again one trace at a time", exc_info=True)
        for task in tasks:
            self._guarded(task.job, partial(self._verify_and_store, [task]))
        return None

    def _verify_and_store(self, tasks: Sequence[_Task]) -> None:
        verifier = self.patiently(lambda: self.context.verifier)
        knowledge = self.patiently(partial(knowledge_in_force, self.context.database))
        began = time.perf_counter()
        reports = verifier.verify_many([task.trace for task in tasks], knowledge=knowledge)
        seconds = (time.perf_counter() - began) / len(tasks)
        for task, report in self.patiently(partial(self._store, list(zip(tasks, reports, strict=True)), seconds)):
            log.debug("trace verified", extra={"trace": task.job.trace_id, "decision": report.decision})

    def _store(self, results: Sequence[tuple[_Task, Report]], seconds: float) -> list[tuple[_Task, Report]]:
        stored = []
        with self.context.database.transaction() as session:
            for task, report in results:
                try:
                    if rests_on_an_ended_version(session, report):
                        jobs.start_over(session, task.job)
                        continue
                    jobs.finish(session, task.job)
                except JobLostError:
                    log.info("result dropped: the job is no longer this worker's", extra={"job": task.job.id})
                    continue
                row = get_trace(session, _trace_id(task.job))
                is_first = row.run_id is None
                run = apply_report(session, row, report, answer_version_id=task.answer_version_id, seconds=seconds)
                for each in self.hooks:
                    if is_first and each.after_report:
                        each.after_report(self.context, session, row, run)
                stored.append((task, report))
        return stored

    def _guarded(self, job: Job, action: Callable[[], T]) -> T | None:
        try:
            return self.patiently(action)
        except JobLostError:
            return None
        except StorageError:
            raise
        except Exception as error:
            log.warning("job raised an error", extra={"job": job.id}, exc_info=True)
            self.patiently(partial(self._record_failure, job, _cause(error)))
            return None

    def _record_failure(self, job: Job, cause: str) -> None:
        with suppress(JobLostError), self.context.database.transaction() as session:
            self.fail(session, job, cause)


def _cause(error: Exception) -> str:
    if isinstance(error, SourcedeskError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The worker ran out of memory."
    # Any other message may quote the trace.
    return f"The worker met an unexpected {type(error).__name__}; its log says where."


def _trace_id(job: Job) -> int:
    if job.trace_id is None:
        raise ValueError(f"Job {job.id} has no trace.")
    return job.trace_id
