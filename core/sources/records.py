"""JSON laid out for people, with each field's place in that text and in its row."""

import json
import re
from typing import Any

from sourcedesk.core.sources.prose import add_field, add_piece
from sourcedesk.core.sources.source import NOTHING, Piece, Row
from sourcedesk.core.text.words import humanise

_WRAPPER_KEYS = frozenset({"data", "fields", "attributes", "properties", "resource", "result", "content", "value"})
_INLINE_ITEMS = 12


class RecordWriter:
    def __init__(self, root: Row) -> None:
        self.pieces: list[Piece] = []
        self._root = root
        self._chunks: list[str] = []
        self._length = 0
        self._line_is_open = False

    def write(self, data: Any) -> str:
        if _is_inline(data):
            self._write_field(data, self._root, "")
        else:
            self._write_nested(data, self._root, (), 0)
        return "".join(self._chunks).rstrip("\n")

    def _emit(self, text: str) -> None:
        self._chunks.append(text)
        self._length += len(text)

    def _begin(self, text: str, depth: int) -> None:
        self._emit(text if self._line_is_open else "  " * depth + text)
        self._line_is_open = False

    def _write_nested(self, data: Any, row: Row, path: tuple[str, ...], depth: int) -> None:
        if isinstance(data, dict):
            self._write_object(data, row, path, depth)
            return
        for item in data:
            self._begin("- ", depth)
            child = row.add_child(_label(path))
            if _is_inline(item):
                self._write_field(item, child, _label(path))
            else:
                self._line_is_open = True
                self._write_nested(item, child, (), depth + 1)

    def _write_object(self, data: dict[str, Any], row: Row, path: tuple[str, ...], depth: int) -> None:
        keyed_rows = _holds_rows(data)
        for key, value in data.items():
            self._begin("", depth)
            key_start = self._length
            self._emit(f"{key}:")
            if _is_inline(value):
                self._emit(" ")
                self._write_field(value, row, _label((*path, key)))
                continue
            self._emit("\n")
            if keyed_rows:
                child = row.add_child(_label(path))
                add_piece(self.pieces, Piece(key, key_start, child, _label(path)))
                self._write_nested(value, child, (), depth + 1)
            else:
                self._write_nested(value, row, (*path, key), depth + 1)

    def _write_field(self, value: Any, row: Row, label: str) -> None:
        text = scalar_text(value)
        add_field(self.pieces, text, self._length, row, label)
        self._emit(text + "\n")


def scalar_text(value: Any) -> str:
    if isinstance(value, str):
        return value.strip() or NOTHING
    if isinstance(value, list | dict):
        return ", ".join(map(scalar_text, value)) or NOTHING
    return json.dumps(value) if isinstance(value, bool | None) else str(value)


def _is_inline(value: Any) -> bool:
    if isinstance(value, list):
        return len(value) <= _INLINE_ITEMS and all(not isinstance(v, list | dict) and len(str(v)) <= 40 for v in value)
    return not isinstance(value, dict) or not value


def _holds_rows(data: dict[str, Any]) -> bool:
    """An object whose values are alike is a table keyed by name."""
    rows = list(data.values())
    is_keyed_by_id = len(rows) == 1 and any(map(str.isdigit, next(iter(data))))
    return (len(rows) > 1 or is_keyed_by_id) and all(
        isinstance(row, dict) and row.keys() & rows[0].keys() for row in rows
    )


def _label(path: tuple[str, ...]) -> str:
    telling = [key for key in path if key.lower() not in _WRAPPER_KEYS] or path[-1:]
    return re.sub(r"\s+", " ", " ".join(humanise(key[:80]) for key in telling[-2:]))
