"""Looks an install over. It changes nothing in the database, and each finding says what to do."""

import shutil
import socket
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import httpx

from sourcedesk.core.errors import SourcedeskError
from sourcedesk.core.limits import GIB
from sourcedesk.core.models.language import check_language_model, load_language_model
from sourcedesk.core.version import VERSION
from sourcedesk.db.access.accounts import has_admin, needs_sign_in
from sourcedesk.db.access.actors import SYSTEM
from sourcedesk.db.calibrations.activation import in_force, require_settings_in_force
from sourcedesk.db.calibrations.upgrades import standing_upgrade
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.safety_record import FOLDER, update_record
from sourcedesk.db.engine.schema import is_current
from sourcedesk.db.events.audit import check_events
from sourcedesk.db.outbound.webhooks import list_webhooks
from sourcedesk.db.queue.workers import live_workers
from sourcedesk.db.spans.tally import span_advice, span_counts
from sourcedesk.db.traces.status import backlog, counts
from sourcedesk.settings import Settings, load_settings

Status = Literal["ok", "warning", "failed"]
_Result = tuple[Status, str]

_LONG_WAIT_SECONDS = 600
_POLICY = {"tool": "get_policy", "output": "The Pro plan includes a 30-day refund window."}
_KNOWN_ANSWERS = {"The Pro plan includes a 30-day refund window.": "allow", "Parcels travel by submarine.": "block"}


@dataclass(frozen=True)
class Finding:
    check: str
    status: Status
    message: str


def examine(*, with_models: bool) -> Iterator[Finding]:
    try:
        settings = load_settings()
        database = Database(settings.effective_database_url)
    except SourcedeskError as error:
        yield Finding("settings", "failed", str(error))
        return
    yield Finding("settings", "ok", f"Sourcedesk {VERSION}, with its home in {settings.home}.")
    with database:
        schema = _run("database", partial(_schema, database))
        yield schema
        if schema.status == "ok":
            yield _run("event log", partial(_event_log, database))
            yield _run("workers", partial(_workers, database))
            yield _run("queue", partial(_queue, database.across_projects()))
            yield _run("otlp", partial(_spans, database.across_projects()))
            yield _run("sign-in", partial(_sign_in, database, settings))
            yield _run("webhooks", partial(_webhooks, database.across_projects()))
            yield _run("calibration", partial(_calibration, database, settings))
            yield _run("safety record", partial(_safety_record, database, settings))
        yield _run("disk", partial(_disk, Path(database.where) if database.is_sqlite else settings.home))
    yield _run("privacy", partial(_privacy, settings))
    if with_models:
        yield _run("models", partial(_models, settings))
        if settings.language_model:
            yield _run("language model", partial(_language_model, settings))


def server_is_ready(port: int) -> bool:
    try:
        return httpx.get(f"http://127.0.0.1:{port}/readyz", timeout=5, trust_env=False).is_success
    except httpx.HTTPError:
        return False


def worker_is_ready() -> bool:
    try:
        with Database(load_settings().effective_database_url) as database:
            workers = live_workers(database) if is_current(database) else []
    except SourcedeskError:
        return False
    return any(worker.host == socket.gethostname() and worker.status == "ready" for worker in workers)


def _run(name: str, check: Callable[[], _Result]) -> Finding:
    try:
        return Finding(name, *check())
    except SourcedeskError as error:
        return Finding(name, "failed", str(error))


def _schema(database: Database) -> _Result:
    if is_current(database):
        return "ok", f"{database.where} is up to date."
    return "warning", f"{database.where} is new or from an earlier version. `serve` or `migrate` sets it up."


def _event_log(database: Database) -> _Result:
    chain = check_events(database, SYSTEM)
    return ("failed", chain.problem) if chain.problem else ("ok", f"The chain of {chain.events:,} events is whole.")


def _calibration(database: Database, settings: Settings) -> _Result:
    require_settings_in_force(database, settings)
    if upgrade := standing_upgrade(database, settings):
        return "warning", f"{upgrade} {upgrade.command_advice}".strip()
    return "ok", f"{in_force(database, settings).calibration.id} is in force."


def _safety_record(database: Database, settings: Settings) -> _Result:
    update_record(database, settings.home)
    return "ok", f"Up to date, in {settings.home / FOLDER}. A restore needs that folder."


def _workers(database: Database) -> _Result:
    workers = live_workers(database)
    if broken := next((worker for worker in workers if worker.status == "broken"), None):
        return "failed", f"The worker on {broken.host} cannot verify: {broken.problem}"
    if not workers:
        return "warning", "None is running, so nothing is being verified. Start `sourcedesk serve` or `worker`."
    return "ok", f"{len(workers)} alive, {sum(worker.status == 'ready' for worker in workers)} ready."


def _queue(database: Database) -> _Result:
    jobs, traces = backlog(database), counts(database)
    failed = traces.failed - traces.erased_unverified
    waiting = f"{jobs.queued:,} queued and {jobs.running:,} running."
    if traces.erased_unverified:
        waiting += f" {traces.erased_unverified:,} erased before they were verified."
    if failed:
        return "warning", f"{waiting} {failed:,} failed: see `sourcedesk status`, then `sourcedesk retry`."
    if jobs.oldest_seconds > _LONG_WAIT_SECONDS:
        return "warning", f"{waiting} The oldest has waited {jobs.oldest_seconds / 60:,.0f} min. Add workers."
    return "ok", waiting


def _spans(database: Database) -> _Result:
    if advice := span_advice(database):
        return "warning", " ".join(advice)
    traces = span_counts(database)
    return "ok", "{stored:,} traces stored, {waiting:,} waiting and {no_answer:,} with no answer.".format(**traces)


def _sign_in(database: Database, settings: Settings) -> _Result:
    with database.read() as session:
        if not needs_sign_in(session, settings):
            return "ok", "No accounts: a single-user desk, served on loopback only."
    if not has_admin(database, settings):
        return "warning", "There is no admin. Run `sourcedesk users add NAME --role admin`."
    if (settings.public_url or "").startswith("http://"):
        return "warning", "The public URL is not https, so passwords and traces cross the network unencrypted."
    return "ok", f"By password{' or through ' + settings.oidc_issuer if settings.oidc_issuer else ''}."


def _webhooks(database: Database) -> _Result:
    webhooks = list_webhooks(database, SYSTEM)
    if failing := [f"Webhook {webhook.id}: {webhook.status}." for webhook in webhooks if webhook.failures]:
        return "warning", " ".join(failing)
    return "ok", f"{len(webhooks)} set, and none is failing." if webhooks else "None is set."


def _disk(path: Path) -> _Result:
    path = path.expanduser().absolute()
    folder = next(folder for folder in (path, *path.parents) if folder.is_dir())
    free = shutil.disk_usage(folder).free / GIB
    return "ok" if free >= 1 else "warning" if free >= 0.05 else "failed", f"{free:,.1f} GiB free in {folder}."


def _privacy(settings: Settings) -> _Result:
    kept = f"for {settings.retention_days:g} days" if settings.retention_days else "until it is erased"
    endpoints = " and ".join(filter(None, (settings.endpoint_url, settings.embedding_endpoint_url)))
    sent = f"may be sent to {endpoints}" if endpoints else "is sent to no model endpoint"
    return "ok", f"Trace text is kept {kept}, and {sent}."


def _language_model(settings: Settings) -> _Result:
    check_language_model(settings)
    if (model := load_language_model(settings)) and not model.complete("Reply with one word.", "Say yes.", 16):
        return "failed", f"{settings.language_model} gave no whole reply to a plain question."
    return "ok", f"{settings.language_model} answers."


def _models(settings: Settings) -> _Result:
    from sourcedesk.core.verify.verifier import Verifier

    verifier = Verifier(settings)
    verifier.load()
    reports = verifier.verify_many({"answer": answer, "tool_calls": [_POLICY]} for answer in _KNOWN_ANSWERS)
    for report, expected in zip(reports, _KNOWN_ANSWERS.values(), strict=True):
        if report.decision != expected:
            return "failed", report.error or f"A plain case that should {expected} gave {report.decision}."
    return "ok", f"{settings.embedding_model} and {settings.nli_model} allow a true answer and hold a false one."
