"""Accounts, sessions and API tokens. Of each password or secret only a hash is stored."""

from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from sourcedesk.db.tables.base import Base, KeptJSON, KeptText, now
from sourcedesk.db.tables.scope import DeskWide, InProject


class AccountRow(DeskWide, Base):
    """Disabled but never deleted: reviews carry its name, and a desk that has had accounts never opens up again."""

    __tablename__ = "accounts"
    outlives_restore = True

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(KeptText, unique=True)
    is_admin: Mapped[bool] = mapped_column(default=False)
    """Of the whole desk. Any other role is a membership of a project."""
    password_hash: Mapped[str | None] = mapped_column(KeptText)
    oidc_subject: Mapped[str | None] = mapped_column(KeptText, unique=True)
    """The issuer and its id for this person, fixed at the first single sign-on or by an admin."""
    disabled: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[datetime] = mapped_column(default=now)
    signed_in_at: Mapped[datetime | None]


class SessionRow(DeskWide, Base):
    __tablename__ = "sessions"

    secret_hash: Mapped[str] = mapped_column(KeptText, primary_key=True)
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"), index=True)
    expires_at: Mapped[datetime]


class SignInAttemptRow(DeskWide, Base):
    """A recent attempt that has not succeeded. The name is hashed, since people type passwords into that field."""

    __tablename__ = "sign_in_attempts"

    id: Mapped[int] = mapped_column(primary_key=True)
    name_hash: Mapped[str] = mapped_column(KeptText, index=True)
    address: Mapped[str] = mapped_column(KeptText, index=True)
    at: Mapped[datetime] = mapped_column(default=now)


class TokenRow(InProject, Base):
    __tablename__ = "api_tokens"
    outlives_restore = True

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(KeptText)
    secret_hash: Mapped[str] = mapped_column(KeptText, unique=True)
    scopes: Mapped[list[str]] = mapped_column(KeptJSON)
    created_by: Mapped[str] = mapped_column(KeptText)
    created_at: Mapped[datetime] = mapped_column(default=now)
    expires_at: Mapped[datetime | None]
    revoked_at: Mapped[datetime | None]
