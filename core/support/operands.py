"""The figures that a claim's sums may be made from."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from sourcedesk.core.sources import Piece, Row
from sourcedesk.core.support.arithmetic import Operand
from sourcedesk.core.support.query import Query
from sourcedesk.core.support.routing import Route
from sourcedesk.core.values.value import Value

_MOST_LISTS = 6


def grounded(query: Query, values: Sequence[Value]) -> list[Operand]:
    """Those of a claim's values that some tool returned or the user stated."""
    found = (
        (value, [place for place in query.occurrences[value] if place.piece.start is not None]) for value in values
    )
    return [Operand(value, places[0].piece) for value, places in found if places]


def distinct(operands: Sequence[Operand]) -> list[Operand]:
    by_value: dict[object, Operand] = {}
    for operand in operands:
        by_value.setdefault((operand.value.kind, operand.value.number, operand.value.dates), operand)
    return list(by_value.values())


def in_excerpts(routes: Sequence[Route]) -> list[Operand]:
    pieces = [piece for route in routes for piece in route.pieces]
    neighbours = [piece for chosen in pieces[:2] for piece in chosen.row.pieces[:20] if not piece.is_prose]
    return [Operand(value, piece) for piece in dict.fromkeys(pieces + neighbours) for value in piece.values]


def lists_in(routes: Sequence[Route]) -> list[list[Row]]:
    """The lists that the excerpts touch, or that lie straight under them."""
    rows = dict.fromkeys(row for route in routes for piece in route.pieces for row in piece.row.lineage())
    lists: dict[Row, list[Row]] = {}
    for row in [
        *(row for row in rows if row.parent),
        *(child for row in rows for child in row.children[:1] + row.children[-1:]),
    ]:
        if len(lists) < _MOST_LISTS:
            siblings = row.siblings()
            lists.setdefault(siblings[0], siblings)
    return list(lists.values())


def selections(query: Query, rows: list[Row]) -> Iterator[tuple[str, list[Row]]]:
    """A list whole, and each part of it that shares a field's value which the claim mentions."""
    yield "", rows
    parts: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in rows:
        for piece in row.pieces:
            if not piece.is_prose and _is_mentioned(query, piece):
                parts[piece.label, piece.text].append(row)
    for (label, text), part in list(parts.items())[:_MOST_LISTS]:
        if len(part) < len(rows):
            yield f"{label} {text}", part


def _is_mentioned(query: Query, piece: Piece) -> bool:
    is_a_named_flag = piece.text == "true" and bool(piece.label_terms & query.terms)
    has_its_value = any(isinstance(key, Value) and key in query.own_keys for key in query.hits.get(piece, ()))
    return is_a_named_flag or has_its_value or bool(piece.text_terms & query.terms)


def columns_in(query: Query, routes: Sequence[Route]) -> Iterator[list[Operand]]:
    """Each numeric field down a list or a selection of it, and each run of figures in one field."""
    for rows in lists_in(routes):
        for _, part in selections(query, rows):
            columns: dict[str, list[Operand]] = defaultdict(list)
            for piece in (piece for row in part for piece in row.pieces if not piece.is_prose):
                if len(piece.values) == 1 and piece.values[0].kind == "number" and not piece.values[0].is_year:
                    columns[piece.label].append(Operand(piece.values[0], piece))
            yield from columns.values()
    for piece in (piece for route in routes for piece in route.pieces[:2]):
        if (
            len(piece.values) > 2
            and len({(value.kind, value.unit) for value in piece.values}) == 1
            and piece.values[0].kind == "number"
        ):
            yield [Operand(value, piece) for value in piece.values]
