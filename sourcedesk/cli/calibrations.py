"""The Calibration page's actions, for scripts."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from sourcedesk.cli.console import printable, show_note
from sourcedesk.cli.install import ProjectName, open_install

if TYPE_CHECKING:
    from sourcedesk.db.access.actors import Actor
    from sourcedesk.db.engine.database import Database
    from sourcedesk.settings import Settings

commands = typer.Typer(help="List, activate and roll back calibrations, and switch the policy.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="A name that `calibrations list` shows.")]


@contextmanager
def _desk(project: str | None) -> Iterator[tuple["Database", "Actor", "Settings"]]:
    with open_install(project) as install:
        yield install.database, install.actor, install.settings


def _in_force(database: "Database", settings: "Settings") -> str:
    from sourcedesk.db.calibrations.activation import in_force

    force = in_force(database, settings)
    return f"In force: {force.calibration.id}, {force.policy} policy."


@commands.command("list")
def list_calibrations(project: ProjectName = None) -> None:
    """Show the saved calibrations, newest first, and the one in force."""
    from sourcedesk.db.calibrations.candidates import saved_candidates

    with _desk(project) as (database, actor, settings):
        for saved in saved_candidates(database, actor):
            typer.echo(printable(f"{saved.name:20}{saved.at:%Y-%m-%d %H:%M}  from {saved.origin:10}{saved.by}"))
        typer.echo(printable(_in_force(database, settings)))


@commands.command()
def show(
    name: Name,
    as_json: Annotated[bool, typer.Option("--json", help="The calibration file.")] = False,
    project: ProjectName = None,
) -> None:
    """Print a saved calibration's preview."""
    from sourcedesk.core.calibration.summary import as_text
    from sourcedesk.db.calibrations.candidates import load_candidate

    with _desk(project) as (database, actor, _):
        candidate = load_candidate(database, actor, name)
    typer.echo(candidate.calibration.to_json().rstrip() if as_json else printable(as_text(candidate)))


@commands.command()
def activate(
    name: Annotated[str, typer.Argument(metavar="NAME|FILE", help="A saved calibration, or a calibration file.")],
    project: ProjectName = None,
) -> None:
    """Put a calibration in force. Workers use it from their next batch."""
    from sourcedesk.core.calibration.model import Calibration
    from sourcedesk.db.calibrations import activation
    from sourcedesk.db.calibrations.candidates import load_candidate, preview_on_stored_scores, save_candidate

    with _desk(project) as (database, actor, settings):
        key: int | str = name
        if Path(name).exists() or Path(name).suffix == ".json":
            candidate = preview_on_stored_scores(database, actor, settings, Calibration.load(name))
            key = save_candidate(database, actor, candidate, "file")
        activation.activate(database, actor, settings, key, load_candidate(database, actor, key).policy)
        show_note(_in_force(database, settings))


@commands.command()
def roll_back(project: ProjectName = None) -> None:
    """Undo the last activation or switch of policy. Run it again to go further back."""
    from sourcedesk.db.calibrations import activation

    with _desk(project) as (database, actor, settings):
        activation.roll_back(database, actor)
        show_note(_in_force(database, settings))


@commands.command()
def policy(
    name: Annotated[Literal["balanced", "strict"], typer.Argument(metavar="balanced|strict")],
    project: ProjectName = None,
) -> None:
    """Switch the policy that workers decide by."""
    from sourcedesk.db.calibrations.activation import switch_policy

    with _desk(project) as (database, actor, settings):
        switch_policy(database, actor, settings, name)
        show_note(_in_force(database, settings))


@commands.command()
def decide_again(project: ProjectName = None) -> None:
    """Decide held answers that nobody has touched under the calibration in force. Those that pass are released."""
    from sourcedesk.db.calibrations.redeciding import decide_open_answers

    with _desk(project) as (database, actor, settings):
        typer.echo(str(decide_open_answers(database, actor, settings)))
