"""The `sourcedesk` command. Each module imports what is slow inside its commands, so that all start quickly."""

import atexit
import gc
import os
import sys

import typer

from sourcedesk.cli import intake, knowledge, labels, operate, projects, receipt, repair, storage, verify
from sourcedesk.cli.console import EXIT_REFUSED, show_error
from sourcedesk.core.errors import SourcedeskError
from sourcedesk.core.version import VERSION

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for module in (operate, storage, verify, intake, repair, knowledge, labels, receipt, projects):
    app.add_typer(module.commands)

EXIT_UNEXPECTED = 70


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(VERSION)
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(False, "--version", callback=_show_version, help="Show the version and exit."),
) -> None:
    """Check each claim in an agent's answer against the source that it is credited to."""


def main() -> None:
    # Imports make many objects that live for ever. Searching them for garbage, above all at exit, only costs time.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    try:
        app()
    except SourcedeskError as error:
        show_error(str(error))
        sys.exit(EXIT_REFUSED)
    except Exception as error:
        if os.environ.get("SOURCEDESK_DEBUG"):
            raise
        # An unforeseen error's own message may quote a trace, so only the system's wording is shown.
        cause = error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
        show_error(f"Stopped unexpectedly: {cause}. Set SOURCEDESK_DEBUG=1 to see where.")
        sys.exit(EXIT_UNEXPECTED)
