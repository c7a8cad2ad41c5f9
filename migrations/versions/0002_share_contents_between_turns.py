"""Keep each message, tool output and source once, however many turns repeat it."""

import hashlib
import json
import re
from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_LISTS = {"trace_inputs": ("conversation_id", "tool_calls_id"), "runs": ("sources_id",)}
_SOURCE_COLUMNS = ("tool", "title", "text", "layout", "server", "arguments", "url", "is_error", "gap")


def upgrade() -> None:
    table = op.create_table(
        "contents",
        sa.Column("id", INTEGER, autoincrement=False, nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("previous_id", INTEGER),
        sa.Column("body_id", INTEGER),
        sa.Column("value", sa.Text()),
        sa.ForeignKeyConstraint(["body_id"], ["contents.id"], name=op.f("fk_contents_body_id")),
        sa.ForeignKeyConstraint(["previous_id"], ["contents.id"], name=op.f("fk_contents_previous_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_contents")),
        sa.UniqueConstraint("digest", name=op.f("uq_contents_digest")),
    )
    for column in ("body_id", "previous_id"):
        op.create_index(op.f(f"ix_contents_{column}"), "contents", [column])
    for name, columns in _LISTS.items():
        for column in columns:
            op.add_column(name, sa.Column(column, INTEGER))

    contents = _Contents(table)
    _move_inputs(contents)
    _move_sources(contents)

    op.drop_table("sources")
    for name, columns in _LISTS.items():
        with op.batch_alter_table(name) as batch:
            if name == "runs":
                batch.drop_column("source_set")
            else:
                batch.alter_column("content", existing_type=sa.Text(), nullable=False)
            for column in columns:
                batch.create_foreign_key(op.f(f"fk_{name}_{column}"), "contents", [column], ["id"])
                batch.create_index(op.f(f"ix_{name}_{column}"), [column])


def _move_inputs(contents: "_Contents") -> None:
    for (trace_id,) in _run("SELECT trace_id FROM trace_inputs ORDER BY trace_id").all():
        raw, content = _run("SELECT raw, content FROM trace_inputs WHERE trace_id = :id", id=trace_id).one()
        trace = json.loads(_unescaped(raw if content is None else content))
        messages, calls = trace.pop("conversation", None) or [], trace.pop("tool_calls", None) or []
        for kept_elsewhere in ("question", "answer"):
            trace.pop(kept_elsewhere, None)
        is_later_turn = any(str(message["role"]).lower() in ("assistant", "ai") for message in messages)
        _run(
            "UPDATE trace_inputs SET raw = :raw, content = :content, conversation_id = :messages, "
            "tool_calls_id = :calls WHERE trace_id = :id",
            # With no content, the record was the native trace itself, so nothing in it is lost.
            raw=None if is_later_turn and content is None else raw,
            content=_stored(trace),
            messages=contents.add(messages, "content"),
            calls=contents.add(calls, "output"),
            id=trace_id,
        )


def _move_sources(contents: "_Contents") -> None:
    which = "trace_id = :id AND source_set = :name"
    for trace_id, name in _run("SELECT DISTINCT trace_id, source_set FROM sources ORDER BY trace_id").all():
        query = f"SELECT name AS id, {', '.join(_SOURCE_COLUMNS)} FROM sources WHERE {which} ORDER BY position"
        sources = []
        for row in _run(query, id=trace_id, name=name).mappings():
            source = {key: _unescaped(value) for key, value in row.items() if isinstance(value, str)}
            arguments = {"arguments": json.loads(source["arguments"])} if "arguments" in source else {}
            sources.append(source | arguments | ({"is_error": True} if row["is_error"] else {}))
        list_id = contents.add(sources, "text")
        _run(f"UPDATE runs SET sources_id = :list_id WHERE {which}", list_id=list_id, id=trace_id, name=name)


class _Contents:
    def __init__(self, table: sa.Table) -> None:
        self._table = table
        self._ids: dict[bytes | None, int] = {}
        self._rows: list[dict[str, Any]] = []

    def add(self, records: Iterable[dict[str, Any]], bulky: str) -> int | None:
        last = None
        for record in records:
            parts = [record.pop(bulky)] if bulky in record else []
            body = None
            for part in parts[0].split("\n\n") if bulky == "text" and record["id"] == "user" else parts:
                body = self._append(body, None, part)
            last = self._append(last, body, record)
        if self._rows:
            op.get_bind().execute(self._table.insert(), self._rows)
            self._rows = []
        return self._ids.get(last)

    def _append(self, previous: bytes | None, body: bytes | None, value: Any) -> bytes:
        hashed = (f"'{value}" if isinstance(value, str) else json.dumps(value)).encode(errors="surrogatepass")
        digest = hashlib.sha256((previous or bytes(32)) + (body or bytes(32)) + hashed).digest()
        if digest not in self._ids:
            self._ids[digest] = len(self._ids) + 1
            links = {"previous_id": self._ids.get(previous), "body_id": self._ids.get(body)}
            self._rows.append({"id": len(self._ids), "digest": digest, "value": _stored(value), **links})
        return digest


def _run(statement: str, **parameters: Any) -> Any:
    return op.get_bind().execute(sa.text(statement), parameters)


def _stored(value: Any) -> str:
    """Characters that a database refuses are kept as U+FDD0 and four hex digits."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return re.sub("[\x00\ud800-\udfff\ufdd0]", lambda found: f"\ufdd0{ord(found[0]):04x}", text)


def _unescaped(text: str) -> str:
    return re.sub("\ufdd0([0-9a-f]{4})", lambda found: chr(int(found[1], 16)), text)
