"""Financial statements as text: a name and its figures on each line, under a line of periods."""

import re
from collections.abc import Sequence

from sourcedesk.core.sources.decoding.cells import FIGURE, PERIOD, Cell, Table, named_row
from sourcedesk.core.sources.decoding.lines import Line
from sourcedesk.core.sources.decoding.pieces import Span

_WORD = re.compile(r"[$€£] *\S+|\S+")
_GAP = re.compile(r"\s{2,}|\t")
_AMOUNT_LINE = re.compile(r"([^\W\d_][^\d:]{1,60}?)[ .\t]++([$€£]? ?\(?-?\d{1,3}(?:,\d{3})+(?:\.\d+)?\)?)")
_LONGEST_LINE = 300
_MOST_LINES_WITHOUT_FIGURES = 3


def statement_at(lines: Sequence[Line], at: int) -> Table | None:
    if len(lines[at].text) > _LONGEST_LINE:
        return None
    corner, periods = _periods(lines[at])
    if periods:
        names = [corner, *_under_groups(periods, lines[at - 1] if at else None)]
        return _rows_under(lines, at + 1, names)
    return _amounts_at(lines, at)


def names_periods(line: Line) -> bool:
    """The line holds periods and nothing else, so it is a header."""
    corner, periods = _periods(line) if len(line.text) <= _LONGEST_LINE else ("", [])
    return bool(periods) and not corner


def _periods(line: Line) -> tuple[str, list[str]]:
    """What stands before the two or more periods that end a line, and those periods."""
    found = list(PERIOD.finditer(line.text))
    if len(found) < 2 or PERIOD.sub("", line.text[found[0].start() :]).strip():
        return "", []
    return line.text[: found[0].start()].strip(), [period[0] for period in found]


def _under_groups(periods: list[str], above: Line | None) -> list[str]:
    """`Three months ended` and `Six months ended` share the columns below them evenly."""
    groups = _GAP.split(above.text) if above and len(above.text) <= _LONGEST_LINE else []
    if len(groups) < 2 or len(periods) % len(groups):
        return periods
    return [f"{groups[at * len(groups) // len(periods)]} {period}" for at, period in enumerate(periods)]


def _rows_under(lines: Sequence[Line], start: int, names: list[str]) -> Table | None:
    rows: list[list[Cell]] = []
    waiting: list[list[Cell]] = []
    end = start
    for at in range(start, len(lines)):
        line = lines[at]
        if at - end > _MOST_LINES_WITHOUT_FIGURES or len(line.text) > _LONGEST_LINE:
            break
        if not line.text or line.is_rule:
            continue
        if names_periods(line):
            break
        cells = _cells(line)
        if len(cells) == len(names):
            rows += [*waiting, named_row(names, cells)]
            waiting, end = [], at + 1
        elif len(cells) == 1 and not line.text.endswith("."):
            waiting.append([Cell("", line.span, is_first=True)])
        elif rows and len(cells) > 1 and _GAP.search(line.text):
            # With a figure missing, the column of the others would be a guess.
            rows += [*waiting, named_row([names[0], *[cells[0][0]] * (len(cells) - 1)], cells)]
            waiting, end = [], at + 1
        else:
            break
    return Table(rows, end, has_groups=True) if rows else None


def _cells(line: Line) -> list[tuple[str, Span]]:
    """The name, then the figures that end the line."""
    words = list(_WORD.finditer(line.text))
    figures = []
    while len(words) > 1 and FIGURE.fullmatch(words[-1][0]):
        figure = words.pop()
        figures.append((figure[0], line.span_of(figure)))
    name = line.text[: words[-1].end()].rstrip(". ")
    return [(name, (line.start, line.start + len(name))), *reversed(figures)]


def _amounts_at(lines: Sequence[Line], start: int) -> Table | None:
    """A statement for one period, which needs no header."""
    rows: list[list[Cell]] = []
    for at in range(start, len(lines)):
        line = lines[at]
        if not (amount := _AMOUNT_LINE.fullmatch(line.text)):
            break
        rows.append([Cell("", line.span_of(amount, 1), is_first=True), Cell(amount[1], line.span_of(amount, 2))])
    return Table(rows, start + len(rows)) if len(rows) > 1 else None
