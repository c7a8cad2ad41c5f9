"""Renaming and removing projects."""

from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from sourcedesk.core.errors import InputError
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.scrub import scrub
from sourcedesk.db.engine.set_aside import readable_copies
from sourcedesk.db.events.log import PROJECT_REMOVED, record_desk_event
from sourcedesk.db.knowledge.erasure import erase_document
from sourcedesk.db.projects.project import DEFAULT_PROJECT, Project
from sourcedesk.db.projects.registry import free_name, get_project, project_row
from sourcedesk.db.queue.jobs import OPEN
from sourcedesk.db.tables.access import TokenRow
from sourcedesk.db.tables.announcements import WebhookRow
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.calibrations import AdapterRow
from sourcedesk.db.tables.jobs import JobRow
from sourcedesk.db.tables.knowledge import DocumentRow
from sourcedesk.db.tables.projects import MembershipRow, ProjectRow
from sourcedesk.db.tables.scope import within
from sourcedesk.db.tables.spans import SpanGroupRow, SpanRow
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.traces.erasure import erase_expired

_DELETED = (TokenRow, WebhookRow, MembershipRow, AdapterRow, SpanRow, SpanGroupRow)


def rename_project(database: Database, actor: Actor, name: str, new_name: str) -> Project:
    """Its tokens, webhooks and members go on working."""
    with _entered(database, actor, name).transaction() as session:
        row = project_row(session)
        row.name = free_name(session, new_name)
        record_desk_event(session, actor, "project_renamed", details={"project": row.id, "name": row.name})
    return Project(row.id, row.name)


def require_removable(database: Database, actor: Actor, name: str) -> None:
    with _entered(database, actor, name).read() as session:
        _require_no_traces(session)


def remove_project(database: Database, actor: Actor, name: str) -> None:
    """Only one whose traces are erased. What stays is what outlives any erasure: states, verdicts and events."""
    database = _entered(database, actor, name)
    with database.read() as session:
        _require_no_traces(session)
        documents = session.scalars(select(DocumentRow.name).distinct()).all()
    # These come first, so that a removal which is cut off leaves a project that can be removed again.
    erase_expired(database, actor, 0, with_ids=True)
    for document in documents:
        erase_document(database, actor, document)
    for copy in readable_copies(database):
        _remove(copy, actor)
    _remove(database, actor)


def _remove(database: Database, actor: Actor) -> None:
    with database.transaction() as session:
        _require_no_traces(session)
        row = project_row(session)
        # No project can be given a name with a space, so this frees the old one.
        row.name, row.removed_at, row.tools = f"removed {row.id}", now(), {}
        empty_removed_projects(session)
        record_desk_event(session, actor, PROJECT_REMOVED, details={"project": row.id})
    scrub(database)


def empty_removed_projects(session: Session) -> None:
    for project_id in session.scalars(select(ProjectRow.id).where(ProjectRow.removed_at.is_not(None))).all():
        with within(session, project_id):
            session.execute(update(JobRow).where(JobRow.status.in_(OPEN)).values(status="cancelled", finished_at=now()))
            for table in _DELETED:
                session.execute(delete(table))


def _entered(database: Database, actor: Actor, name: str) -> Database:
    actor.require_desk_admin()
    project = get_project(database, name)
    if project == DEFAULT_PROJECT:
        raise InputError("The project default cannot be renamed or removed, since commands that name none work in it.")
    return database.within(project)


def _require_no_traces(session: Session) -> None:
    if count := session.scalar(select(func.count(TraceRow.id)).where(TraceRow.erased_at.is_(None))):
        name = project_row(session).name
        raise InputError(
            f"The project {name} still holds {count:,} {'trace' if count == 1 else 'traces'}. Export what you need, "
            f"and erase them first: `sourcedesk erase --older-than 0 --project {name}`."
        )
