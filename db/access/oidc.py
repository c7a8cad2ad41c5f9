"""From an identity that the OpenID Connect provider has vouched for to an account here."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from sourcedesk.core.errors import InputError
from sourcedesk.db.access.accounts import add_account, end_sessions, find_account, get_account
from sourcedesk.db.access.actors import SYSTEM, Actor
from sourcedesk.db.access.credentials import plain_name
from sourcedesk.db.access.options import AccessOptions
from sourcedesk.db.access.passwords import SignInError
from sourcedesk.db.access.sessions import open_session
from sourcedesk.db.engine.database import Database
from sourcedesk.db.events.log import record_desk_event
from sourcedesk.db.tables.access import AccountRow

_LONGEST_SUBJECT = 255


def admit(database: Database, options: AccessOptions, claims: Mapping[str, Any]) -> str:
    """A session's secret, given the claims that the provider has just made and that have been validated."""
    with database.transaction() as session:
        account = _bound_account(session, claims["iss"], claims["sub"]) or _first_sign_on(session, options, claims)
        if account.disabled:
            raise SignInError(f"The account {account.name} is disabled.")
        account.oidc_subject = f"{claims['iss']} {claims['sub']}"
        return open_session(session, account, options)


def bind_subject(database: Database, actor: Actor, options: AccessOptions, name: str, subject: str) -> None:
    """Let whoever has this id at the provider sign in as the account, in place of any earlier identity."""
    actor.require_desk_admin()
    subject = subject.strip()
    if options.oidc_issuer is None:
        raise InputError("Single sign-on is not set up. Set SOURCEDESK_OIDC_ISSUER and its client first.")
    if not (0 < len(subject) <= _LONGEST_SUBJECT and subject.isprintable()):
        raise InputError("Give the subject that the person is shown when their sign-in is refused.")
    with database.transaction() as session:
        account = get_account(session, name)
        holder = _bound_account(session, options.oidc_issuer, subject)
        if holder not in (None, account):
            raise InputError(f"That subject already signs in as {holder.name}.")
        account.oidc_subject = f"{options.oidc_issuer.rstrip('/')} {subject}"
        end_sessions(session, account)
        record_desk_event(session, actor, "subject_bound", details={"account": account.name})


def _bound_account(session: Session, issuer: str, subject: str) -> AccountRow | None:
    # The setting and the provider's own spelling may differ in a last slash.
    spellings = [f"{issuer.rstrip('/')}{end} {subject}" for end in ("", "/")]
    return session.scalar(select(AccountRow).where(AccountRow.oidc_subject.in_(spellings)))


def _first_sign_on(session: Session, options: AccessOptions, claims: Mapping[str, Any]) -> AccountRow:
    email = plain_name(str(claims.get("email") or ""))
    # Entra never sends `email_verified`. Its optional `xms_edov` says that the tenant owns the address's domain.
    verified = claims.get("email_verified", claims.get("xms_edov", options.oidc_assume_verified_email))
    remedy = f"Ask an admin to bind an account to your subject, which is {claims['sub']}"
    if "@" not in email or verified not in (True, "true", "1"):
        raise SignInError(f"Your provider gave no verified email address. {remedy}")
    if account := find_account(session, email):
        if account.oidc_subject is not None:
            raise SignInError(f"The account {email} belongs to another identity at your provider. {remedy}")
        return account
    role = "admin" if email in map(plain_name, options.oidc_admins) else options.oidc_default_role
    if role is None:
        raise SignInError(f"{email} has no account here. Ask an admin to add one.")
    return add_account(session, SYSTEM, email, role, None)
