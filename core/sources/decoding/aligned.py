"""Tables whose columns are lined up with spaces, as kubectl and pandas print them."""

import re
from collections.abc import Sequence
from itertools import pairwise

from sourcedesk.core.sources.decoding.cells import Table, is_figure, named_row
from sourcedesk.core.sources.decoding.lines import Line
from sourcedesk.core.sources.decoding.pieces import Span

_WORD = re.compile(r"\S+")
_PHRASE = re.compile(r"\S+(?: \S+)*+")
_IDENTIFIERS = re.compile(r"[a-z_][\w()*.]*+(?: [a-z_][\w()*.]*+)*")
_WIDEST = 2_000


def aligned_at(lines: Sequence[Line], at: int) -> Table | None:
    header = lines[at]
    below = at + 1 + lines[at + 1].is_rule
    if below == len(lines) or not lines[below].text or not _may_be_header(header, lines[below]):
        return None
    tables = filter(None, (_by_position(header, lines, below), _by_gaps(header, lines, below)))
    return max(tables, key=lambda table: sum(map(len, table.rows)), default=None)


def _by_gaps(header: Line, lines: Sequence[Line], below: int) -> Table | None:
    """Text taken from a PDF keeps the gaps between cells, but does not line them up."""
    names = _PHRASE.findall(header.text)
    rows = []
    for at in range(below, len(lines)):
        cells = [(cell[0], lines[at].span_of(cell)) for cell in _PHRASE.finditer(lines[at].text)]
        if len(names) < 3 or len(cells) != len(names):
            break
        rows.append(named_row(names, cells))
    return Table(rows, below + len(rows)) if rows else None


def _by_position(header: Line, lines: Sequence[Line], below: int) -> Table | None:
    is_flush_right = _width(header) == _width(lines[below])
    filled = _filled(header) | _filled(lines[below])
    count = len(_columns(header, filled, is_flush_right))
    if count < 2 and not (is_flush_right and header.indent != lines[below].indent):
        return None
    end = below + 1
    while end < len(lines) and (line := lines[end]).text and _width(line) <= _WIDEST:
        fits = is_flush_right and _width(line) == _width(header)
        if not fits and (count < 2 or "  " not in line.text):
            break
        if (wider := filled | _filled(line)) != filled:
            # A line that runs across a gap between columns is no row, unless that gap was one between words.
            columns = len(_columns(header, wider, is_flush_right))
            if columns < count and not fits:
                break
            filled, count = wider, columns
        end += 1
    return _table(header, lines[below:end], _columns(header, filled, is_flush_right), end)


def _may_be_header(line: Line, below: Line) -> bool:
    if max(_width(line), _width(below)) > _WIDEST or line.text.endswith((".", ":", ",")) or ": " in line.text:
        return False
    if "  " in line.text:
        is_aligned = "  " in below.text or _width(line) == _width(below)
    else:
        is_one_name = " " not in line.text
        is_aligned = _width(line) == _width(below) and line.indent != below.indent
        is_aligned = is_aligned and (is_one_name or bool(_IDENTIFIERS.fullmatch(line.text)))
    names = _PHRASE.findall(line.text) if is_aligned and line.text[0] not in "-*•$0123456789" else []
    return bool(names) and len(names[0].split()) <= 6 and not any(map(is_figure, names))


def _width(line: Line) -> int:
    return line.indent + len(line.text)


def _filled(line: Line) -> int:
    """A bit for each position that is not blank."""
    return sum(((1 << len(word[0])) - 1) << (line.indent + word.start()) for word in _WORD.finditer(line.text))


def _columns(header: Line, filled: int, is_flush_right: bool) -> list[Span]:
    """Runs of filled positions. One with no name above it, or one space from the last, is part of a neighbour."""
    names = " " * header.indent + header.text
    runs = [run.span() for run in re.finditer("1+", f"{filled:b}"[::-1])]
    is_pandas = is_flush_right and bool(_IDENTIFIERS.fullmatch(" ".join(header.text.split())))
    columns = runs[:1]
    for (_, last_end), (start, end) in pairwise(runs):
        is_close = start - last_end == 1
        if is_pandas:
            joins = not names[slice(*columns[-1])].strip() and (is_close or len(columns) > 1)
        else:
            joins = is_close or not names[start:end].strip()
        if joins:
            columns[-1] = columns[-1][0], end
        else:
            columns.append((start, end))
    return columns


def _table(header: Line, body: Sequence[Line], columns: list[Span], end: int) -> Table:
    names = [_cell(header, column)[0] for column in columns]
    return Table([named_row(names, [_cell(line, column) for column in columns]) for line in body], end)


def _cell(line: Line, column: Span) -> tuple[str, Span]:
    first, last = (max(0, edge - line.indent) for edge in column)
    raw = line.text[first:last]
    start = line.start + first + len(raw) - len(raw.lstrip())
    return raw.strip(), (start, start + len(raw.strip()))
