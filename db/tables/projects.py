"""Projects, and who works in each."""

from datetime import datetime
from typing import Any

from sqlalchemy import CheckConstraint, ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from sourcedesk.db.access.actors import ROLES, Role
from sourcedesk.db.tables.base import Base, KeptJSON, KeptText, now
from sourcedesk.db.tables.scope import DeskWide, InProject


class ProjectRow(DeskWide, Base):
    __tablename__ = "projects"
    outlives_restore = True

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(KeptText, unique=True)
    created_at: Mapped[datetime] = mapped_column(default=now)
    removed_at: Mapped[datetime | None]
    """The row stays, since events point to it."""
    retention_days: Mapped[float | None]
    """None leaves it to the settings."""
    tools: Mapped[dict[str, Any]] = mapped_column(KeptJSON, default=dict)
    """Tool descriptions by the tool's name. Each goes before the one that the settings give."""


class MembershipRow(InProject, Base):
    """A desk's admin needs none, being an admin of every project."""

    __tablename__ = "memberships"
    __table_args__ = (UniqueConstraint("account_id", "project_id"), CheckConstraint(f"role IN {ROLES}", name="role"))
    outlives_restore = True

    id: Mapped[int] = mapped_column(primary_key=True)
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"))
    role: Mapped[Role] = mapped_column(KeptText)
