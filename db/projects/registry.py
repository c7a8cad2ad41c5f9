"""Adding and finding projects."""

import re

from sqlalchemy import select
from sqlalchemy.orm import Session

from sourcedesk.core.errors import InputError
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.access.credentials import plain_name
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.failures import NotFoundError
from sourcedesk.db.events.log import record_event
from sourcedesk.db.projects.project import Project
from sourcedesk.db.tables.projects import ProjectRow

_NAME = re.compile(r"[^\W_][\w.-]{0,59}")


def add_project(database: Database, actor: Actor, name: str) -> Project:
    actor.require_desk_admin()
    name = plain_name(name)
    if not _NAME.fullmatch(name):
        raise InputError("A project's name has 1 to 60 letters, digits or the signs . _ - and starts with no sign.")
    with database.across_projects().transaction() as session:
        if any(project.name == name for project in read_projects(session)):
            raise InputError(f"There is already a project named {name}.")
        session.add(row := ProjectRow(name=name))
        session.flush()
        record_event(session, actor, "project_added", details={"project": row.id, "name": name})
    return Project(row.id, name)


def read_projects(session: Session) -> list[Project]:
    """Oldest first, so the default one leads."""
    return [Project(*row) for row in session.execute(select(ProjectRow.id, ProjectRow.name).order_by(ProjectRow.id))]


def all_projects(database: Database) -> list[Project]:
    with database.read() as session:
        return read_projects(session)


def get_project(database: Database, name: str) -> Project:
    projects = {project.name: project for project in all_projects(database)}
    if project := projects.get(plain_name(name)):
        return project
    raise NotFoundError(f"There is no project named {name}. The projects are: {', '.join(projects)}.")
