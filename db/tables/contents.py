"""Messages, tool calls and sources, which the turns of a conversation share."""

from typing import Any

from sqlalchemy import ForeignKey, LargeBinary, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from sourcedesk.db.tables.base import Base, ErasableJSON
from sourcedesk.db.tables.scope import InProject


class ContentRow(InProject, Base):
    """The last item of a list, which stands for the whole list. Lists that begin alike share those rows.

    A row never changes, and points only to rows with lower ids.
    """

    __tablename__ = "contents"
    __table_args__ = (UniqueConstraint("digest", "project_id"),)

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    digest: Mapped[bytes] = mapped_column(LargeBinary)
    """Of the value and of both lists that it points to."""
    previous_id: Mapped[int | None] = mapped_column(ForeignKey("contents.id"), index=True)
    body_id: Mapped[int | None] = mapped_column(ForeignKey("contents.id"), index=True)
    """The item's bulky field, as a list of its own, so that it is kept once wherever it appears."""
    value: Mapped[Any] = mapped_column(ErasableJSON, nullable=True)
