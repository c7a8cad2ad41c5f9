"""The job that learns from reviews. Its work is done in a process of its own, which gives way to the gate."""

import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from sourcedesk.core.errors import SourcedeskError
from sourcedesk.db.calibrations.candidates import add_candidate
from sourcedesk.db.calibrations.learning import Plan
from sourcedesk.db.calibrations.learning_files import LEARN_JOB, delete_stale_files, job_folder
from sourcedesk.db.queue import jobs
from sourcedesk.db.queue.live import has_live_jobs
from sourcedesk.db.tables.calibrations import Origin
from sourcedesk.worker.hooks import Hooks, Job, Periodic, WorkerContext
from sourcedesk.worker.learner import Order, Result

# -P keeps the current folder off the module path.
_COMMAND = (sys.executable, "-P", "-c", "from sourcedesk.worker.learner import main; main()")
_GIVE_WAY_SECONDS = 5
"""How long each step waits for a pause in live calls. It then runs beside them, so that learning never starves."""


def _learn(context: WorkerContext, job: Job) -> None:
    """It starts afresh whenever one of its traces is erased."""
    while True:
        folder = _folder(context, job)
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(exist_ok=True)
        if (result := _run_learner(context, job, folder)) and _save(context, job, folder, result):
            return _tidy(context)


def _run_learner(context: WorkerContext, job: Job, folder: Path) -> Result | None:
    """None where it has to be started again."""
    database, settings = context.database, context.settings
    url = database.url.render_as_string(hide_password=False)
    order = Order(url, database.project, settings, Plan.model_validate(job.arguments), folder)
    with _learner(settings.learning_niceness) as process:
        for reply in _replies(process, order):
            if _folder(context, job) != folder:
                return None
            if isinstance(reply, Result):
                return reply
            if isinstance(reply, Exception):
                raise reply
            context.report_progress(job, reply)
            _give_way(context)
        # A terminal or a service manager stops all of the worker's processes at once, which is no fault of the job.
        if -(status := process.wait()) in (signal.SIGINT, signal.SIGTERM):
            return None
    raise SourcedeskError(f"The process that was learning ended with status {status}. It may need more memory.")


@contextmanager
def _learner(niceness: int) -> Iterator["subprocess.Popen[bytes]"]:
    # It must find the `python:` models that this worker found.
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen(_COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env) as process:
        try:
            _lower_priority(psutil.Process(process.pid), niceness)
            yield process
        finally:
            process.kill()
            with suppress(OSError):
                assert process.stdin
                process.stdin.close()


def _lower_priority(process: psutil.Process, niceness: int) -> None:
    if sys.platform != "win32":
        process.nice(max(niceness, process.nice()))
    elif niceness:
        process.nice(psutil.IDLE_PRIORITY_CLASS)


def _replies(process: "subprocess.Popen[bytes]", order: Order) -> Iterator[float | Result | Exception]:
    """Until the process ends. Asking for the next reply lets it take its next step."""
    assert process.stdin
    assert process.stdout
    message = pickle.dumps(order)
    while True:
        try:
            process.stdin.write(message)
            process.stdin.flush()
            reply = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            return
        yield reply
        message = b"."


def _give_way(context: WorkerContext) -> None:
    deadline = time.monotonic() + _GIVE_WAY_SECONDS
    while has_live_jobs(context.database) and time.monotonic() < deadline:
        time.sleep(0.1)


def _save(context: WorkerContext, job: Job, folder: Path, result: Result) -> bool:
    learned = result.learned
    with context.database.transaction() as session:
        if job_folder(session, context.settings.home, job.id) != folder:
            return False
        origin: Origin = "training" if learned.adapter else "labels"
        key = add_candidate(session, job.actor, learned.candidate, origin, learned.adapter)
        jobs.finish(session, job, result={"calibration": key, "notes": result.notes})
    return True


def _folder(context: WorkerContext, job: Job) -> Path:
    with context.database.read() as session:
        return job_folder(session, context.settings.home, job.id)


def _tidy(context: WorkerContext) -> None:
    delete_stale_files(context.database, context.settings.home)


HOOKS = Hooks(jobs={LEARN_JOB: _learn}, periodic=(Periodic(every_seconds=2, run=_tidy, whole_desk=True),))
