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
from sourcedesk.db.tables.scope import project_of

_NAME = re.compile(r"[^\W_][\w.-]{0,59}")


def add_project(database: Database, actor: Actor, name: str) -> Project:
    actor.require_desk_admin()
    with database.across_projects().transaction() as session:
        session.add(row := ProjectRow(name=free_name(session, name)))
        session.flush()
        record_event(session, actor, "project_added", details={"project": row.id, "name": row.name})
    return Project(row.id, row.name)


def free_name(session: Session, wanted: str) -> str:
    name = plain_name(wanted)
    if not _NAME.fullmatch(name):
        raise InputError("A project's name has 1 to 60 letters, digits or the signs . _ - and starts with no sign.")
    if any(project.name == name for project in read_projects(session)):
        raise InputError(f"There is already a project named {name}.")
    return name


def read_projects(session: Session, *, with_removed: bool = False) -> list[Project]:
    """Oldest first, so the default one leads."""
    rows = session.scalars(select(ProjectRow).order_by(ProjectRow.id))
    return [Project(row.id, row.name) for row in rows if with_removed or row.removed_at is None]


def all_projects(database: Database, *, with_removed: bool = False) -> list[Project]:
    with database.read() as session:
        return read_projects(session, with_removed=with_removed)


def get_project(database: Database, name: str) -> Project:
    projects = {project.name: project for project in all_projects(database)}
    if project := projects.get(plain_name(name)):
        return project
    raise NotFoundError(f"There is no project named {name}. The projects are: {', '.join(projects)}.")


def project_row(session: Session) -> ProjectRow:
    return session.get_one(ProjectRow, project_of(session))


def require_not_removed(session: Session) -> None:
    """A long command or an open request may have entered the project before that."""
    if project_row(session).removed_at:
        raise NotFoundError("This project has been removed.")
