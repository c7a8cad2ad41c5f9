"""Commands that run an install and look after it."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import typer

from sourcedesk.cli import access
from sourcedesk.cli.console import printable, show_note

commands = typer.Typer()

DEFAULT_PORT = 8501
_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@commands.command()
def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port; 0 picks a free one.")] = DEFAULT_PORT,
    host: Annotated[str, typer.Option(help="The address to listen on. Any but loopback needs sign-in.")] = "127.0.0.1",
    worker: Annotated[bool, typer.Option(help="Run one worker, and restart it if it dies.")] = True,
    browser: Annotated[bool, typer.Option(help="Open the dashboard, when run at a terminal with a screen.")] = True,
) -> None:
    """Run the dashboard, the HTTP API and one worker, until Ctrl-C."""
    with suppress(KeyboardInterrupt):
        from sourcedesk.server import run
        from sourcedesk.settings import load_settings

        def on_ready(url: str) -> None:
            show_note(f"Sourcedesk is at {url} (API: {url}/api/docs). Ctrl-C stops it.")
            if browser:
                run.open_in_browser(url)

        run.serve(load_settings(), host, port, worker=worker, on_ready=on_ready)


@commands.command()
def doctor(
    as_json: Annotated[bool, typer.Option("--json", help="One JSON line for each check.")] = False,
    models: Annotated[bool, typer.Option(help="Load the models and verify two known answers.")] = True,
) -> None:
    """Check the settings, database, disk, workers, sign-in, webhooks and models. Exits 1 if a check fails."""
    import dataclasses
    import json

    from sourcedesk.doctor import examine

    failed = False
    for finding in examine(with_models=models):
        failed |= finding.status == "failed"
        if as_json:
            typer.echo(json.dumps(dataclasses.asdict(finding)))
        else:
            status = typer.style(f"{finding.status:<8}", fg=_COLOURS[finding.status])
            typer.echo(f"{status}{finding.check:<13}{printable(finding.message)}")
    raise typer.Exit(failed)


@commands.command()
def probe(
    what: Literal["server", "worker"],
    port: Annotated[int, typer.Option(min=1, max=65535, help="The server's port.")] = DEFAULT_PORT,
) -> None:
    """Exit 0 if this machine's server or worker is ready, else 1. For container health checks."""
    from sourcedesk.doctor import server_is_ready, worker_is_ready

    ready = server_is_ready(port) if what == "server" else worker_is_ready()
    typer.echo("ready" if ready else "not ready")
    raise typer.Exit(not ready)


@commands.command("download-models")
def download_models(
    folder: Annotated[
        Path | None,
        typer.Argument(file_okay=False, help="Where to put them. Default: SOURCEDESK_MODELS_FOLDER, else the cache."),
    ] = None,
) -> None:
    """Download the configured models, so that Sourcedesk can run with no network."""
    from sourcedesk.core.models import download
    from sourcedesk.settings import load_settings

    settings = load_settings()
    for name, path in download.download_models(settings, folder or settings.models_folder).items():
        typer.echo(f"{name}\t{path}")
    if folder:
        show_note(f"To use them, set SOURCEDESK_MODELS_FOLDER to {folder.absolute()} or to wherever you copy it.")


commands.add_typer(access.users, name="users")
commands.add_typer(access.tokens, name="tokens")
commands.add_typer(access.webhooks, name="webhooks")
