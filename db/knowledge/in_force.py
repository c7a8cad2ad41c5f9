"""The documents that a verification uses now, indexed once in each process."""

import threading

from sqlalchemy import ColumnElement, exists, or_, select
from sqlalchemy.orm import aliased

from sourcedesk.core.knowledge import Document, Knowledge
from sourcedesk.db.engine.database import Database
from sourcedesk.db.projects.project import Project
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.knowledge import DocumentRow, WithdrawalRow

_Key = tuple[str, int, str]

_indexed: dict[tuple[str, Project | None], tuple[dict[_Key, Document], Knowledge]] = {}
_indexing = threading.Lock()


def is_latest() -> ColumnElement[bool]:
    later = aliased(DocumentRow)
    return ~exists().where(later.name == DocumentRow.name, later.version > DocumentRow.version)


def is_withdrawn() -> ColumnElement[bool]:
    return exists().where(WithdrawalRow.name == DocumentRow.name, WithdrawalRow.version >= DocumentRow.version)


def is_in_force() -> ColumnElement[bool]:
    return is_latest() & ~is_withdrawn() & or_(DocumentRow.expires_at.is_(None), DocumentRow.expires_at > now())


def knowledge_in_force(database: Database) -> Knowledge:
    """It asks the database each time, so a change counts at once in every worker. Only a new version is read."""
    place = database.where, database.project
    with database.read() as session:
        rows = session.scalars(select(DocumentRow).where(is_in_force()).order_by(DocumentRow.name))
        wanted = {(row.name, row.version, row.digest): row for row in rows}
        known, knowledge = _indexed.get(place) or ({}, Knowledge())
        if known.keys() == wanted.keys():
            return knowledge
        documents = {
            key: known.get(key) or Document(row.name, row.text, str(row.version), row.is_fact)
            for key, row in wanted.items()
        }
    with _indexing:
        _indexed[place] = documents, (knowledge := Knowledge(documents.values()))
    return knowledge
