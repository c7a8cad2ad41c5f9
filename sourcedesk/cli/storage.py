"""Commands that fill the queue, work through it, and say how it stands."""

import json
import logging
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from sourcedesk.cli import upkeep
from sourcedesk.cli.console import EXIT_REFUSED, printable, progress_bar, show_error, show_note
from sourcedesk.cli.inputs import Answer, Files, Inputs, Question
from sourcedesk.cli.install import ProjectName, count, open_install
from sourcedesk.core.errors import InputError, SourcedeskError

if TYPE_CHECKING:
    from sourcedesk.db.engine.database import Database

commands = typer.Typer()

TraceIds = Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Trace ids.", show_default=False)]


@commands.command()
def ingest(files: Files, question: Question = None, answer: Answer = None, project: ProjectName = None) -> None:
    """Store traces and queue them for a worker. The same trace twice is stored once."""
    from sourcedesk.db.traces import ingest as uploads

    with open_install(project) as install, progress_bar() as bar:
        inputs = Inputs(files, install.settings, question, answer)
        task = bar.add_task("Megabytes read", total=inputs.total_bytes and inputs.total_bytes // 10**6 + 1)
        for name, records in inputs.by_file():
            result = uploads.ingest(
                install.database,
                install.actor,
                name,
                records,
                on_progress=lambda _: bar.update(task, completed=inputs.bytes_read // 10**6),
                on_refusal=inputs.report,
            )
            outcome = f"{result.stored:,} stored, {result.duplicates:,} already known, {result.refused:,} refused"
            typer.echo(f"{printable(name)}: {outcome}")
    inputs.finish()


@commands.command()
def worker(
    until_idle: Annotated[bool, typer.Option("--until-idle", help="Exit once nothing is queued or running.")] = False,
) -> None:
    """Verify queued traces and run repairs. Start as many as you like; Ctrl-C stops one cleanly."""
    from sourcedesk.core.verify.verifier import Verifier
    from sourcedesk.db.engine.schema import open_database
    from sourcedesk.logs import configure_logging
    from sourcedesk.settings import load_settings
    from sourcedesk.startup import require_ready
    from sourcedesk.worker.db_retry import patiently
    from sourcedesk.worker.run import Worker

    # Until the worker exists there is nothing to hand back.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    settings = load_settings()
    configure_logging(settings)
    database = patiently(lambda: open_database(settings.effective_database_url), 0 if until_idle else None)
    patiently(lambda: require_ready(database, settings), 0 if until_idle else None)
    running = Worker(database, settings, Verifier(settings), until_idle=until_idle)
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop_signal, lambda *_: running.request_stop())
    try:
        with _backlog_bar(database.across_projects(), wanted=until_idle) as update:
            running.run(update)
    except SourcedeskError as error:
        show_error(str(error))
        _exit_at_once(EXIT_REFUSED)
    except Exception:
        logging.getLogger(__name__).exception("the worker failed")
        show_error("The worker stopped unexpectedly. Its jobs are queued again.")
        _exit_at_once(1)
    _exit_at_once(0)


@commands.command()
def status(
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False, project: ProjectName = None
) -> None:
    """Count the traces in each state, the jobs that wait, and the workers that are alive."""
    from sourcedesk.db.queue.workers import live_workers
    from sourcedesk.db.traces.status import backlog, counts, failures

    with open_install(project) as install:
        database = install.database
        traces, jobs, alive, failed = counts(database), backlog(database), live_workers(database), failures(database)
    problems = sorted({worker.problem for worker in alive if worker.problem})
    if as_json:
        causes = [{"trace_id": trace.name, "cause": trace.failure} for trace in failed]
        extra = {"jobs": asdict(jobs), "workers": len(alive), "worker_problems": problems, "latest_failures": causes}
        typer.echo(json.dumps(asdict(traces) | extra))
        return
    shown = asdict(traces)
    erased = shown.pop("erased_unverified")
    for name, number in shown.items():
        indent = {"traces": "", "needs_review": "", "queued": "  ", "verified": "  ", "failed": "  "}.get(name, "    ")
        typer.echo(f"{indent + name.replace('_', ' '):<14}{number:>10,}")
        if name == "failed" and erased:
            typer.echo(f"{'    erased':<14}{erased:>10,}")
    typer.echo(f"{'open jobs':<14}{jobs.queued + jobs.running:>10,}\n{'workers':<14}{len(alive):>10,}")
    for trace in failed:
        typer.echo(printable(f"{trace.name} failed: {trace.failure}"))
    for problem in problems:
        typer.echo(printable(f"A worker cannot start: {problem}"))
    if jobs.queued and not alive:
        show_note("No worker is running. Start one with `sourcedesk worker` or `sourcedesk serve`.")


@commands.command()
def retry(ids: TraceIds = None, project: ProjectName = None) -> None:
    """Queue failed traces again: those named, or all of them."""
    from sourcedesk.db.traces import outcomes

    with open_install(project) as install:
        typer.echo(f"Queued {count(outcomes.retry(install.database, install.actor, ids or None), 'failed trace')}.")


@commands.command()
def reverify(
    ids: TraceIds = None,
    everything: Annotated[bool, typer.Option("--all", help="Every trace that has a report.")] = False,
    unavailable: Annotated[bool, typer.Option("--unavailable", help="Those that could not be checked.")] = False,
    project: ProjectName = None,
) -> None:
    """Verify traces again. No review is lost, and a release that would now be held goes to the review queue."""
    from sourcedesk.db.traces import outcomes

    if bool(ids) + everything + unavailable != 1:
        raise InputError("Give trace ids, --all or --unavailable.")
    with open_install(project) as install:
        queued = outcomes.reverify(install.database, install.actor, ids or None, only_unavailable=unavailable)
    typer.echo(f"Queued {count(queued, 'trace')}.")


commands.add_typer(upkeep.commands)


@contextmanager
def _backlog_bar(database: "Database", *, wanted: bool) -> Iterator[Callable[[], None] | None]:
    from sourcedesk.db.queue.workers import live_workers
    from sourcedesk.db.traces.status import backlog

    bar = progress_bar()
    if bar.disable or not wanted:
        yield None
        return
    task, most, due = bar.add_task("Jobs"), 0, 0.0

    def update() -> None:
        nonlocal most, due
        if time.monotonic() < due:
            return
        due = time.monotonic() + 1
        with suppress(SourcedeskError):
            # Not before the models have loaded, since their download draws bars of its own.
            if any(worker.status == "ready" for worker in live_workers(database)):
                jobs = backlog(database)
                most = max(most, jobs.queued + jobs.running)
                bar.start()
                bar.update(task, total=most, completed=most - jobs.queued - jobs.running)

    try:
        yield update
    finally:
        bar.stop()


def _exit_at_once(status: int) -> NoReturn:
    """Python would wait at exit for the threads that hold deliveries, and for any model call that was abandoned."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)
