"""The order in time of rows that measure the same thing."""

from collections.abc import Iterator

from sourcedesk.core.sources import Piece
from sourcedesk.core.sources.index import EvidenceIndex

Day = tuple[int, int, int]


def day_of(piece: Piece) -> Day | None:
    """Of its row, if that has just one date. With several, which of them dates the figure is not known."""
    fields = (field for field in piece.row.pieces[:40] if not field.is_prose and field.start is not None)
    days = {value.dates for field in fields for value in field.values if value.dates}
    readings = days.pop() if len(days) == 1 else ()
    return readings[0] if len(readings) == 1 and readings[0][0] else None


def later_rows(index: EvidenceIndex, piece: Piece) -> Iterator[Piece]:
    """The same field in the later rows of its list, newest first."""
    if day := day_of(piece):
        listed = (other for other in index.column(piece)[:500] if other.row.parent is piece.row.parent is not None)
        later = {other: its_day for other in listed if (its_day := day_of(other)) and its_day > day}
        yield from sorted(later, key=later.__getitem__, reverse=True)
