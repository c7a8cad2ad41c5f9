"""From an identity that the OpenID Connect provider has vouched for to an account here."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from sourcedesk.db.access.accounts import add_account, find_account
from sourcedesk.db.access.actors import SYSTEM
from sourcedesk.db.access.credentials import plain_name
from sourcedesk.db.access.options import AccessOptions
from sourcedesk.db.access.passwords import SignInError
from sourcedesk.db.access.sessions import issue_ticket
from sourcedesk.db.engine.database import Database
from sourcedesk.db.tables.access import AccountRow
from sourcedesk.db.tables.base import now

# Streamlit would remember an identity for 30 days, with no way to revoke it. It is good for signing in just now only.
_FRESH_SECONDS = 300
_STALE = "That sign-in is too old. Please sign in again."


def admit(database: Database, options: AccessOptions, claims: Mapping[str, Any]) -> str:
    """A ticket to exchange for a session, given the claims of an ID token that has been validated."""
    issued_at = float(claims.get("iat") or 0)
    if now().timestamp() - issued_at > _FRESH_SECONDS or not claims.get("sub"):
        raise SignInError(_STALE)
    subject = f"{claims.get('iss')} {claims['sub']}"
    with database.transaction() as session:
        known = session.scalar(select(AccountRow).where(AccountRow.oidc_subject == subject))
        account = known or _first_sign_on(session, options, claims)
        if account.disabled:
            raise SignInError(f"The account {account.name} is disabled.")
        if account.signed_out_at and issued_at < int(account.signed_out_at.timestamp()):
            raise SignInError(_STALE)
        account.oidc_subject = subject
        return issue_ticket(session, account)


def _first_sign_on(session: Session, options: AccessOptions, claims: Mapping[str, Any]) -> AccountRow:
    email = plain_name(str(claims.get("email") or ""))
    verified = claims.get("email_verified", options.oidc_assume_verified_email) in (True, "true")
    if "@" not in email or not verified:
        raise SignInError("Your provider gave no verified email address, so no account can be matched to you.")
    if account := find_account(session, email):
        if account.oidc_subject is not None:
            raise SignInError(f"The account {email} belongs to another identity at your provider.")
        return account
    role = "admin" if email in map(plain_name, options.oidc_admins) else options.oidc_default_role
    if role is None:
        raise SignInError(f"{email} has no account here. Ask an admin to add one.")
    return add_account(session, SYSTEM, email, role, None)
