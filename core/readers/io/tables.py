"""Splits CSV into rows, as spreadsheets and data frames write it."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from sourcedesk.core.errors import InputError
from sourcedesk.core.limits import Limits
from sourcedesk.core.readers.formats import ragas
from sourcedesk.core.readers.io.json_values import Broken, Item, check_size, too_large
from sourcedesk.core.readers.io.text import Text, require_decoded
from sourcedesk.core.readers.python_repr import parse_repr
from sourcedesk.core.readers.values import fold

DELIMITERS = ",;\t|"

_HEAD = 64 * 1024
_MOST_TITLE_LINES = 30
_EVIDENCE = frozenset(map(fold, (*ragas.CONTEXTS, "tool_calls", "output", "outputs", "messages")))
_COLUMNS = _EVIDENCE | frozenset(
    map(
        fold,
        (
            *ragas.QUESTIONS,
            *ragas.ANSWERS,
            "inputs",
            "run_type",
            "trace_id",
            "span_id",
            "context.span_id",
            "context.trace_id",
            "id",
        ),
    )
)
_NOT_IN_A_NAME = re.compile(r"[\s\ufeff\u200b]+")


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    names: list[str]
    spaced: bool
    """Whether spaces follow the delimiters. Otherwise a space that starts a cell is part of it."""


def find_header(text: Text) -> Header | None:
    """The first row that names two known columns. Titles and notes may stand above it."""
    for number, line in enumerate(text.peek(_HEAD).split("\n")[:_MOST_TITLE_LINES], start=1):
        if line.lstrip().startswith(("{", "[")):
            return None
        for delimiter in DELIMITERS:
            try:
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            except csv.Error:
                continue
            names = [_NOT_IN_A_NAME.sub(" ", cell).strip() for cell in cells]
            if len(_COLUMNS.intersection(map(fold, names))) >= 2:
                return Header(number, delimiter, names, spaced=f"{delimiter} " in line)
    return None


class _Lines:
    """Feeds the CSV parser, and keeps the lines of the row in hand in case they have to be read again."""

    def __init__(self, text: Text, limits: Limits) -> None:
        self._text = text
        self._limits = limits
        self._again: deque[str] = deque()
        self._size = 0
        self._quotes = 0
        self._repeated = False
        self.row: list[str] = []

    def start_row(self) -> int:
        self.row, self._size, self._quotes, self._repeated = [], 0, 0, bool(self._again)
        return self._text.line + (self._text.column > 0) - len(self._again)

    def read_again(self) -> None:
        """A quote that is never closed swallows the rows below it. Each line gets one more chance, and no more."""
        if not self._repeated:
            self._again.extend(self.row[1:])

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        line = self._again.popleft() if self._again else self._text.read_line(self._limits.max_record_bytes)
        if line == "":
            raise StopIteration
        self._size += len(line or "")
        self._quotes += (line or "").count('"')
        if line is None or self._size > self._limits.max_record_bytes:
            while line and self._quotes % 2:
                line = self._text.read_line(self._limits.max_record_bytes)
                self._quotes += (line or "").count('"')
            raise too_large(self._limits)
        self.row.append(line)
        return line


def table_items(text: Text, header: Header, limits: Limits) -> Iterator[Item | Broken]:
    known = [fold(name) for name in header.names if fold(name) in _COLUMNS]
    if twice := next((name for name in header.names if known.count(fold(name)) > 1), None):
        yield Broken(f"line {header.line}", InputError(f"two columns are called {twice}; remove one"))
        return
    for _ in range(header.line):
        text.read_line(_HEAD)
    csv.field_size_limit(max(csv.field_size_limit(), min(limits.max_record_bytes, 2**31 - 1)))
    lines = _Lines(text, limits)
    while True:
        location = f"line {lines.start_row()}"
        try:
            cells = next(
                csv.reader(lines, delimiter=header.delimiter, skipinitialspace=header.spaced, strict=True), None
            )
            if cells is None:
                return
            if item := _item(cells, "".join(lines.row), header, location, limits):
                yield replace(item, warnings=text.warnings)
        except csv.Error:
            lines.read_again()
            yield Broken(location, InputError("not valid CSV: a quotation mark is not closed or not doubled"))
        except InputError as error:
            yield Broken(location, error)


def _item(cells: list[str], raw: str, header: Header, location: str, limits: Limits) -> Item | None:
    filled = [cell.strip() for cell in cells if cell.strip()]
    absent = header.names[len(cells) :]
    lacks_a_column = bool(_COLUMNS.intersection(map(fold, absent)))
    # A row that has every column that is read is data, even if its first cell is "#1".
    is_comment = lacks_a_column and raw.startswith(("#", "```"))
    if not filled or is_comment or filled == [name for name in header.names if name] or raw.strip() == "\x1a":
        return None
    if any(cell.strip() for cell in cells[len(header.names) :]) or lacks_a_column:
        raise InputError(f"the row has {len(cells):,} cells, but the header has {len(header.names):,}")
    check_size(raw, limits)
    require_decoded(raw)
    row = {name: _value(name, cell) for name, cell in zip(header.names, cells, strict=False) if name}
    return Item(location, row, raw)


def _value(name: str, cell: str) -> Any:
    """A data frame writes a list of objects as Python prints it."""
    parsed = parse_repr(cell) if cell.startswith("[{'") and fold(name) not in ragas.ANSWERS else None
    return parsed.value if parsed and not parsed.cut_short else cell or None
