"""The rows of one list, grouped once for all the claims that count them or add them up."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from sourcedesk.core.sources.source import Piece, Row


class RowList:
    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows
        self._parts: dict[tuple[str, str], RowList] = {}

    @cached_property
    def figures(self) -> list[list[Piece]]:
        """Each column whose fields are one number."""
        columns: dict[str, list[Piece]] = defaultdict(list)
        for piece in (piece for row in self.rows for piece in row.pieces if not piece.is_prose):
            if len(piece.values) == 1 and piece.values[0].kind == "number" and not piece.values[0].is_year:
                columns[piece.label].append(piece)
        return list(columns.values())

    def like(self, field: Piece) -> "RowList":
        """The rows in which this field has the same text."""
        key = field.label, field.text
        if key not in self._parts:
            self._parts[key] = RowList(self._by_field.get(key, []))
        return self._parts[key]

    @cached_property
    def _by_field(self) -> dict[tuple[str, str], list[Row]]:
        rows = defaultdict(list)
        for row in self.rows:
            for piece in row.pieces:
                rows[piece.label, piece.text].append(row)
        return rows
