"""Drafts the next migration from the tables: `python -m sourcedesk.migrations.autogenerate "Add the notes table"`."""

import sys
import tempfile
from collections.abc import Mapping
from typing import Any, Literal

from sqlalchemy import TypeDecorator

from sourcedesk.db.tables.base import Base
from sourcedesk.db.tables.search import SEARCH_INDEX


def _is_ours(name: str | None, kind: str, _parents: Mapping[Any, Any]) -> bool:
    """On SQLite, DBOS keeps its tables in our file. The full-text index differs by database, and has no model."""
    return name in Base.metadata.tables if kind == "table" else name != SEARCH_INDEX


def _render_plain_type(kind: str, item: Any, _context: Any) -> str | Literal[False]:
    """A migration names only SQLAlchemy's own types, so that it still runs after ours have changed."""
    if kind == "type" and isinstance(item, TypeDecorator):
        return f"sa.{item.impl_instance!r}"
    return False


OPTIONS: dict[str, Any] = {"include_name": _is_ours, "render_item": _render_plain_type, "render_as_batch": True}


def main(message: str) -> None:
    from alembic import command

    from sourcedesk.db.engine.schema import alembic_config, known_revisions, open_database

    with (
        tempfile.TemporaryDirectory() as folder,
        open_database(f"sqlite:///{folder}/draft.db") as database,
        database.connect() as connection,
    ):
        revision = f"{len(known_revisions()) + 1:04d}"
        command.revision(alembic_config(connection), message, autogenerate=True, rev_id=revision)


if __name__ == "__main__":
    main(sys.argv[1])
