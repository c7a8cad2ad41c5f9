"""A project's standing documents and facts, what rested on them, and the facts that reviewers have proposed."""

from datetime import datetime

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from sourcedesk.db.tables.base import Base, KeptText, now
from sourcedesk.db.tables.scope import InProject


class DocumentRow(InProject, Base):
    """One version of a document or a fact. Its text never changes, unless the document is erased, which empties it."""

    __tablename__ = "documents"
    __table_args__ = (UniqueConstraint("name", "version", "project_id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(KeptText)
    version: Mapped[int]
    is_fact: Mapped[bool]
    owner: Mapped[str] = mapped_column(KeptText)
    """Who answers for its being true."""
    expires_at: Mapped[datetime | None]
    created_by: Mapped[str] = mapped_column(KeptText)
    created_at: Mapped[datetime] = mapped_column(default=now)
    digest: Mapped[str] = mapped_column(KeptText)
    text: Mapped[str] = mapped_column(KeptText, deferred=True)


class WithdrawalRow(InProject, Base):
    """Ends a document's versions up to this one. It stands apart so that putting back a backup does not undo it."""

    __tablename__ = "withdrawals"
    outlives_restore = True

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(KeptText)
    version: Mapped[int]


class DocumentUseRow(InProject, Base):
    """A version of a document bore out a claim in this text. Free of text, so that it outlives an erasure."""

    __tablename__ = "document_uses"
    __table_args__ = (Index(None, "document_id"),)

    answer_version_id: Mapped[int] = mapped_column(ForeignKey("answer_versions.id"), primary_key=True)
    document_id: Mapped[int] = mapped_column(ForeignKey("documents.id"), primary_key=True)


class ProposalRow(InProject, Base):
    """It quotes its trace, and so goes with it. Approving or rejecting it deletes it too."""

    __tablename__ = "proposals"
    deleted_on_erasure = True

    id: Mapped[int] = mapped_column(primary_key=True)
    trace_id: Mapped[int] = mapped_column(ForeignKey("traces.id"), index=True)
    created_by: Mapped[str] = mapped_column(KeptText)
    created_at: Mapped[datetime] = mapped_column(default=now)
    text: Mapped[str]
    preview_job_id: Mapped[int | None]
    """The job that tries this wording on the waiting answers."""
