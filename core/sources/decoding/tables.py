"""Tables in text, and those among them whose cells a mark separates: CSV, Markdown, and what SQL shells print."""

import re
from collections.abc import Sequence

from sourcedesk.core.pacing import checkpoint
from sourcedesk.core.sources.decoding.aligned import aligned_at
from sourcedesk.core.sources.decoding.cells import FIGURE, PERIOD, Cell, Table, is_figure, named_row
from sourcedesk.core.sources.decoding.lines import Line
from sourcedesk.core.sources.decoding.pieces import Span
from sourcedesk.core.sources.decoding.statements import names_periods, statement_at

_CELLS = {
    mark: re.compile(rf' {{0,3}}"((?:[^"]|"")*+)" {{0,3}}(?:[{mark}]|$)|((?:\\\||[^{mark}])*+)(?:[{mark}]|$)')
    for mark in "|\t,;"
}
_MARK = re.compile(r"[|\t]")
# In prose a comma or semicolon is followed by a space, or groups thousands.
_PUNCTUATION = re.compile(r";(?! )|,(?! |\d{3}\b|$)")
_LONGEST_HEADER = 20_000
_MOST_HEADER_ROWS = 4
_MOST_LINES_A_ROW = 40

_Cells = list[tuple[str, Span]]


def table_at(lines: Sequence[Line], at: int) -> Table | None:
    if at + 1 == len(lines) or len(lines[at].text) > _LONGEST_HEADER:
        return None
    if table := _delimited_at(lines, at) or statement_at(lines, at):
        return table
    return None if names_periods(lines[at + 1]) else aligned_at(lines, at)


def _delimited_at(lines: Sequence[Line], at: int) -> Table | None:
    found = _MARK.search(lines[at].text) or _PUNCTUATION.search(lines[at].text)
    if not found:
        return None
    mark, is_boxed = found[0], lines[at].text.startswith("|")
    header = _split(lines[at], mark, is_boxed)
    is_ruled = mark == "|" and (is_boxed or lines[at + 1].is_rule)
    if not is_ruled and not (len(header) > 1 and all(_is_a_name(text) for text, _ in header)):
        return None
    # A line is trimmed of its tabs, and of the empty cells at its ends with them.
    if mark == "\t" and lines[at].indent > lines[at + 1].indent and lines[at + 1].text.count(mark) == len(header):
        header.insert(0, ("", (lines[at].start, lines[at].start)))
    rows, end, above_rule = [header], at + 1, 0
    while end < len(lines) and (line := lines[end]).text:
        checkpoint()
        if line.is_rule:
            above_rule = above_rule or len(rows)
        else:
            line, last = (line, end) if mark == "|" else _with_quoted_breaks(lines, end)
            cells = _split(line, mark, is_boxed)
            is_trimmed = mark == "\t" and not line.indent and len(header) / 2 < len(cells) < len(header)
            if not (line.text.startswith("|") if is_boxed else len(cells) == len(header) or is_trimmed):
                break
            rows.append(cells)
            end = last
        end += 1
    headers = _count_headers(rows, above_rule) if is_ruled else 1
    if len(rows) <= headers:
        return None
    names = _names(rows[:headers])
    return Table([_row(names, cells) for cells in rows[headers:] if cells], end, has_groups=is_boxed and len(names) > 2)


def _with_quoted_breaks(lines: Sequence[Line], at: int) -> tuple[Line, int]:
    """A row whose quoted cell goes on over line breaks as one line of the same length, and its last line."""
    joined = lines[at]
    for last in range(at, min(len(lines), at + _MOST_LINES_A_ROW)):
        if last > at:
            joined = joined._replace(text=joined.text.ljust(lines[last].start - joined.start) + lines[last].text)
        if joined.text.count('"') % 2 == 0:
            return joined, last
    return lines[at], at


def _is_a_name(text: str) -> bool:
    return len(text.split()) <= 6 and not text.endswith((".", ":")) and not is_figure(text)


def _split(line: Line, mark: str, is_boxed: bool) -> _Cells:
    first = int(is_boxed)
    last = len(line.text) - (is_boxed and line.text.endswith("|"))
    cells = []
    for cell in _CELLS[mark].finditer(line.text, first, max(first, last)):
        raw = cell[cell.lastindex or 0]
        start = line.start + cell.start(cell.lastindex or 0) + len(raw) - len(raw.lstrip())
        cells.append((raw.strip(), (start, start + len(raw.strip()))))
    return cells if line.text[first:last].endswith(mark) else cells[:-1]


def _count_headers(rows: list[_Cells], above_rule: int) -> int:
    """Rows that go on with the header have no figures, and either no name of their own or only periods."""
    count = above_rule if 0 < above_rule <= _MOST_HEADER_ROWS else 1
    while count < min(len(rows) - 1, _MOST_HEADER_ROWS):
        first, *others = [text for text, _ in rows[count]] or [""]
        filled = list(filter(None, others))
        above = [text for text, _ in rows[count - 1][1:]]
        is_unfinished = "" in above or len(set(above)) < len(above)
        goes_on = not first or (filled and all(map(PERIOD.fullmatch, filled)))
        if not (is_unfinished and goes_on) or any(map(is_figure, filled)):
            break
        count += 1
    return count


def _names(headers: list[_Cells]) -> list[str]:
    width = max(map(len, headers))
    columns: list[dict[str, None]] = [{} for _ in range(width)]
    for cells in headers:
        spanning = ""
        for at, (text, _) in enumerate(cells):
            # In an upper row, a name also covers the empty cells after it.
            name = text.strip("*") or (spanning if cells is not headers[-1] else "")
            spanning = name if at else ""
            columns[at][name[:120]] = None
    last = [text for text, _ in headers[-1]] + [""] * width
    return [" ".join(filter(None, parts)) if last[at] or not at else "" for at, parts in enumerate(columns)]


def _row(names: list[str], cells: _Cells) -> list[Cell]:
    """Where signs and spacers have cells of their own, the figures go with the named columns in order."""
    checkpoint()
    named = list(dict.fromkeys(filter(None, names[1:])))
    filled = [cell for cell in cells[1:] if cell[0].strip("$€£%)")]
    if len(filled) == len(named) and all(FIGURE.fullmatch(text) for text, _ in filled):
        return named_row([names[0], *named], [cells[0], *filled])
    return named_row([*names, *[""] * len(cells)][: len(cells)], cells)
