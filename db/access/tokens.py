"""API tokens."""

from collections.abc import Collection
from datetime import timedelta

from sqlalchemy import ColumnElement, and_, or_, select

from sourcedesk.core.errors import InputError
from sourcedesk.db.access.actors import Actor, Role
from sourcedesk.db.access.callers import ROLE_FOR_SCOPE, Caller
from sourcedesk.db.access.credentials import digest, new_secret, plain_name, usable_name
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.failures import NotFoundError
from sourcedesk.db.events.log import record_event
from sourcedesk.db.projects.project import Project
from sourcedesk.db.tables.access import TokenRow
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.projects import ProjectRow

_PREFIX = "sd_"
_MOST_DAYS = 36_500


def create_token(database: Database, actor: Actor, name: str, scopes: Collection[str], days: int | None = None) -> str:
    """Returns the token itself, which cannot be seen again."""
    actor.require("admin")
    name = usable_name(name)
    if not scopes or not set(scopes) <= set(ROLE_FOR_SCOPE):
        raise InputError(f"A token needs one or more of the scopes {', '.join(ROLE_FOR_SCOPE)}.")
    if days is not None and not 1 <= days <= _MOST_DAYS:
        raise InputError(f"A token lasts from 1 to {_MOST_DAYS:,} days, or until it is revoked.")
    secret, granted = _PREFIX + new_secret(), sorted(set(scopes))
    expires_at = None if days is None else now() + timedelta(days=days)
    with database.transaction() as session:
        if session.scalar(select(TokenRow.id).where(TokenRow.name == name, _is_live())):
            raise InputError(f"There is already a token named {name}.")
        session.add(
            TokenRow(
                name=name, secret_hash=digest(secret), scopes=granted, created_by=actor.name, expires_at=expires_at
            )
        )
        record_event(session, actor, "token_created", details={"token": name, "scopes": granted})
    return secret


def list_tokens(database: Database, actor: Actor) -> list[TokenRow]:
    """Those that work now."""
    actor.require("admin")
    with database.read() as session:
        return list(session.scalars(select(TokenRow).where(_is_live()).order_by(TokenRow.name)))


def revoke_token(database: Database, actor: Actor, name: str) -> None:
    actor.require("admin")
    with database.transaction() as session:
        token = session.scalar(select(TokenRow).where(TokenRow.name == plain_name(name), _is_live()))
        if token is None:
            raise NotFoundError(f"There is no token named {name}.")
        token.revoked_at = now()
        record_event(session, actor, "token_revoked", details={"token": token.name})


def token_caller(database: Database, secret: str) -> Caller | None:
    """A token of any project. It works in that one alone."""
    found = select(TokenRow, ProjectRow.name).join(ProjectRow).where(TokenRow.secret_hash == digest(secret), _is_live())
    with database.across_projects().read() as session:
        if (row := session.execute(found).first()) is None:
            return None
    token, project_name = row
    role: Role = "reviewer" if {"submit", "review"} & set(token.scopes) else "viewer"
    return Caller(Actor(f"token:{token.name}", role), frozenset(token.scopes), Project(token.project_id, project_name))


def _is_live() -> ColumnElement[bool]:
    return and_(TokenRow.revoked_at.is_(None), or_(TokenRow.expires_at.is_(None), TokenRow.expires_at > now()))
