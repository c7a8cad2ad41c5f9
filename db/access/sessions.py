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
_TICKET_LIFE = timedelta(minutes=1)


def identify(database: Database, options: AccessOptions, secret: str | None) -> Actor | None:
    """Who holds this cookie: the local user where no sign-in is set up, and None for nobody."""
    with database.read() as session:
        if not needs_sign_in(session, options):
            return local_actor(options)
        account = _holder(session, secret, is_ticket=False) if secret else None
        return Actor(account.name, account.role) if account else None


def open_session(session: Session, account: AccountRow, options: AccessOptions) -> str:
    account.signed_in_at = now()
    record_event(session, Actor(account.name, account.role), "signed_in")
    return _issue(session, account, timedelta(hours=options.session_hours), is_ticket=False)


def start_session(database: Database, name: str, options: AccessOptions) -> str:
    """The cookie for an account, with no password asked."""
    with database.transaction() as session:
        return open_session(session, get_account(session, name), options)


def end_session(database: Database, secret: str) -> None:
    with database.transaction() as session:
        if account := _holder(session, secret, is_ticket=False):
            record_event(session, Actor(account.name, account.role), "signed_out")
        session.execute(delete(SessionRow).where(SessionRow.secret_hash == digest(secret)))


def issue_ticket(session: Session, account: AccountRow) -> str:
    """A page cannot set a cookie, so it sends the browser with this to a route that can."""
    return _issue(session, account, _TICKET_LIFE, is_ticket=True)


def redeem_ticket(database: Database, options: AccessOptions, ticket: str) -> str | None:
    with database.transaction() as session:
        account = _holder(session, ticket, is_ticket=True)
        if account is None:
            return None
        session.execute(delete(SessionRow).where(SessionRow.secret_hash == digest(ticket)))
        return open_session(session, account, options)


def _issue(session: Session, account: AccountRow, life: timedelta, *, is_ticket: bool) -> str:
    session.execute(delete(SessionRow).where(SessionRow.expires_at < now()))
    secret = new_secret()
    session.add(
        SessionRow(secret_hash=digest(secret), account_id=account.id, is_ticket=is_ticket, expires_at=now() + life)
    )
    return secret


def _holder(session: Session, secret: str, *, is_ticket: bool) -> AccountRow | None:
    return session.scalar(
        select(AccountRow)
        .join(SessionRow, SessionRow.account_id == AccountRow.id)
        .where(SessionRow.secret_hash == digest(secret), SessionRow.is_ticket == is_ticket)
        .where(SessionRow.expires_at > now(), ~AccountRow.disabled)
    )
