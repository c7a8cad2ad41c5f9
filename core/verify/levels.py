"""Where a result lies against the range in its row."""

import re
from collections.abc import Sequence

from sourcedesk.core.sources import Piece
from sourcedesk.core.values.match import satisfies_bound
from sourcedesk.core.values.value import Value

HIGH, LOW, NORMAL = "high, above the range", "low, below the range", "normal, within the range"
_RANGE = re.compile(r"\b(?:(?:reference|ref|normal|target) (?:range|interval)|reference|range)$")
_RESULT = re.compile(r"\b(?:value|result|reading|level)\b")


def level_of(piece: Piece) -> str | None:
    if len(piece.values) != 1 or not _is_figure(piece.values[0]) or not _RESULT.search(piece.label):
        return None
    ranges = [field.values for field in piece.row.pieces[:40] if _RANGE.search(field.label)]
    return _against(piece.values[0], ranges[0]) if len(ranges) == 1 else None


def _is_figure(value: Value) -> bool:
    return value.kind == "number" and not value.is_year and not value.spelled


def _against(value: Value, limits: Sequence[Value]) -> str | None:
    limits = [limit for limit in limits if limit.kind == "number"]
    if value.hedge or any(limit.unit and value.unit and limit.unit != value.unit for limit in limits):
        return None
    if len(limits) == 1 and limits[0].hedge in ("above", "below"):
        return NORMAL if satisfies_bound(limits[0], value) else LOW if limits[0].hedge == "above" else HIGH
    if len(limits) == 2 and limits[0].number < limits[1].number:
        return LOW if value.number < limits[0].number else HIGH if value.number > limits[1].number else NORMAL
    return None
