"""The decisions feed, which is derived from the event log, and the webhooks that follow it."""

from datetime import datetime

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from sourcedesk.core.outcomes import AnnouncementType, State
from sourcedesk.core.report import Decision
from sourcedesk.db.tables.base import Base, KeptJSON, KeptText, now
from sourcedesk.db.tables.scope import DeskWide, InProject


class AnnouncementRow(InProject, Base):
    __tablename__ = "announcements"
    __table_args__ = (Index(None, "project_id", "id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    """The feed's cursor. Writers run one at a time, so ids rise in the order of commits."""
    event_id: Mapped[int] = mapped_column(ForeignKey("events.id"))
    trace_id: Mapped[int] = mapped_column(ForeignKey("traces.id"), index=True)
    type: Mapped[AnnouncementType] = mapped_column(KeptText)
    decision: Mapped[Decision | None] = mapped_column(KeptText)
    answer_version_id: Mapped[int | None] = mapped_column(ForeignKey("answer_versions.id"))
    """The version that this releases or retracts."""
    state: Mapped[State] = mapped_column(KeptText)
    released_version_id: Mapped[int | None] = mapped_column(ForeignKey("answer_versions.id"))
    """With `state`, where the answer stands for the outside from here on."""


class PendingAnnouncementRow(InProject, Base):
    """A person's decision that is still inside its undo window."""

    __tablename__ = "pending_announcements"

    trace_id: Mapped[int] = mapped_column(ForeignKey("traces.id"), primary_key=True)
    event_id: Mapped[int] = mapped_column(ForeignKey("events.id"))
    due_at: Mapped[datetime] = mapped_column(index=True)


class FeedPositionRow(DeskWide, Base):
    """One row: how far the event log has been read."""

    __tablename__ = "feed_position"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    event_id: Mapped[int]
    cursor_floor: Mapped[int | None]
    """Set by a restore, above every cursor that may have been given out since the backup."""


class WebhookRow(InProject, Base):
    """A follower of the feed. Its cursor passes an announcement only once the receiver has accepted it."""

    __tablename__ = "webhooks"
    outlives_restore = True

    id: Mapped[int] = mapped_column(primary_key=True)
    url: Mapped[str] = mapped_column(KeptText)
    secret: Mapped[str] = mapped_column(KeptText)
    types: Mapped[list[AnnouncementType]] = mapped_column(KeptJSON)
    created_by: Mapped[str] = mapped_column(KeptText)
    created_at: Mapped[datetime] = mapped_column(default=now)
    cursor: Mapped[int]
    failures: Mapped[int] = mapped_column(default=0)
    """Since the last delivery that was accepted."""
    last_error: Mapped[str | None] = mapped_column(KeptText)
    paused_at: Mapped[datetime | None]
    """Since the receiver answered 410 Gone. Its announcements wait until an admin has it tried again."""
    next_attempt_at: Mapped[datetime] = mapped_column(default=now)
    """Also set ahead while a process is sending, so that no other sends meanwhile and a dead one's turn runs out."""
    sender: Mapped[str | None] = mapped_column(KeptText)
