"""Adding, listing and withdrawing a project's standing documents."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from itertools import count
from typing import Literal

from sqlalchemy import func, select
from sqlalchemy.orm import Session, undefer

from sourcedesk.core.errors import InputError
from sourcedesk.core.knowledge import Document, digest_of
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.failures import NotFoundError
from sourcedesk.db.events.log import record_event
from sourcedesk.db.knowledge.in_force import is_in_force, is_latest, is_withdrawn
from sourcedesk.db.knowledge.uses import held_resting_on, releases_resting_on
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.knowledge import DocumentRow, WithdrawalRow
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.traces.outcomes import reverify

Status = Literal["in force", "expired", "withdrawn"]

_LONGEST_OWNER = 120


@dataclass(frozen=True)
class Listed:
    latest: DocumentRow
    status: Status
    opening: str
    """The start of its text, which for a fact is all of it."""


def add_document(
    database: Database, actor: Actor, document: Document, *, owner: str | None = None, last_day: date | None = None
) -> tuple[DocumentRow, bool]:
    """Returns its latest version, and whether that is new. An owner and an expiry that are not given carry over."""
    actor.require("admin")
    with database.transaction() as session:
        current = session.scalar(select(DocumentRow).where(DocumentRow.name == document.name, is_in_force()))
        if current and current.is_fact:
            raise InputError(f"“{document.name}” is the name of a fact. Give the file another name.")
        owner = owner or (current.owner if current else actor.name)
        last_day = last_day or (last_day_of(current) if current else None)
        if current and current.digest == digest_of(document.text):
            _describe(session, actor, current, owner, last_day)
            return current, False
        row = _add_version(session, actor, document.name, document.text, owner, last_day, is_fact=False)
        outdated = held_resting_on(session, document.name)
    reverify(database, actor, outdated)
    return row, True


def add_fact(session: Session, actor: Actor, text: str, last_day: date | None) -> DocumentRow:
    taken = {*session.scalars(select(DocumentRow.name)), *session.scalars(select(WithdrawalRow.name))}
    name = next(name for number in count(1) if (name := f"fact-{number}") not in taken)
    return _add_version(session, actor, name, text, actor.name, last_day, is_fact=True)


def describe(database: Database, actor: Actor, name: str, *, owner: str, last_day: date | None) -> None:
    """Change its owner and its expiry, which makes no new version. A later day renews one that has expired."""
    actor.require("admin")
    with database.transaction() as session:
        _describe(session, actor, _latest(session, name), owner, last_day)


def withdraw(database: Database, actor: Actor, name: str) -> list[tuple[TraceRow, int]]:
    """Returns the releases that rested on it, which stand. Waiting answers that did are verified again."""
    actor.require("admin")
    with database.transaction() as session:
        end_versions(session, actor, _latest(session, name))
        outdated = held_resting_on(session, name)
    reverify(database, actor, outdated)
    return releases_on(database, actor, name)


def end_versions(session: Session, actor: Actor, last: DocumentRow) -> None:
    if not session.scalar(select(is_withdrawn()).where(DocumentRow.id == last.id)):
        session.add(WithdrawalRow(name=last.name, version=last.version))
        record_event(session, actor, "document_withdrawn", details=_named(last))


def releases_on(database: Database, actor: Actor, name: str) -> list[tuple[TraceRow, int]]:
    """Only for admins, since it gives away the state of answers that await a blind review."""
    actor.require("admin")
    with database.read() as session:
        return releases_resting_on(session, _latest(session, name).name)


def list_documents(database: Database, actor: Actor) -> list[Listed]:
    actor.require("viewer")
    latest = select(DocumentRow, is_in_force(), is_withdrawn(), func.substr(DocumentRow.text, 1, 400))
    with database.read() as session:
        rows = session.execute(latest.where(is_latest()).order_by(DocumentRow.id.desc()))
        return [
            Listed(row, "in force" if in_force else "withdrawn" if withdrawn else "expired", opening)
            for row, in_force, withdrawn, opening in rows
        ]


def versions_of(database: Database, actor: Actor, name: str) -> list[DocumentRow]:
    """The latest first, without their texts."""
    actor.require("viewer")
    with database.read() as session:
        return list(session.scalars(select(DocumentRow).filter_by(name=name).order_by(DocumentRow.version.desc())))


def get_version(database: Database, actor: Actor, name: str, version: int | None = None) -> DocumentRow:
    """With its text. By default the latest."""
    actor.require("viewer")
    wanted = DocumentRow.version == version if version is not None else is_latest()
    with database.read() as session:
        row = session.scalar(select(DocumentRow).filter_by(name=name).where(wanted).options(undefer(DocumentRow.text)))
    if row is None:
        raise NotFoundError(f"There is no document named {name}{f' in version {version}' * (version is not None)}.")
    return row


def last_day_of(row: DocumentRow) -> date | None:
    return row.expires_at.date() if row.expires_at else None


def _latest(session: Session, name: str) -> DocumentRow:
    if row := session.scalar(select(DocumentRow).where(DocumentRow.name == name, is_latest())):
        return row
    raise NotFoundError(f"There is no document named {name}.")


def _add_version(
    session: Session, actor: Actor, name: str, text: str, owner: str, last_day: date | None, *, is_fact: bool
) -> DocumentRow:
    # After a restore, a withdrawal may be of a version that the database no longer has.
    tables = DocumentRow, WithdrawalRow
    earlier = max(session.scalar(select(func.max(table.version)).where(table.name == name)) or 0 for table in tables)
    row = DocumentRow(name=name, version=earlier + 1, is_fact=is_fact, text=text, digest=digest_of(text))
    row.owner, row.expires_at, row.created_by = _checked(owner), _end_of(last_day), actor.name
    session.add(row)
    session.flush()
    record_event(session, actor, "fact_approved" if is_fact else "document_added", details=_named(row))
    return row


def _describe(session: Session, actor: Actor, row: DocumentRow, owner: str, last_day: date | None) -> None:
    if (row.owner, last_day_of(row)) != (owner, last_day):
        row.owner = _checked(owner)
        row.expires_at = row.expires_at if last_day == last_day_of(row) else _end_of(last_day)
        record_event(session, actor, "document_changed", details=_named(row) | {"last_day": last_day})


def _named(row: DocumentRow) -> dict[str, object]:
    return {"document_id": row.id, "version": row.version, "digest": row.digest}


def _checked(owner: str) -> str:
    if not (owner.isprintable() and 0 < len(owner.strip()) <= _LONGEST_OWNER):
        raise InputError(f"The owner must be a name of 1 to {_LONGEST_OWNER} characters.")
    return owner.strip()


def _end_of(last_day: date | None) -> datetime | None:
    if last_day and last_day < now().date():
        raise InputError(f"The expiry, {last_day}, has passed already.")
    return datetime.combine(last_day, time.max, UTC) if last_day else None
