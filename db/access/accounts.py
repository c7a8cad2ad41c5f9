"""Accounts and their roles."""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from sourcedesk.core.errors import InputError
from sourcedesk.db.access.actors import SYSTEM, Actor, Role
from sourcedesk.db.access.credentials import digest, hash_password, plain_name, usable_name
from sourcedesk.db.access.options import AccessOptions
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.failures import NotFoundError
from sourcedesk.db.events.log import record_desk_event, record_event
from sourcedesk.db.projects.members import membership_of, put_membership, read_roles, return_work_unless_reviewer
from sourcedesk.db.projects.project import DEFAULT_PROJECT
from sourcedesk.db.projects.registry import read_projects
from sourcedesk.db.tables.access import AccountRow, SessionRow, SignInAttemptRow
from sourcedesk.db.tables.projects import MembershipRow
from sourcedesk.db.tables.scope import project_of, within


@dataclass(frozen=True)
class Account:
    name: str
    role: Role | None
    """In the project from which it was listed."""
    is_desk_admin: bool
    disabled: bool
    has_password: bool
    signed_in_at: datetime | None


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


def list_accounts(database: Database, actor: Actor) -> list[Account]:
    actor.require_desk_admin()
    found = select(AccountRow, MembershipRow.role).outerjoin(MembershipRow).order_by(AccountRow.name)
    with database.read() as session:
        return [
            Account(
                row.name,
                "admin" if row.is_admin else role,
                row.is_admin,
                row.disabled,
                bool(row.password_hash),
                row.signed_in_at,
            )
            for row, role in session.execute(found)
        ]


def add_account(
    session: Session, actor: Actor, name: str, role: Role, password_hash: str | None, *, project_only: bool = False
) -> AccountRow:
    """An admin is one of the whole desk, unless `project_only`. Any other role holds in the session's project."""
    name = usable_name(name)
    if find_account(session, name):
        raise InputError(f"There is already an account named {name}.")
    account = AccountRow(name=name, is_admin=role == "admin" and not project_only, password_hash=password_hash)
    session.add(account)
    session.flush()
    put_membership(session, account, None if account.is_admin else role)
    record_desk_event(
        session, actor, "account_created", details={"account": name, **_role_details(session, account, role)}
    )
    return account


def create_account(
    database: Database, actor: Actor, name: str, role: Role, password: str | None, *, project_only: bool = False
) -> None:
    """With no password the account is for single sign-on, and its name is the person's email address."""
    actor.require_desk_admin()
    password_hash = None if password is None else hash_password(password)
    with database.transaction() as session:
        add_account(session, actor, name, role, password_hash, project_only=project_only)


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
    """An admin becomes one of the whole desk. Any other role holds in this project."""
    with _changing(database, actor, name) as (session, account):
        account.is_admin = role == "admin"
        put_membership(session, account, None if account.is_admin else role)
        record_desk_event(
            session, actor, "role_changed", details={"account": account.name, **_role_details(session, account, role)}
        )


def list_members(database: Database, actor: Actor) -> dict[str, Role]:
    actor.require("admin")
    with database.read() as session:
        return read_roles(session)


def set_member(database: Database, actor: Actor, name: str, role: Role | None) -> None:
    """Give a role in this project alone, or with None take it away. Changing a role that they had signs them out."""
    actor.require("admin")
    with database.transaction() as session:
        account = get_account(session, name)
        if account.is_admin:
            raise InputError(f"{account.name} is an admin of the whole desk, and so of every project.")
        if membership_of(session, account):
            end_sessions(session, account)
        elif role is None:
            raise NotFoundError(f"{account.name} is not a member.")
        put_membership(session, account, role)
        return_work_unless_reviewer(session, account)
        kind = "member_set" if role else "member_removed"
        record_event(session, actor, kind, details={"account": account.name, "role": role})


def set_disabled(database: Database, actor: Actor, name: str, disabled: bool) -> None:
    _change(database, actor, name, "account_disabled" if disabled else "account_enabled", disabled=disabled)


def set_password(database: Database, actor: Actor, name: str, password: str) -> None:
    actor.require_desk_admin()
    _change(database, actor, name, "password_set", password_hash=hash_password(password))


def sign_out_everywhere(database: Database, actor: Actor, name: str) -> None:
    _change(database, actor, name, "sessions_revoked")


def end_sessions(session: Session, account: AccountRow) -> None:
    session.execute(delete(SessionRow).where(SessionRow.account_id == account.id))


def forgive_attempts(session: Session, name: str) -> None:
    session.execute(delete(SignInAttemptRow).where(SignInAttemptRow.name_hash == digest(plain_name(name))))


def _admins(session: Session) -> list[str]:
    return list(session.scalars(select(AccountRow.name).where(AccountRow.is_admin, ~AccountRow.disabled)))


def _role_details(session: Session, account: AccountRow, role: Role) -> dict[str, Any]:
    is_plain = account.is_admin or (project_of(session) == DEFAULT_PROJECT.id and role != "admin")
    return {"role": role} if is_plain else {"role": role, "project": project_of(session)}


def _change(database: Database, actor: Actor, name: str, kind: str, **values: Any) -> None:
    with _changing(database, actor, name) as (session, account):
        for column, value in values.items():
            setattr(account, column, value)
        record_desk_event(session, actor, kind, details={"account": account.name})


@contextmanager
def _changing(database: Database, actor: Actor, name: str) -> Iterator[tuple[Session, AccountRow]]:
    """Every change ends the account's sessions, so that no open page keeps its old rights."""
    actor.require_desk_admin()
    with database.transaction() as session:
        account = get_account(session, name)
        had_admin = bool(_admins(session))
        yield session, account
        if had_admin and not _admins(session):
            raise InputError(f"{account.name} is the only admin. Make another one first.")
        for project in read_projects(session):
            with within(session, project.id):
                return_work_unless_reviewer(session, account)
        end_sessions(session, account)
        forgive_attempts(session, account.name)
