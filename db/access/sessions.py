"""Sessions: a random secret in the browser's cookie, and a row here that can be revoked."""

from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from sourcedesk.db.access.accounts import get_account, local_actor, needs_sign_in
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.access.credentials import digest, new_secret
from sourcedesk.db.access.options import AccessOptions
from sourcedesk.db.engine.database import Database
from sourcedesk.db.events.log import record_event
from sourcedesk.db.tables.access import AccountRow, SessionRow
from sourcedesk.db.tables.base import now

SESSION_COOKIE = "sourcedesk_session"


def identify(database: Database, options: AccessOptions, secret: str | None) -> Actor | None:
    """Who holds this cookie: the local user where no sign-in is set up, and None for nobody."""
    with database.read() as session:
        if not needs_sign_in(session, options):
            return local_actor(options)
        account = _holder(session, secret) if secret else None
        return Actor(account.name, account.role) if account else None


def open_session(session: Session, account: AccountRow, options: AccessOptions) -> str:
    account.signed_in_at = now()
    record_event(session, Actor(account.name, account.role), "signed_in")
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
            record_event(session, Actor(account.name, account.role), "signed_out")
        session.execute(delete(SessionRow).where(SessionRow.secret_hash == digest(secret)))


def _holder(session: Session, secret: str) -> AccountRow | None:
    return session.scalar(
        select(AccountRow)
        .join(SessionRow, SessionRow.account_id == AccountRow.id)
        .where(SessionRow.secret_hash == digest(secret), SessionRow.expires_at > now(), ~AccountRow.disabled)
    )
