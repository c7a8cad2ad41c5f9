"""Progress and errors, which go to standard error so that results can be piped."""

import sys
from collections.abc import Iterable, Sequence
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.text import Text

from sourcedesk.core.errors import InputError

EXIT_REFUSED = 2

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]

stderr = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def printable(text: str) -> str:
    """Text from a trace with its control characters spelled out, so that it cannot steer a terminal."""
    return "".join(c if c.isprintable() or (c.isspace() and c in " \n\t\xa0") else ascii(c)[1:-1] for c in text)


def show_error(message: str) -> None:
    stderr.print(Text.assemble(("error: ", "bold red"), printable(message)))


def show_warning(message: str) -> None:
    stderr.print(Text.assemble(("warning: ", "bold yellow"), printable(message)))


def show_note(message: str) -> None:
    stderr.print(printable(message))


def confirm(question: str) -> None:
    if not sys.stdin.isatty():
        raise InputError(f"{question} Pass --yes to go ahead.")
    typer.confirm(question, abort=True, err=True)


def progress_bar() -> Progress:
    """A bar that is drawn only on a terminal."""
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        console=stderr,
        disable=not stderr.is_terminal,
        redirect_stdout=False,
        transient=True,
    )


def show_rows(rows: Iterable[Sequence[object]]) -> None:
    """On standard output, with tabs between the cells."""
    for row in rows:
        print("\t".join(printable(str(cell)) for cell in row))
