"""Commands for projects, their members and their own settings."""

from typing import Annotated

import typer

from sourcedesk.cli.console import Yes, confirm, printable, show_note, show_rows
from sourcedesk.cli.install import ProjectName, open_install
from sourcedesk.core.errors import InputError
from sourcedesk.db.access.actors import Role

projects = typer.Typer(no_args_is_help=True, help="Keep several agents apart on one desk.")
members = typer.Typer(no_args_is_help=True, help="Manage who works in a project.")
tools = typer.Typer(no_args_is_help=True, help="Describe tools whose names do not say what they are.")

commands = typer.Typer()
commands.add_typer(projects, name="projects")
commands.add_typer(members, name="members")
commands.add_typer(tools, name="tools")


@projects.command("add")
def add_project(name: str) -> None:
    """Add a project. It starts empty, with the desk's settings and no members but the desk's admins."""
    from sourcedesk.db.projects import registry

    with open_install() as install:
        project = registry.add_project(install.database, install.actor, name)
    show_note(f"Added {project.name}. Give commands --project {project.name} to work in it.")


@projects.command("rename")
def rename_project(name: str, new_name: str) -> None:
    """Its tokens, webhooks and members go on working. Links and scripts that name it need the new name."""
    from sourcedesk.db.projects import changing

    with open_install() as install:
        project = changing.rename_project(install.database, install.actor, name, new_name)
    show_note(f"Renamed {name} to {project.name}.")


@projects.command("remove")
def remove_project(name: str, yes: Yes = False) -> None:
    """Remove a project whose traces are erased, with its documents, adapters, tokens, webhooks and memberships."""
    from sourcedesk.db.calibrations.learning_files import delete_stale_files
    from sourcedesk.db.projects import changing

    with open_install() as install:
        changing.require_removable(install.database, install.actor, name)
        if not yes:
            confirm(f"Remove {printable(name)} for good, with its documents, adapters, tokens and webhooks?")
        changing.remove_project(install.database, install.actor, name)
        delete_stale_files(install.database, install.settings.home)
    show_note(f"Removed {name}. The event log keeps its history.")


@projects.command("list")
def list_projects() -> None:
    """Name, traces, and answers that wait for review, of each project."""
    from sourcedesk.db.projects.registry import all_projects
    from sourcedesk.db.traces.status import counts

    with open_install() as install:
        found = {project.name: counts(install.database.within(project)) for project in all_projects(install.database)}
    show_rows((name, counted.traces, counted.needs_review) for name, counted in found.items())


@members.command("list")
def list_members(project: ProjectName = None) -> None:
    """Name and role of everyone who can work in the project."""
    from sourcedesk.db.access import accounts

    with open_install(project) as install:
        show_rows(accounts.list_members(install.database, install.actor).items())


@members.command("set")
def set_member(name: str, role: Role, project: ProjectName = None) -> None:
    """Give an account a role in this project alone."""
    from sourcedesk.db.access import accounts

    with open_install(project) as install:
        accounts.set_member(install.database, install.actor, name, role)


@members.command("remove")
def remove_member(name: str, project: ProjectName = None) -> None:
    """Take an account out of the project, and sign it out. Its reviews stay."""
    from sourcedesk.db.access import accounts

    with open_install(project) as install:
        accounts.set_member(install.database, install.actor, name, None)


@tools.command("list")
def list_tools(project: ProjectName = None) -> None:
    """Name, kind and aliases of each described tool, also of those in the settings."""
    with open_install(project) as install:
        show_rows((name, tool.kind or "", ",".join(tool.aliases)) for name, tool in install.settings.tools.items())


@tools.command("describe")
def describe_tool(
    name: str,
    kind: Annotated[str | None, typer.Option(help="What its output is, such as `account record`.")] = None,
    alias: Annotated[list[str] | None, typer.Option(help="What answers call it; repeat it for several.")] = None,
    project: ProjectName = None,
) -> None:
    """Store a tool's description, in place of any earlier one. Workers use it from their next batch."""
    from sourcedesk.core.options import ToolDescription
    from sourcedesk.db.projects import settings

    with open_install(project) as install:
        settings.describe_tool(
            install.database, install.actor, name, ToolDescription(kind=kind, aliases=tuple(alias or ()))
        )


@tools.command("forget")
def forget_tool(name: str, project: ProjectName = None) -> None:
    """Remove a stored description."""
    from sourcedesk.db.projects import settings

    with open_install(project) as install:
        settings.forget_tool(install.database, install.actor, name)


@commands.command()
def retention(
    days: Annotated[float | None, typer.Argument(help="Workers erase the text of traces older than this.")] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Leave it to SOURCEDESK_RETENTION_DAYS again.")] = False,
    project: ProjectName = None,
) -> None:
    """Show or set how long traces are kept."""
    from sourcedesk.db.projects.settings import set_retention

    if reset and days is not None:
        raise InputError("Give a number of days or --reset, not both.")
    if reset or days is not None:
        with open_install(project) as install:
            set_retention(install.database, install.actor, days)
    with open_install(project) as install:
        kept = install.settings.retention_days
    typer.echo(f"Workers erase traces after {kept:g} days." if kept else "Traces are kept until they are erased.")
