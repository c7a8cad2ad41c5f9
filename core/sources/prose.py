"""The pieces of plain text: its sentences, and the cells of any CSV or Markdown table in it."""

import re
from collections.abc import Iterator
from itertools import groupby

from sourcedesk.core.sources.source import Piece, Row
from sourcedesk.core.text.words import humanise, sentence_spans, trimmed

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_RULE = re.compile(r"[\s|:+=-]+")
_CELLS = {
    mark: re.compile(rf' {{0,3}}"((?:[^"]|"")*)" {{0,3}}(?:[{mark}]|$)|([^{mark}]*)(?:[{mark}]|$)') for mark in "|\t,;"
}
_LONG_FIELD_WORDS = 14

Span = tuple[int, int]


def add_piece(pieces: list[Piece], piece: Piece) -> None:
    pieces.append(piece)
    piece.row.pieces.append(piece)


def add_field(pieces: list[Piece], text: str, offset: int, row: Row, label: str) -> None:
    """A field's value is one piece, unless it is a text of its own."""
    if "\n" not in text and text.count(" ") < _LONG_FIELD_WORDS and len(text) < 400:
        add_piece(pieces, Piece(text, offset, row, label))
    else:
        add_text(pieces, text, offset, row, label)


def add_text(pieces: list[Piece], text: str, offset: int, row: Row, label: str = "") -> None:
    at = 0
    for header, rows, span in _tables(text):
        _add_sentences(pieces, text, (at, span[0]), offset, row, label)
        names = [humanise(text[start:end].strip("*")) for start, end in header]
        list_name = f"{label} {len(row.children) or ''}".strip()
        for cells in rows:
            child = row.add_child(list_name)
            for name, (start, end) in zip(names, cells, strict=True):
                add_field(pieces, text[start:end], offset + start, child, name)
        at = span[1]
    _add_sentences(pieces, text, (at, len(text)), offset, row, label)


def _add_sentences(pieces: list[Piece], text: str, span: Span, offset: int, row: Row, label: str) -> None:
    for start, end in sentence_spans(text, *span):
        if any(map(str.isalnum, text[start:end])):
            add_piece(pieces, Piece(text[start:end], offset + start, row, label, is_prose=True))


def _tables(text: str) -> Iterator[tuple[list[Span], list[list[Span]], Span]]:
    if "\n" not in text.strip():
        return
    lines = [(line.span(), *_split(text, *line.span())) for line in _LINE.finditer(text) if not _is_rule(line.group())]
    for (mark, _), run in groupby(lines, key=lambda line: (line[1], len(line[2]))):
        spans, _, cells = zip(*run, strict=True)
        if mark and len(cells) > 1 and (mark == "|" or _is_header(text, cells[0])):
            yield cells[0], list(cells[1:]), (spans[0][0], spans[-1][1])


def _is_rule(line: str) -> bool:
    return "--" in line and bool(_RULE.fullmatch(line))


def _split(text: str, start: int, end: int) -> tuple[str, list[Span]]:
    """The line's delimiter, if it has one, and its cells."""
    line = text[start:end].rstrip("\r\n")
    # In prose a comma or semicolon is followed by a space.
    mark = next((m for m in "|\t" if m in line), "") or next((m for m in ";," if re.search(rf"{m}(?! )", line)), "")
    if not mark or len(line) > 20_000:
        return "", []
    end = start + len(line)
    if mark == "|":
        start, end = trimmed(text, start, end)
        start, end = start + (text[start] == "|"), end - (text[end - 1] == "|")
    cells = [
        trimmed(text, *cell.span(cell.lastindex or 0)) for cell in _CELLS[mark].finditer(text, start, max(start, end))
    ]
    return mark, cells if text[start:end].endswith(mark) else cells[:-1]


def _is_header(text: str, cells: list[Span]) -> bool:
    names = [text[start:end] for start, end in cells]
    return len(names) > 1 and all(len(name.split()) <= 4 and not name.endswith(".") for name in names)
