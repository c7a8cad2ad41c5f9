"""The settings, database and actor that a command works with."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer

from sourcedesk.cli.console import show_warning

if TYPE_CHECKING:
    from sourcedesk.db.access.actors import Actor
    from sourcedesk.db.engine.database import Database
    from sourcedesk.settings import Settings

ProjectName = Annotated[
    str | None, typer.Option("--project", metavar="NAME", help="On a desk with several. Default: `default`.")
]


@dataclass(frozen=True)
class Install:
    settings: "Settings"
    database: "Database"
    actor: "Actor"


@contextmanager
def open_install(project: str | None = None, *, as_found: bool = False) -> Iterator[Install]:
    """Refuses a database whose restore is unfinished, unless it is wanted `as_found`."""
    from sourcedesk.db.access.accounts import local_actor
    from sourcedesk.db.engine.schema import open_database
    from sourcedesk.db.projects.registry import get_project
    from sourcedesk.db.projects.settings import project_settings
    from sourcedesk.settings import load_settings
    from sourcedesk.startup import keep_record

    settings = load_settings()
    with open_database(settings.effective_database_url) as database:
        if not as_found:
            keep_record(database, settings, show_warning)
        try:
            in_project = database if project is None else database.within(get_project(database, project))
            yield Install(project_settings(in_project, settings), in_project, local_actor(settings))
        finally:
            if not as_found:
                keep_record(database, settings, show_warning)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
