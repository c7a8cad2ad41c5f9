"""The figures that a claim's sums may be made from."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

from sourcedesk.core.sources import Piece, Row
from sourcedesk.core.text import cues
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.units import is_money
from sourcedesk.core.values.value import Value
from sourcedesk.core.verify.arithmetic.search import Operand
from sourcedesk.core.verify.retrieval.evidence import Excerpt
from sourcedesk.core.verify.retrieval.query import Query

_MOST_LISTS = 6
_PIECES_OF_A_SMALL_SOURCE = 40


def grounded(query: Query, values: Sequence[Value]) -> list[Operand]:
    """Those of a claim's values that some tool returned or the user stated."""
    found = (
        (value, [place for place in query.occurrences[value] if place.piece.start is not None]) for value in values
    )
    return [Operand(value, places[0].piece) for value, places in found if places]


def distinct(operands: Sequence[Operand], mixed_with: Sequence[Operand] = ()) -> list[Operand]:
    """Each value once. The two lists take turns, since only the first few operands are used."""
    by_value: dict[object, Operand] = {}
    for operand in filter(None, chain.from_iterable(zip_longest(operands, mixed_with))):
        by_value.setdefault((operand.value.kind, operand.value.number, operand.value.dates), operand)
    return list(by_value.values())


def in_excerpts(excerpts: Sequence[Excerpt]) -> list[Operand]:
    pieces = [piece for excerpt in excerpts for piece in excerpt.pieces]
    neighbours = [piece for chosen in pieces[:2] for piece in chosen.row.pieces[:20] if not piece.is_prose]
    return [Operand(value, piece) for piece in dict.fromkeys(pieces + neighbours) for value in piece.values]


def in_sources(excerpts: Sequence[Excerpt]) -> list[Operand]:
    """Those of the excerpts, and then the rest of each small source."""
    small = (excerpt.source.pieces for excerpt in excerpts if len(excerpt.source.pieces) <= _PIECES_OF_A_SMALL_SOURCE)
    output = (piece for pieces in small for piece in pieces if piece.start is not None)
    return in_excerpts(excerpts) + [Operand(value, piece) for piece in output for value in piece.values]


def figures(operands: Sequence[Operand]) -> list[Operand]:
    return [operand for operand in distinct(operands) if operand.is_figure]


def counterparts(query: Query, here: Sequence[Operand], there: Sequence[Sequence[Operand]]) -> Iterator[list[Operand]]:
    """A figure beside the same measure in another row, call or sentence: what a comparison is usually of."""
    for operand in here[:4]:
        piece = operand.piece
        if piece is None:
            continue
        if not piece.is_prose:
            peers = [other for other in query.index.column(piece) if other is not piece and other.values]
            peers.sort(
                key=lambda other: (-query.weight_of(query.keys_about(other.row)), abs(other.position - piece.position))
            )
            yield from ([operand, Operand(other.values[0], other)] for other in peers[:3])
        alike = [
            other
            for other in chain(here, *there)
            if other is not operand and other.value.unit == operand.value.unit and _measure(other) & _measure(operand)
        ]
        alike.sort(key=lambda other: -len(_measure(other) & _measure(operand)))
        yield from ([operand, other] for other in alike[:2])


def _measure(operand: Operand) -> frozenset[str]:
    piece, value = operand.piece, operand.value
    if piece is None:
        return frozenset()
    return terms_of(piece.text[max(0, value.start - 50) : value.end + 15]) if piece.is_prose else piece.label_terms


def lists_in(excerpts: Sequence[Excerpt]) -> list[list[Row]]:
    """The lists that the excerpts touch, or that lie straight under them."""
    rows = dict.fromkeys(row for excerpt in excerpts for piece in excerpt.pieces for row in piece.row.lineage())
    lists: dict[Row, list[Row]] = {}
    touched = [row for row in rows if row.parent]
    below = [child for row in rows for child in row.children[:1] + row.children[-1:]]
    for row in touched + below:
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


def columns_in(query: Query, excerpts: Sequence[Excerpt]) -> Iterator[list[Operand]]:
    """Each numeric field down a list or a selection of it, and each run of figures in one field."""
    for rows in lists_in(excerpts):
        for _, part in selections(query, rows):
            columns: dict[str, list[Operand]] = defaultdict(list)
            for piece in (piece for row in part for piece in row.pieces if not piece.is_prose):
                if len(piece.values) == 1 and piece.values[0].kind == "number" and not piece.values[0].is_year:
                    columns[piece.label].append(Operand(piece.values[0], piece))
            yield from columns.values()
    for piece in (piece for excerpt in excerpts for piece in excerpt.pieces[:2]):
        if len(piece.values) > 2 and len({(value.kind, value.unit) for value in piece.values}) == 1:
            yield [operand for value in piece.values if (operand := Operand(value, piece)).is_figure]
    if not cues.adds(query.claim.text):
        return
    for excerpt in excerpts:
        for piece in [piece for piece in excerpt.pieces if len(piece.values) == 1][:6]:
            across_calls = (Operand(other.values[0], other) for other in query.index.column(piece) if other.values)
            yield [operand for operand in across_calls if operand.is_figure]
        prose = [piece for piece in excerpt.source.pieces[:60] if piece.is_prose]
        yield [Operand(value, piece) for piece in prose for value in piece.values if is_money(value.unit)]
