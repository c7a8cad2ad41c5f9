"""What keeps a release provable, and an erasure or a hold in force."""

from sqlalchemy import ForeignKey, LargeBinary, PrimaryKeyConstraint
from sqlalchemy.orm import Mapped, mapped_column

from sourcedesk.db.tables.base import Base, KeptText
from sourcedesk.db.tables.scope import InProject


class SealRow(InProject, Base):
    """The salts of the hashes in a release's event. Without them, those hashes say nothing about any text."""

    __tablename__ = "seals"
    deleted_on_erasure = True

    event_id: Mapped[int] = mapped_column(ForeignKey("events.id"), primary_key=True)
    trace_id: Mapped[int] = mapped_column(ForeignKey("traces.id"), index=True)
    text_salt: Mapped[bytes] = mapped_column(LargeBinary)
    evidence_salt: Mapped[bytes | None] = mapped_column(LargeBinary)
    """None once the evidence has changed, and a later event has sealed it anew."""


class ErasedTurnRow(InProject, Base):
    """Hashes by which an erased turn is known when a later turn repeats it."""

    __tablename__ = "erased_turns"

    question: Mapped[str] = mapped_column(KeptText, primary_key=True)
    """Of its question, with the user's message before that."""
    part: Mapped[str] = mapped_column(KeptText, primary_key=True)
    """Of a version of its answer, or of one of its calls."""
    trace_id: Mapped[int] = mapped_column(ForeignKey("traces.id"), primary_key=True, index=True)


class KeptHoldRow(InProject, Base):
    """An answer that only a person may release: a restore lost their work on it, or an erasure took its evidence."""

    __tablename__ = "kept_holds"
    __table_args__ = (PrimaryKeyConstraint("key", "project_id"),)

    key: Mapped[str] = mapped_column(KeptText)
    """Its `trace_key`."""
