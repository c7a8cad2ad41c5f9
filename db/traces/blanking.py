"""Blanking all text that is stored about some traces.

What to blank is read from the schema: the erasable columns of every row that leads to the trace by foreign keys.
A new table is covered without being listed here.
"""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Table, delete, select, update
from sqlalchemy.orm import Session

from sourcedesk.db.tables.base import Base, ErasableJSON, ErasableText
from sourcedesk.db.tables.scope import within
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.traces.contents import delete_unused, list_columns


def blank(session: Session, ids: Sequence[int]) -> None:
    """The tables are walked bare, which no project limits, so the ids must be ones that the session has found."""
    with within(session, None):
        lists = _blank_rows(session, ids)
    delete_unused(session, lists)


def _blank_rows(session: Session, ids: Sequence[int]) -> set[int]:
    """Returns the lists that they pointed to."""
    deleted = {mapper.local_table for mapper in Base.registry.mappers if mapper.class_.deleted_on_erasure}
    lists: set[int] = set()
    for table in reversed(Base.metadata.sorted_tables):
        if (rows := rows_of(table, ids)) is None:
            continue
        for column in list_columns(table):
            lists.update(session.scalars(select(column).where(rows, column.is_not(None))))
        if table in deleted:
            session.execute(delete(table).where(rows))
        elif blanks := erasable_columns(table) | {column.name: None for column in list_columns(table)}:
            session.execute(update(table).where(rows).values(blanks))
    return lists


def erasable_columns(table: Table) -> dict[str, Any]:
    """Each with the value that it is left with."""
    erasable = (column for column in table.columns if isinstance(column.type, ErasableText | ErasableJSON))
    return {c.name: None if c.nullable else {} if isinstance(c.type, ErasableJSON) else "" for c in erasable}


def rows_of(table: Table, ids: Sequence[int], _passed: tuple[Table, ...] = ()) -> ColumnElement[bool] | None:
    """The condition that picks this table's rows about these traces, or None where it has nothing to do with any."""
    if table is TraceRow.__table__:
        return TraceRow.id.in_(ids)
    keys = sorted(
        table.foreign_keys, key=lambda key: (key.parent.nullable, key.column.table.name != "traces", str(key))
    )
    for key in keys:
        parent = key.column.table
        if parent is TraceRow.__table__:
            return key.parent.in_(ids)
        if parent not in (table, *_passed) and (found := rows_of(parent, ids, (table, *_passed))) is not None:
            return key.parent.in_(select(key.column).where(found))
    return None
