"""A table found in text."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from sourcedesk.core.sources.decoding.pieces import Span

FIGURE = re.compile(r"[-−+(]?[$€£]? {0,12}[-−(]?\d[\d,]*+(?:\.\d+)?%?\)?%?|[$€£]? {0,12}[—–-]")
PERIOD = re.compile(
    r"(?:(?:Q[1-4]|H[12]|Fiscal|[A-Z][a-z]{2,8}\.? \d{1,2},) )?(?:FY ?(?:20)?\d\d|(?:19|20)\d\d)[AEF]?\b|Q[1-4]\b"
)


class Cell(NamedTuple):
    name: str
    span: Span
    is_first: bool = False


@dataclass(frozen=True)
class Table:
    rows: list[list[Cell]]
    end: int
    """The line after it."""
    has_groups: bool = False
    """A row with only its first cell heads the rows below it."""


def is_figure(text: str) -> bool:
    return bool(FIGURE.fullmatch(text)) and not PERIOD.fullmatch(text)


def named_row(names: list[str], cells: list[tuple[str, Span]]) -> list[Cell]:
    """A figure under a period is named by its row too, since the period alone does not say what it measures."""
    subject = cells[0][0].strip("*: ")[:80]
    is_by_period = bool(subject) and not FIGURE.fullmatch(subject)
    return [
        Cell(f"{subject} {name}" if at and is_by_period and PERIOD.search(name) else name, span, not at)
        for at, (name, (text, span)) in enumerate(zip(names, cells, strict=True))
        if text
    ]
