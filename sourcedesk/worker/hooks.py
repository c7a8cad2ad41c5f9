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
from sourcedesk.db.projects.project import Project
from sourcedesk.db.projects.registry import all_projects
from sourcedesk.db.projects.settings import project_settings
from sourcedesk.db.queue import jobs
from sourcedesk.db.queue.jobs import Job
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.tables.verification import RunRow
from sourcedesk.settings import Settings
from sourcedesk.worker.verifiers import Verifiers

if TYPE_CHECKING:
    from sourcedesk.core.verify.verifier import Verifier

__all__ = ["Hooks", "Job", "Periodic", "WorkerContext", "installed_hooks"]


@dataclass
class WorkerContext:
    """A job's database, settings and verifier are those of its project."""

    database: Database
    settings: Settings
    verifiers: Verifiers
    is_gated: bool = False
    """Whether an agent is waiting."""
    _verifier: "Verifier | None" = field(default=None, init=False)

    def within(self, project: Project, *, is_gated: bool = False) -> "WorkerContext":
        database = self.database.within(project)
        return WorkerContext(database, project_settings(database, self.settings), self.verifiers, is_gated)

    def each_project(self) -> list["WorkerContext"]:
        return [self.within(project) for project in all_projects(self.database)]

    @property
    def verifier(self) -> "Verifier":
        """Under what was in force when it was first asked for. It raises if the models cannot be loaded."""
        if self._verifier is None:
            self._verifier = self.verifiers.for_project(self.database, self.settings, is_gated=self.is_gated)
        return self._verifier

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
    whole_desk: bool = False
    """Run it once, across projects, instead of once within each."""


@dataclass(frozen=True)
class Hooks:
    jobs: Mapping[str, Callable[[WorkerContext, Job], None]] = field(default_factory=dict)
    """By kind. A job runs again after a crash, so it writes only inside `WorkerContext.finishing`."""
    on_failure: Mapping[str, Callable[[Session, Job, str], None]] = field(default_factory=dict)
    """By kind; called with the cause, in the transaction that marks the job failed."""
    after_report: Callable[[WorkerContext, Session, TraceRow, RunRow], object] | None = None
    """Called in the transaction that stores a trace's first report, once its state has changed."""
    before_draining: Callable[[WorkerContext], object] | None = None
    """Called first, within each project, by a worker that stops once it is idle, to queue what is nearly due."""
    periodic: Sequence[Periodic] = ()


def installed_hooks() -> list[Hooks]:
    names = sorted(module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]))
    modules = (importlib.import_module(f"{__package__}.{name}") for name in names)
    return [module.HOOKS for module in modules if hasattr(module, "HOOKS")]
