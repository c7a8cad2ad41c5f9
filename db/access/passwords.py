"""Signing in with a password, throttled by name and by address."""

import math
from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from sourcedesk.core.errors import SourcedeskError
from sourcedesk.db.access.accounts import end_sessions, find_account, forgive_attempts, get_account
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.access.credentials import digest, hash_password, password_matches, plain_name
from sourcedesk.db.access.options import AccessOptions
from sourcedesk.db.access.sessions import open_session
from sourcedesk.db.engine.database import Database
from sourcedesk.db.events.log import record_desk_event
from sourcedesk.db.tables.access import AccountRow, SignInAttemptRow
from sourcedesk.db.tables.base import now

# A whole office may share an address.
ATTEMPTS_PER_ADDRESS_FACTOR = 10
_WRONG = "That name and password do not match."


class SignInError(SourcedeskError):
    """The person was not let in."""


class ThrottledError(SignInError):
    def __init__(self, seconds: int) -> None:
        super().__init__(f"Too many failed attempts. Try again in {math.ceil(seconds / 60)} min.")
        self.seconds = seconds


def sign_in(database: Database, options: AccessOptions, name: str, password: str, address: str) -> str:
    """Returns the session's secret. An unknown name, a disabled account and a wrong password look the same."""
    checked = _check(database, options, name, password, address)
    with database.transaction() as session:
        return open_session(session, _unchanged(session, checked), options)


def change_own_password(database: Database, options: AccessOptions, actor: Actor, current: str, new: str) -> None:
    new_hash = hash_password(new)
    checked = _check(database, options, actor.name, current, address=f"account {actor.name}")
    with database.transaction() as session:
        account = _unchanged(session, checked)
        account.password_hash = new_hash
        end_sessions(session, account)
        record_desk_event(session, actor, "password_set", details={"account": account.name})


def _check(database: Database, options: AccessOptions, name: str, password: str, address: str) -> AccountRow:
    # The attempt is counted before the slow hash, or guesses sent all at once would each find the count at zero.
    with database.transaction() as session:
        _count_attempt(session, options, digest(plain_name(name)), address)
        account = find_account(session, name)
    if not password_matches(account.password_hash if account else None, password) or not account or account.disabled:
        raise SignInError(_WRONG)
    return account


def _unchanged(session: Session, checked: AccountRow) -> AccountRow:
    """The account again, unless its password was reset while the old one was being checked."""
    account = get_account(session, checked.name)
    if account.password_hash != checked.password_hash:
        raise SignInError(_WRONG)
    forgive_attempts(session, account.name)
    return account


def _count_attempt(session: Session, options: AccessOptions, name_hash: str, address: str) -> None:
    window_start = now() - timedelta(seconds=options.sign_in_lock_seconds)
    session.execute(delete(SignInAttemptRow).where(SignInAttemptRow.at < window_start))
    for same_source, allowed in (
        (SignInAttemptRow.name_hash == name_hash, options.sign_in_attempts),
        (SignInAttemptRow.address == address, options.sign_in_attempts * ATTEMPTS_PER_ADDRESS_FACTOR),
    ):
        times = session.scalars(select(SignInAttemptRow.at).where(same_source).order_by(SignInAttemptRow.at)).all()
        if len(times) >= allowed:
            raise ThrottledError(math.ceil((times[-allowed] - window_start).total_seconds()))
    session.add(SignInAttemptRow(name_hash=name_hash, address=address))
