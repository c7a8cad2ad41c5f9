"""Accounts and their roles."""

import getpass
from typing import Any

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from sourcedesk.core.errors import InputError
from sourcedesk.db.access.actors import SYSTEM, Actor, Role
from sourcedesk.db.access.credentials import digest, hash_password, plain_name, usable_name
from sourcedesk.db.access.options import AccessOptions
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.failures import NotFoundError
from sourcedesk.db.events.log import record_event
from sourcedesk.db.tables.access import AccountRow, SessionRow, SignInAttemptRow
from sourcedesk.db.tables.reviews import QueueEntryRow


def local_actor(options: AccessOptions) -> Actor:
    """Whoever is at this machine: the one user of a desk with no accounts, or the user of the command line."""
    try:
        name = options.reviewer_name or getpass.getuser()
    except (KeyError, OSError):
        name = "local user"
    return Actor(f"{name} (local)" if name == SYSTEM.name else name, "admin")


def needs_sign_in(session: Session, options: AccessOptions) -> bool:
    return options.oidc_issuer is not None or session.scalar(select(AccountRow.id).limit(1)) is not None


def has_admin(database: Database, options: AccessOptions) -> bool:
    """Whether anybody can sign in as an admin."""
    with database.read() as session:
        return bool(_admins(session) or (options.oidc_issuer and options.oidc_admins))


def find_account(session: Session, name: str) -> AccountRow | None:
    return session.scalar(select(AccountRow).where(AccountRow.name == plain_name(name)))


def get_account(session: Session, name: str) -> AccountRow:
    if account := find_account(session, name):
        return account
    raise NotFoundError(f"There is no account named {name}.")


def list_accounts(database: Database, actor: Actor) -> list[AccountRow]:
    actor.require("admin")
    with database.read() as session:
        return list(session.scalars(select(AccountRow).order_by(AccountRow.name)))


def add_account(session: Session, actor: Actor, name: str, role: Role, password_hash: str | None) -> AccountRow:
    name = usable_name(name)
    if find_account(session, name):
        raise InputError(f"There is already an account named {name}.")
    account = AccountRow(name=name, role=role, password_hash=password_hash)
    session.add(account)
    session.flush()
    record_event(session, actor, "account_created", details={"account": name, "role": role})
    return account


def create_account(database: Database, actor: Actor, name: str, role: Role, password: str | None) -> None:
    """With no password the account is for single sign-on, and its name is the person's email address."""
    actor.require("admin")
    password_hash = None if password is None else hash_password(password)
    with database.transaction() as session:
        add_account(session, actor, name, role, password_hash)


def create_first_admin(database: Database, options: AccessOptions) -> bool:
    """From `admin_password`, and only while there are no accounts, so that a later change of password holds."""
    if options.admin_password is None:
        return False
    with database.transaction() as session:
        if session.scalar(select(AccountRow.id).limit(1)) is not None:
            return False
        add_account(
            session, SYSTEM, options.admin_name, "admin", hash_password(options.admin_password.get_secret_value())
        )
        return True


def set_role(database: Database, actor: Actor, name: str, role: Role) -> None:
    _change(database, actor, name, "role_changed", {"role": role}, role=role)


def set_disabled(database: Database, actor: Actor, name: str, disabled: bool) -> None:
    _change(database, actor, name, "account_disabled" if disabled else "account_enabled", {}, disabled=disabled)


def set_password(database: Database, actor: Actor, name: str, password: str) -> None:
    actor.require("admin")
    _change(database, actor, name, "password_set", {}, password_hash=hash_password(password))


def sign_out_everywhere(database: Database, actor: Actor, name: str) -> None:
    _change(database, actor, name, "sessions_revoked", {})


def end_sessions(session: Session, account: AccountRow) -> None:
    session.execute(delete(SessionRow).where(SessionRow.account_id == account.id))


def forgive_attempts(session: Session, name: str) -> None:
    session.execute(delete(SignInAttemptRow).where(SignInAttemptRow.name_hash == digest(plain_name(name))))


def _admins(session: Session) -> list[str]:
    return list(session.scalars(select(AccountRow.name).where(AccountRow.role == "admin", ~AccountRow.disabled)))


def _return_work_to_team(session: Session, name: str) -> None:
    entry = QueueEntryRow
    session.execute(update(entry).where(entry.assignee == name).values(assignee=None))
    session.execute(update(entry).where(entry.reserved_by == name).values(reserved_by=None, reserved_until=None))


def _change(database: Database, actor: Actor, name: str, kind: str, details: dict[str, str], **values: Any) -> None:
    """Every change ends the account's sessions, so that no open page keeps its old rights."""
    actor.require("admin")
    with database.transaction() as session:
        account = get_account(session, name)
        had_admin = bool(_admins(session))
        for column, value in values.items():
            setattr(account, column, value)
        if had_admin and not _admins(session):
            raise InputError(f"{account.name} is the only admin. Make another one first.")
        if account.disabled or account.role == "viewer":
            _return_work_to_team(session, account.name)
        end_sessions(session, account)
        forgive_attempts(session, account.name)
        record_event(session, actor, kind, details={"account": account.name, **details})
