"""The Calibration page's actions, for scripts."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from sourcedesk.cli.console import printable, show_note, show_warning
from sourcedesk.cli.install import ProjectName, open_install
from sourcedesk.cli.output import output
from sourcedesk.core.errors import InputError

if TYPE_CHECKING:
    from sourcedesk.core.calibration.model import Calibration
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
    from sourcedesk.core.calibration.summary import measured_rates
    from sourcedesk.db.calibrations.activation import in_force
    from sourcedesk.db.calibrations.candidates import saved_candidates
    from sourcedesk.db.calibrations.upgrades import standing_upgrade

    with _desk(project) as (database, actor, settings):
        for saved in saved_candidates(database, actor):
            line = f"{saved.name:20}{saved.at:%Y-%m-%d %H:%M}  from {saved.origin:10}{saved.by}"
            typer.echo(printable(f"{line}  (retired)" if saved.is_retired else line))
        typer.echo(printable(_in_force(database, settings)))
        force = in_force(database, settings)
        if force.calibration.suits(force.models(settings)) and (rates := measured_rates(force.point)):
            show_note(f"It {'; '.join(rates)}.")
        if upgrade := standing_upgrade(database, settings):
            show_warning(f"{upgrade} {upgrade.command_advice}")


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
def export(
    name: Name,
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder to write into.")],
    project: ProjectName = None,
) -> None:
    """Write a saved calibration to calibration.json, and its own adapter, if it has one, to adapter.safetensors."""
    from sourcedesk.db.calibrations.adapters import adapter_weights
    from sourcedesk.db.calibrations.candidates import load_candidate

    with _desk(project) as (database, actor, _):
        calibration = load_candidate(database, actor, name).calibration
        write_folder(out, calibration, adapter_weights(database, actor, calibration))
    show_note(f"Wrote {calibration.id} to {out}.")


def write_folder(folder: Path, calibration: "Calibration", adapter: bytes | None) -> None:
    from sourcedesk.core.learning import ADAPTER_FILE

    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder} cannot be created: {error.strerror}. The candidate is in the database.") from None
    for name, content in {ADAPTER_FILE: adapter, "calibration.json": calibration.to_json().encode()}.items():
        if content:
            with output(folder / name) as stream:
                stream.write(content)


@commands.command()
def delete_adapter(
    name: Name,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    project: ProjectName = None,
) -> None:
    """Delete a calibration's adapter, which is derived from traces. The calibration can then only be read."""
    from sourcedesk.db.calibrations import adapters
    from sourcedesk.db.calibrations.learning_files import delete_stale_files

    if not yes:
        typer.confirm(f"Delete the adapter of {printable(name)} for good?", abort=True, err=True)
    with _desk(project) as (database, actor, settings):
        adapters.delete_adapter(database, actor, settings, name)
        delete_stale_files(database, settings.home)
    show_note(f"Deleted the adapter of {name}.")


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
