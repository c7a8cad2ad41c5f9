"""Sessions: a random secret in the browser's cookie, and a row here that can be revoked."""

from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from sourcedesk.db.access.accounts import get_account, local_actor, needs_sign_in
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.access.callers import Caller, Identity
from sourcedesk.db.access.credentials import digest, new_secret
from sourcedesk.db.access.options import AccessOptions
from sourcedesk.db.engine.database import Database
from sourcedesk.db.events.log import record_desk_event
from sourcedesk.db.projects.project import Project
from sourcedesk.db.projects.registry import read_projects
from sourcedesk.db.tables.access import AccountRow, SessionRow
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.projects import MembershipRow, ProjectRow

SESSION_COOKIE = "sourcedesk_session"


def identify(database: Database, options: AccessOptions, secret: str | None) -> Identity | None:
    """Who holds this cookie: the local user where no sign-in is set up, and None for nobody."""
    with database.across_projects().read() as session:
        if not needs_sign_in(session, options):
            return _in_every_project(session, local_actor(options))
        if (account := _holder(session, secret) if secret else None) is None:
            return None
        if account.is_admin:
            return _in_every_project(session, Actor(account.name, "admin"))
        memberships = select(ProjectRow.id, ProjectRow.name, MembershipRow.role).join(MembershipRow)
        callers = (
            Caller.of_person(Actor(account.name, role, is_project_admin=role == "admin"), Project(project_id, name))
            for project_id, name, role in session.execute(
                memberships.where(MembershipRow.account_id == account.id).order_by(ProjectRow.id)
            )
        )
        return Identity(account.name, tuple(callers))


def _in_every_project(session: Session, admin: Actor) -> Identity:
    return Identity(admin.name, tuple(Caller.of_person(admin, project) for project in read_projects(session)))


def open_session(session: Session, account: AccountRow, options: AccessOptions) -> str:
    account.signed_in_at = now()
    record_desk_event(session, _as_signer(account), "signed_in")
    session.execute(delete(SessionRow).where(SessionRow.expires_at < now()))
    secret, expires_at = new_secret(), now() + timedelta(hours=options.session_hours)
    session.add(SessionRow(secret_hash=digest(secret), account_id=account.id, expires_at=expires_at))
    return secret


def start_session(database: Database, name: str, options: AccessOptions) -> str:
    """The cookie for an account, with no password asked."""
    with database.transaction() as session:
        return open_session(session, get_account(session, name), options)


def end_session(database: Database, secret: str) -> None:
    with database.transaction() as session:
        if account := _holder(session, secret):
            record_desk_event(session, _as_signer(account), "signed_out")
        session.execute(delete(SessionRow).where(SessionRow.secret_hash == digest(secret)))


def _as_signer(account: AccountRow) -> Actor:
    """Signing in and out needs no role, and the log keeps only the name."""
    return Actor(account.name, "viewer")


def _holder(session: Session, secret: str) -> AccountRow | None:
    return session.scalar(
        select(AccountRow)
        .join(SessionRow, SessionRow.account_id == AccountRow.id)
        .where(SessionRow.secret_hash == digest(secret), SessionRow.expires_at > now(), ~AccountRow.disabled)
    )
