"""The rows and pieces of laid-out data."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from sourcedesk.core.pacing import checkpoint
from sourcedesk.core.sources.decoding.documents import BODY_KEYS
from sourcedesk.core.sources.decoding.pieces import Pieces, Span
from sourcedesk.core.sources.decoding.prose import read_prose
from sourcedesk.core.sources.decoding.sections import REFERENCES
from sourcedesk.core.sources.source import Row
from sourcedesk.core.text.words import humanise, word_set

_LINE = re.compile(r'^( *+)((?:- )*+)(?:("(?:[^"\\\n]|\\.)*+"|(?:[^:\n]|:(?! |$))++):(?: |$))?(.*)', re.MULTILINE)
_WRAPPER_KEYS = word_set("data fields attributes properties resource result content value")
_PLAIN_WORD = re.compile(r"[a-z][A-Za-z_]*")
_FIGURE = re.compile(r"[-$€£]{0,2}\d[\d,.]*%?")
_DEEPEST = 250

_Path = tuple[str, ...]


@dataclass(slots=True)
class _Entry:
    """A field, or an item of a list, which has no key."""

    indent: int
    key: str | None = None
    key_start: int = 0
    value: Span | None = None
    children: list["_Entry"] = field(default_factory=list)

    @property
    def keys(self) -> set[str]:
        return {child.key for child in self.children if child.key is not None}


def read_outline(pieces: Pieces, root: Row) -> None:
    _read_row(pieces, _parse(pieces.text), root, ())


def _parse(text: str) -> _Entry:
    stack = [last := _Entry(-1)]
    in_block = False
    for line in _LINE.finditer(text):
        checkpoint()
        indent, key = len(line[1]), line[3]
        if last.value and last.value[1] - last.value[0] == 1 and text[last.value[0]] == "|" and indent > last.indent:
            in_block, last.value = True, (line.start(), line.start())
        in_block = in_block and indent > last.indent
        # Version 0.1.0 did not indent the further lines of a text.
        if last.value and (in_block or not (key or line[2])):
            last.value = last.value[0], line.end()
            continue
        while stack[-1].indent >= indent or len(stack) > _DEEPEST:
            stack.pop()
        entries = [_Entry(indent + at) for at in range(0, min(len(line[2]), _DEEPEST), 2)]
        if key:
            entries.append(_Entry(indent + len(line[2]), key, line.start(3)))
        for entry in entries:
            stack[-1].children.append(entry)
            stack.append(entry)
        last = stack[-1]
        last.value = line.span(4) if line[4] else None
    return stack[0]


def _read_row(pieces: Pieces, entry: _Entry, row: Row, path: _Path) -> None:
    parts = list(_parts(pieces.text, entry, path))
    labels = _labels({path for path, _, _ in parts})
    rows_named = Counter(path for path, _, is_row in parts if is_row)
    for path, part, is_row in parts:
        label = labels[path]
        if not is_row:
            _read_value(pieces, part, row, label)
        elif part.key is None:
            child = row.add_child(label)
            _read_row(pieces, part, child, () if part.children else path)
        else:
            child = row.add_child(label)
            pieces.add((part.key_start, part.key_start + len(part.key)), child, label if part.children else "name")
            if part.children:
                # Two parts with plain names, such as requests and limits, are told apart by them.
                is_a_side = _PLAIN_WORD.fullmatch(part.key) and rows_named[path] == 2
                _read_row(pieces, part, child, (part.key,) if is_a_side else ())
            else:
                _read_value(
                    pieces, part, child, label or ("" if part.value and pieces.is_long(part.value) else "value")
                )


def _read_value(pieces: Pieces, entry: _Entry, row: Row, label: str) -> None:
    if entry.value and pieces.is_long(entry.value):
        read_prose(pieces, entry.value, row, label)
    elif entry.value:
        pieces.add_field(entry.value, row, label)


def _parts(text: str, entry: _Entry, path: _Path) -> Iterator[tuple[_Path, _Entry, bool]]:
    """The fields of one row at any depth, and the entries that are rows of their own."""
    if entry.value:
        yield path, entry, False
    holds_rows = _holds_rows(text, entry)
    for child in entry.children:
        if child.key is None or holds_rows:
            yield path, child, True
        elif not _is_reference_list(child, entry):
            yield from _parts(text, child, (*path, child.key))


def _is_reference_list(entry: _Entry, parent: _Entry) -> bool:
    """References are what a lookup of references finds, but not what a paper does."""
    is_named_so = REFERENCES.fullmatch((entry.key or "").replace("_", " "))
    return bool(is_named_so) and any(humanise(key) in BODY_KEYS for key in parent.keys)


def _holds_rows(text: str, entry: _Entry) -> bool:
    """An object whose values are alike is a table keyed by name."""
    rows = entry.children
    if not rows or rows[0].key is None or entry.keys <= _WRAPPER_KEYS:
        return False
    if shared := rows[0].keys:
        return (len(rows) > 1 or any(map(str.isdigit, rows[0].key))) and all(row.keys & shared for row in rows)
    names = [row.key or "" for row in rows]
    if len(rows) < 2 or not all(name.strip('"')[:1].isupper() or name[:1].isdigit() for name in names):
        return False
    if not any(" " in name or not name.replace("_", "").isalpha() for name in names):
        return False
    shapes = {_shape(text, row) for row in rows}
    return len(shapes) == 1 and "" not in shapes


def _shape(text: str, entry: _Entry) -> str:
    """What values have in common when they say the same of different things. Empty where that cannot be told."""
    if not entry.value:
        return "" if entry.keys else "list"
    value = text[slice(*entry.value)]
    opening, colon, _ = value[:60].partition(": ")
    return "figure" if _FIGURE.fullmatch(value) else opening.strip() if colon else "lines" if "\n" in value else ""


def _labels(paths: set[_Path]) -> dict[_Path, str]:
    """The last two keys of each path, and as many more as tell it from the others."""
    telling = {path: [key for key in path if key.lower() not in _WRAPPER_KEYS] or list(path[-1:]) for path in paths}
    labels: dict[_Path, str] = {}
    for length in range(2, 7):
        tried = {path: " ".join(humanise(key[:80]) for key in keys[-length:]) for path, keys in telling.items()}
        uses = Counter(tried.values())
        labels |= tried
        if not (telling := {path: keys for path, keys in telling.items() if uses[tried[path]] > 1}):
            break
    return labels
