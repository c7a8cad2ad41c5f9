"""What a project sets for itself in place of the desk's settings: retention and tool descriptions."""

from typing import TypeVar

from sourcedesk.core.errors import InputError
from sourcedesk.core.options import ToolDescription, VerifierOptions
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.failures import NotFoundError
from sourcedesk.db.engine.options import MOST_RETENTION_DAYS
from sourcedesk.db.events.log import record_event
from sourcedesk.db.projects.registry import project_row
from sourcedesk.db.tables.projects import ProjectRow

_Settings = TypeVar("_Settings", bound=VerifierOptions)


def project_settings(database: Database, settings: _Settings) -> _Settings:
    """The settings as they hold in this database's project."""
    with database.read() as session:
        row = project_row(session)
    retention = {} if row.retention_days is None else {"retention_days": row.retention_days}
    return settings.model_copy(update={"tools": settings.tools | _tools(row), **retention})


def own_tools(database: Database) -> dict[str, ToolDescription]:
    with database.read() as session:
        return _tools(project_row(session))


def set_retention(database: Database, actor: Actor, days: float | None) -> None:
    """None leaves it to the settings again."""
    actor.require("admin")
    if days is not None and not 0 < days <= MOST_RETENTION_DAYS:
        raise InputError(f"Retention is a number of days above 0 and up to {MOST_RETENTION_DAYS:,}.")
    with database.transaction() as session:
        project_row(session).retention_days = days
        record_event(session, actor, "retention_set", details={"days": days})


def describe_tool(database: Database, actor: Actor, tool: str, description: ToolDescription) -> None:
    actor.require("admin")
    if not (tool := tool.strip()) or not (description.kind or description.aliases):
        raise InputError("Give the tool's name, and its kind or at least one alias.")
    with database.transaction() as session:
        row = project_row(session)
        row.tools = row.tools | {tool: description.model_dump(exclude_defaults=True)}
        record_event(session, actor, "tool_described", details={"tool": tool})


def forget_tool(database: Database, actor: Actor, tool: str) -> None:
    actor.require("admin")
    with database.transaction() as session:
        row = project_row(session)
        if tool not in row.tools:
            raise NotFoundError(f"No description of {tool} is stored here.")
        row.tools = {name: description for name, description in row.tools.items() if name != tool}
        record_event(session, actor, "tool_forgotten", details={"tool": tool})


def _tools(row: ProjectRow) -> dict[str, ToolDescription]:
    return {name: ToolDescription.model_validate(description) for name, description in row.tools.items()}
