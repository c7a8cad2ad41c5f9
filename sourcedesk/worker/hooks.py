"""How a feature plugs into the worker: a module of this package that defines `HOOKS`."""

import importlib
import pkgutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy.orm import Session

from sourcedesk.db.engine.database import Database
from sourcedesk.db.queue import jobs
from sourcedesk.db.queue.jobs import Job
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.tables.verification import RunRow
from sourcedesk.settings import Settings

if TYPE_CHECKING:
    from sourcedesk.core.verify.verifier import Verifier

__all__ = ["Hooks", "Job", "Periodic", "WorkerContext", "installed_hooks"]


@dataclass
class WorkerContext:
    database: Database
    settings: Settings
    verifier: "Verifier"

    @contextmanager
    def finishing(self, job: Job, result: Mapping[str, Any] | None = None) -> Iterator[Session]:
        """The transaction in which a job writes its result. It happens once, however often the job is run."""
        with self.database.transaction() as session:
            jobs.finish(session, job, result=result)
            yield session

    def report_progress(self, job: Job, progress: float) -> None:
        jobs.report_progress(self.database, job, progress)


@dataclass(frozen=True)
class Periodic:
    """Runs in a thread of its own in every worker, even one whose models will not load."""

    every_seconds: float
    run: Callable[[WorkerContext], object]


@dataclass(frozen=True)
class Hooks:
    jobs: Mapping[str, Callable[[WorkerContext, Job], None]] = field(default_factory=dict)
    """By kind. A job runs again after a crash, so it writes only inside `WorkerContext.finishing`."""
    on_failure: Mapping[str, Callable[[Session, Job, str], None]] = field(default_factory=dict)
    """By kind; called with the cause, in the transaction that marks the job failed."""
    after_report: Callable[[WorkerContext, Session, TraceRow, RunRow], object] | None = None
    """Called in the transaction that stores a trace's first report, once its state has changed."""
    before_batch: Callable[[WorkerContext], object] | None = None
    """Called by one thread at a time, and may change the verifier. Other threads may be verifying meanwhile."""
    before_draining: Callable[[WorkerContext], object] | None = None
    """Called first by a worker that stops once it is idle, to queue what would soon be queued anyway."""
    periodic: Sequence[Periodic] = ()


def installed_hooks() -> list[Hooks]:
    names = sorted(module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]))
    modules = (importlib.import_module(f"{__package__}.{name}") for name in names)
    return [module.HOOKS for module in modules if hasattr(module, "HOOKS")]
