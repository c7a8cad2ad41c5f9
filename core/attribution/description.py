"""What a source is, in the words that an answer might use to name it."""

import re
from collections.abc import Sequence

from sourcedesk.core.sources import Piece, Source
from sourcedesk.core.text.words import shorten
from sourcedesk.core.values.calendar import MONTHS
from sourcedesk.core.values.value import Value

_SEARCH_LABELS = re.compile(r"\b(?:q|query|sql|prompt|limit|page|max|top)\b")


def description(source: Source) -> str:
    return f"{source.heading} {introduction(source)}".strip()


def introduction(source: Source, shown: Sequence[Piece] = ()) -> str:
    """What a source says about itself beyond its heading: what was asked for, and how it opens."""
    asked = [
        _with_dates_in_words(p)
        for p in source.pieces[-12:]
        if p.start is None and not (p.label == "title" and source.title) and not _SEARCH_LABELS.search(p.label)
    ]
    opening = "".join(p.text for p in source.pieces[:1] if p.is_prose and not source.title and p not in shown)
    return "; ".join(filter(None, (shorten(", ".join(asked), 9)[:60], shorten(opening, 12))))


def _with_dates_in_words(piece: Piece) -> str:
    text = piece.text
    for value in reversed(piece.values):
        text = text[: value.start] + (date_in_words(value) or value.text) + text[value.end :]
    return text


def date_in_words(value: Value) -> str | None:
    if len(value.dates) != 1 or not value.text[0].isdigit():
        return None
    year, month, day = value.dates[0]
    return " ".join(str(part) for part in (MONTHS[month - 1], day, year) if part)
