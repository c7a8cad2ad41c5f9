"""Commands that look after the database: schema, backups, erasure and the event log."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sourcedesk.cli.console import Yes, confirm, printable, progress_bar, show_error, show_note, show_warning
from sourcedesk.cli.install import ProjectName, count, open_install
from sourcedesk.core.errors import InputError

if TYPE_CHECKING:
    from sourcedesk.db.engine.after_restore import Restored
    from sourcedesk.settings import Settings

commands = typer.Typer()
events = typer.Typer(no_args_is_help=True, help="Browse, export and check the event log.")
commands.add_typer(events, name="events")


@commands.command()
def migrate() -> None:
    """Create or upgrade the database's schema. Every other command does this too, when it is needed."""
    from sourcedesk.db.engine.schema import known_revisions
    from sourcedesk.db.queue import dispatch

    with open_install() as install:
        dispatch.migrate(install.database)
        typer.echo(f"The database at {install.database.where} is at schema {known_revisions()[-1]}.")


@commands.command()
def backup(file: Annotated[Path, typer.Argument(help="The file to create.")]) -> None:
    """Take a consistent backup of the SQLite database, even while it is in use."""
    from sourcedesk.db.engine.backup import back_up

    with open_install() as install:
        back_up(install.database, install.actor, file)
    typer.echo(f"Backed up to {printable(str(file))}.")


@commands.command()
def restore(
    file: Annotated[Path | None, typer.Argument(help="A file made by `backup`.", show_default=False)] = None,
    finish: Annotated[bool, typer.Option("--finish", help="In place of a file, after pg_restore.")] = False,
) -> None:
    """Replace the database with a backup. What was erased, retracted or revoked since then stays so."""
    from sourcedesk.db.access.accounts import local_actor
    from sourcedesk.db.engine import backup as backups
    from sourcedesk.db.engine.after_restore import finish_restore
    from sourcedesk.db.engine.safety_record import update_record
    from sourcedesk.settings import load_settings

    if (file is not None) == finish:
        raise InputError("Give a backup's file, or --finish after pg_restore.")
    settings = load_settings()
    if file is None:
        with open_install(as_found=True) as install:
            restored = finish_restore(install.database, install.actor, settings.home)
            update_record(install.database, settings.home)
        typer.echo("Finished the restore.")
    else:
        restored = backups.restore(settings.effective_database_url, local_actor(settings), file, settings.home)
        typer.echo(f"Restored {printable(str(file))}.")
    _describe(restored, settings)


@commands.command()
def move(
    url: Annotated[str, typer.Argument(help="An empty database: postgresql://USER@HOST/NAME. Set PGPASSWORD.")],
) -> None:
    """Copy this SQLite install into PostgreSQL, with its reviews, its event log and its queued jobs."""
    from sourcedesk.db.engine import move as moving
    from sourcedesk.db.engine.schema import open_database

    with open_install() as install, open_database(url) as target, progress_bar() as bar:
        task = bar.add_task("Rows")
        sizes = moving.move(
            install.database, target, install.actor, lambda done, total: bar.update(task, completed=done, total=total)
        )
    typer.echo(f"Moved {count(sizes['traces'], 'trace')} ({count(sum(sizes.values()), 'row')}) to {target.where}.")
    show_note(f"Now set SOURCEDESK_DATABASE_URL to it. Delete {install.database.where} when you no longer need it.")


@commands.command()
def erase(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Trace ids.", show_default=False)] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="All with this metadata, ids included. Repeat it to narrow them."),
    ] = None,
    upload: Annotated[str | None, typer.Option(metavar="NAME", help="An upload, its traces and its refusals.")] = None,
    older_than: Annotated[float | None, typer.Option(metavar="DAYS", help="All that came in before then.")] = None,
    with_ids: Annotated[bool, typer.Option("--with-ids", help="Erase ids even if they do not look personal.")] = False,
    yes: Yes = False,
    project: ProjectName = None,
) -> None:
    """Remove the text of traces for good, also from later turns. Their verdicts, decisions and events stay."""
    from sourcedesk.db.calibrations.learning_files import delete_stale_files
    from sourcedesk.db.traces import erasure
    from sourcedesk.db.traces.by_metadata import parse_metadata, traces_with

    if bool(ids) + bool(where) + (upload is not None) + (older_than is not None) != 1:
        raise InputError("Give trace ids, --where KEY=VALUE, --upload NAME or --older-than DAYS.")
    if older_than is not None and not 0 <= older_than <= 100_000:
        raise InputError("--older-than takes a number of days from 0 to 100,000.")
    with open_install(project) as install:
        admin = install.database, install.actor
        if wanted := parse_metadata(where or ()):
            if not yes and (due := len(traces_with(install.database, wanted))):
                confirm(f"Erase {count(due, 'trace')} for good?")
            erased = erasure.erase_by_metadata(*admin, wanted)
            if not erased:
                show_note("No trace has exactly that metadata. Case counts, and nested keys are joined with dots.")
        elif upload is not None:
            erased = erasure.erase_upload(*admin, upload, with_ids=with_ids)
        elif older_than is not None:
            if not yes and (due := len(erasure.expired(install.database, older_than))):
                confirm(f"Erase {count(due, 'trace')} for good?")
            erased = erasure.erase_expired(*admin, older_than, with_ids=with_ids)
        else:
            erased = erasure.erase(*admin, ids or [], with_ids=with_ids)
        delete_stale_files(install.database, install.settings.home)
    typer.echo(f"Erased {count(erased, 'trace')}.")


@events.command("list")
def list_events(
    trace: Annotated[str | None, typer.Option(help="Only this trace's.")] = None,
    kind: Annotated[str | None, typer.Option(help="Only of this kind.")] = None,
    by: Annotated[str | None, typer.Option(help="Only this person's.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=10**6)] = 50,
    project: ProjectName = None,
) -> None:
    """Show the latest events."""
    from sourcedesk.db.events import audit

    with open_install(project, as_found=True) as install:
        found = audit.list_events(install.database, install.actor, trace=trace, kind=kind, by=by, limit=limit)
    for event in reversed(found):
        states = " -> ".join(dict.fromkeys(filter(None, (event.state_before, event.state_after))))
        details = json.dumps(event.details) if event.details else ""
        columns = (
            str(event.id),
            f"{event.at:%Y-%m-%d %H:%M:%S}Z",
            event.actor,
            event.kind,
            event.trace_name,
            states,
            details,
        )
        typer.echo(printable("  ".join(filter(None, columns))).replace("\n", "\\n"))


@events.command("export")
def export_events() -> None:
    """Write the whole log as JSON Lines, with its hashes."""
    from sourcedesk.db.events import audit

    with open_install(as_found=True) as install:
        sys.stdout.writelines(audit.export_events(install.database, install.actor))


@events.command("check")
def check_events(
    anchor: Annotated[str | None, typer.Option(help="The head from an earlier check; it must still be there.")] = None,
) -> None:
    """Recompute the hash chain. Exits 1 if the log, a released text or its evidence was changed."""
    from sourcedesk.db.events import audit

    with open_install(as_found=True) as install:
        check = audit.check_events(install.database, install.actor, anchor=anchor)
    if check.problem:
        show_error(check.problem)
        raise typer.Exit(1)
    typer.echo(f"The log is intact: {count(check.events, 'event')}, head {check.head}")


def _describe(restored: "Restored", settings: "Settings") -> None:
    if restored.known_until is None:
        show_warning(
            f"No safety record in {settings.home} says what was done after this backup. Whatever was erased, "
            "retracted, revoked or disabled since then is back, so do it again."
        )
        if not restored.has_accounts and not settings.oidc_issuer:
            show_warning("The backup has no accounts, so sign-in is off. `sourcedesk users add` turns it on.")
    else:
        show_note(
            f"Erased {count(restored.erased, 'trace')} and withheld {count(restored.withheld, 'answer')} again. "
            "Accounts, tokens and webhooks are as they last stood. "
            f"Nothing done after {restored.known_until:%Y-%m-%d %H:%M:%S} UTC is known."
        )
    if restored.lost:
        show_note(f"The backup lacks {count(restored.lost, 'verified answer')} that came in after it.")
    if names := ", ".join(restored.replaced_documents):
        show_warning(f"These documents were replaced after the backup, so they are withdrawn. Add them again: {names}")
    if restored.set_aside:
        show_note(
            f"The database that it replaced is now {restored.set_aside}. "
            "Erasure reaches that file too, and deletes it whole if it is damaged."
        )
