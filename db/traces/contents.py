"""Lists of messages, calls and sources, stored by their content.

Each turn of a conversation repeats the turns before it. Stored like this, a turn adds rows only for what is new in it.
"""

import hashlib
import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import CTE, Column, ColumnElement, Select, Table, Text, delete, func, select, type_coerce
from sqlalchemy.orm import Session, aliased

from sourcedesk.db.tables.base import Base, insert_rows
from sourcedesk.db.tables.contents import ContentRow

_KEYS_AT_ONCE = 500
_PARAGRAPH_BREAK = "\n\n"


class _Item(NamedTuple):
    previous: bytes | None
    body: bytes | None
    value: Any


class Contents:
    """Lists that are about to be stored. Adding them is the slow part, and needs no transaction."""

    def __init__(self) -> None:
        self.size = 0
        self._items: dict[bytes, _Item] = {}

    def add(self, records: Iterable[Mapping[str, Any]], bulky: str, *, after: bytes | None = None) -> bytes | None:
        """Returns the list's digest, or None for an empty one. `bulky` names the field to keep apart."""
        last = after
        for record in records:
            body = None
            for part in _parts(record, bulky):
                body = self._append(body, None, part)
            last = self._append(last, body, {key: value for key, value in record.items() if key != bulky})
        return last

    def save(self, session: Session) -> dict[bytes | None, int | None]:
        """Store what is not there yet. Returns the id for each digest."""
        ids: dict[bytes | None, int | None] = {None: None}
        for digests in _in_batches(self._items):
            known = select(ContentRow.digest, ContentRow.id).where(ContentRow.digest.in_(digests))
            ids.update((digest, row_id) for digest, row_id in session.execute(known))
        # Writers run one at a time, so ids can be given out here, and all rows inserted in one statement.
        last_id = session.scalar(select(func.max(ContentRow.id)).execution_options(all_projects=True)) or 0
        rows = []
        for digest, item in self._items.items():
            if digest not in ids:
                ids[digest] = last_id = last_id + 1
                links = {"previous_id": ids[item.previous], "body_id": ids[item.body]}
                rows.append({"id": last_id, "digest": digest, "value": item.value, **links})
        insert_rows(session, ContentRow, rows)
        return ids

    def _append(self, previous: bytes | None, body: bytes | None, value: Any) -> bytes:
        text = _as_text(value)
        digest = _digest(previous, body, text)
        self._items.setdefault(digest, _Item(previous, body, value))
        self.size += len(text)
        return digest


def load_list(session: Session, list_id: int | None, bulky: str) -> list[dict[str, Any]]:
    """The records as they were given to `Contents.add`."""
    if list_id is None:
        return []
    wanted = select(ContentRow.id, ContentRow.previous_id, ContentRow.body_id, ContentRow.value)
    rows = {row.id: row for row in session.execute(wanted.where(ContentRow.id.in_(beginnings_of(list_id))))}

    def items(last_id: int | None) -> list[Any]:
        found = []
        while last_id is not None:
            found.append(rows[last_id])
            last_id = rows[last_id].previous_id
        return found[::-1]

    records = []
    for item in items(list_id):
        record = dict(item.value)
        if parts := [part.value for part in items(item.body_id)]:
            record[bulky] = parts[0] if len(parts) == 1 else _PARAGRAPH_BREAK.join(parts)
        records.append(record)
    return records


def longest_stored(session: Session, records: Sequence[Mapping[str, Any]], bulky: str) -> int | None:
    """The id of the longest stored list that these records begin with."""
    contents, digest, found = Contents(), None, None
    for record in records:
        digest = contents.add([record], bulky, after=digest)
        if (list_id := session.scalar(select(ContentRow.id).where(ContentRow.digest == digest))) is None:
            break
        found = list_id
    return found


def changed_row(session: Session, among: ColumnElement[bool]) -> int | None:
    """The first of these rows that is no longer what its digest says."""
    previous, body = aliased(ContentRow), aliased(ContentRow)
    rows = (
        select(ContentRow.id, ContentRow.digest, previous.digest, body.digest, ContentRow.value)
        .outerjoin(previous, previous.id == ContentRow.previous_id)
        .outerjoin(body, body.id == ContentRow.body_id)
        .where(among)
    )
    for row_id, digest, before, within, value in session.execute(rows.execution_options(yield_per=20)):
        # A value that JSON cannot hold, such as a date, reads back as text.
        if not any(_digest(before, within, write(value)) == digest for write in (_as_text, json.dumps)):
            return int(row_id)
    return None


def lists_holding(bodies: Iterable[str]) -> Select[int]:
    """The ids of the lists in which some item has one of these texts in its bulky field."""
    digests = [_digest(None, None, _as_text(body)) for body in bodies]
    items = ContentRow.body_id.in_(select(ContentRow.id).where(ContentRow.digest.in_(digests)))
    return lists_with_items(select(ContentRow.id).where(items))


def items_with_field(session: Session, field: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """The id of each, and its record without the bulky field."""
    mentions = type_coerce(ContentRow.value, Text).contains(f'"{field}":', autoescape=True)
    items = select(ContentRow.id, ContentRow.value).where(ContentRow.body_id.is_not(None), mentions)
    return ((item_id, record) for item_id, record in session.execute(items) if field in record)


def lists_with_items(item_ids: Sequence[int] | Select[int]) -> Select[int]:
    holding = select(ContentRow.id).where(ContentRow.id.in_(item_ids)).cte("holding", recursive=True)
    return select(holding.union(select(ContentRow.id).join(holding, ContentRow.previous_id == holding.c.id)).c.id)


def beginnings_of(list_id: int) -> Select[int]:
    """The ids of this list and of all that it is made of."""
    return select(_reached([list_id]).c.id)


def list_columns(table: Table) -> list[Column[Any]]:
    """The columns by which this table points to lists."""
    return [key.parent for key in table.foreign_keys if key.column.table is ContentRow.__table__]


def delete_unused(session: Session, list_ids: Collection[int]) -> None:
    """Delete these lists, which have lost a user, except for the items that something else still leads to."""
    links = {row.id: row for ids in _in_batches(list_ids) for row in session.execute(select(_reached(ids)))}
    used: set[int | None] = set()
    for table in Base.metadata.sorted_tables:
        for column in list_columns(table):
            for ids in _in_batches(links):
                if table is ContentRow.__table__:
                    users = session.execute(select(ContentRow.id, column).where(column.in_(ids)))
                    used.update(target for user, target in users if user not in links)
                else:
                    targets = select(column).where(column.in_(ids)).distinct()
                    used.update(session.scalars(targets.execution_options(all_projects=True)))
    unused = []
    for row_id in sorted(links, reverse=True):
        if row_id in used:
            used.update((links[row_id].previous_id, links[row_id].body_id))
        else:
            unused.append(row_id)
    for ids in _in_batches(unused):
        session.execute(delete(ContentRow).where(ContentRow.id.in_(ids)))


def _as_text(value: Any) -> str:
    # No JSON begins with an apostrophe, so long text can be hashed without being escaped.
    return f"'{value}" if isinstance(value, str) else json.dumps(value, default=str)


def _digest(previous: bytes | None, body: bytes | None, text: str) -> bytes:
    return hashlib.sha256((previous or bytes(32)) + (body or bytes(32)) + text.encode(errors="surrogatepass")).digest()


def _parts(record: Mapping[str, Any], bulky: str) -> list[Any]:
    if bulky not in record:
        return []
    # The source `user` is all that the user has said, so it grows by a paragraph at each turn.
    grows = bulky == "text" and record.get("id") == "user"
    return list(record[bulky].split(_PARAGRAPH_BREAK)) if grows else [record[bulky]]


def _reached(list_ids: Collection[int]) -> CTE:
    links = select(ContentRow.id, ContentRow.previous_id, ContentRow.body_id)
    reached = links.where(ContentRow.id.in_(list_ids)).cte("reached", recursive=True)
    return reached.union(links.join(reached, ContentRow.id.in_([reached.c.previous_id, reached.c.body_id])))


def _in_batches(keys: Iterable[Any]) -> Iterator[list[Any]]:
    listed = list(keys)
    return (listed[start : start + _KEYS_AT_ONCE] for start in range(0, len(listed), _KEYS_AT_ONCE))
