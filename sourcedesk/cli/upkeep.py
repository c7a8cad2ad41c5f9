"""Commands that look after the database: schema, backups, erasure and the event log."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from sourcedesk.cli.console import printable, progress_bar, show_error, show_note
from sourcedesk.cli.install import count, open_install
from sourcedesk.core.errors import InputError

commands = typer.Typer()
events = typer.Typer(no_args_is_help=True, help="Browse, export and check the event log.")
commands.add_typer(events, name="events")

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]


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
def restore(file: Annotated[Path, typer.Argument(help="A file made by `backup`.")]) -> None:
    """Replace the SQLite database with a backup. What it held is kept in a file beside it."""
    from sourcedesk.db.access.accounts import local_actor
    from sourcedesk.db.engine import backup as backups
    from sourcedesk.settings import load_settings

    settings = load_settings()
    kept = backups.restore(settings.effective_database_url, local_actor(settings), file)
    typer.echo(f"Restored {printable(str(file))}.")
    if kept:
        show_note(f"The database that it replaced is now {kept}. Erasure does not reach it, so delete it when done.")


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
    older_than: Annotated[float | None, typer.Option(metavar="DAYS", help="All that came in before then.")] = None,
    yes: Yes = False,
) -> None:
    """Remove the text of traces for good. Their ids, verdicts, decisions and events stay."""
    from sourcedesk.db.traces import erasure

    if bool(ids) == (older_than is not None):
        raise InputError("Give trace ids or --older-than DAYS.")
    if older_than is not None and not 0 <= older_than <= 100_000:
        raise InputError("--older-than takes a number of days from 0 to 100,000.")
    with open_install() as install:
        if older_than is None:
            erased = erasure.erase(install.database, install.actor, ids or [])
        else:
            if not yes and (due := len(erasure.expired(install.database, older_than))):
                _confirm(f"Erase {count(due, 'trace')} for good?")
            erased = erasure.erase_expired(install.database, install.actor, older_than)
    typer.echo(f"Erased {count(erased, 'trace')}.")


@events.command("list")
def list_events(
    trace: Annotated[str | None, typer.Option(help="Only this trace's.")] = None,
    kind: Annotated[str | None, typer.Option(help="Only of this kind.")] = None,
    by: Annotated[str | None, typer.Option(help="Only this person's.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=10**6)] = 50,
) -> None:
    """Show the latest events."""
    from sourcedesk.db.events import audit

    with open_install() as install:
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

    with open_install() as install:
        sys.stdout.writelines(audit.export_events(install.database, install.actor))


@events.command("check")
def check_events(
    anchor: Annotated[str | None, typer.Option(help="The head from an earlier check; it must still be there.")] = None,
) -> None:
    """Recompute the hash chain. Exits 1 if the log was changed."""
    from sourcedesk.db.events import audit

    with open_install() as install:
        check = audit.check_events(install.database, install.actor, anchor=anchor)
    if check.problem:
        show_error(check.problem)
        raise typer.Exit(1)
    typer.echo(f"The log is intact: {count(check.events, 'event')}, head {check.head}")


def _confirm(question: str) -> None:
    if not sys.stdin.isatty():
        raise InputError(f"{question} Pass --yes to go ahead.")
    typer.confirm(question, abort=True, err=True)
