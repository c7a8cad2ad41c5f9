"""The figures that a claim's sums may be made from."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from weakref import WeakKeyDictionary

from sourcedesk.core.sources import Piece, Row
from sourcedesk.core.sources.lists import RowList
from sourcedesk.core.text import cues
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.units import is_money
from sourcedesk.core.values.value import Value
from sourcedesk.core.verify.arithmetic.search import Operand
from sourcedesk.core.verify.retrieval.evidence import Excerpt
from sourcedesk.core.verify.retrieval.query import Query

_TOTAL = re.compile(r"\btotal (?:count|results|records|rows|hits|found|entries)$")
_GOES_ON = re.compile(r"\bhas (?:more|next(?: page)?)$")
_MOST_LISTS, _REACH = 6, 40
_PIECES_OF_A_SMALL_SOURCE = 40

_columns: WeakKeyDictionary[RowList, list[list[Operand]]] = WeakKeyDictionary()
"""Made once for all the claims about a list."""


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
            peers = [other for other in _within_reach(query, piece) if other is not piece and other.values]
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


def _within_reach(query: Query, piece: Piece) -> Sequence[Piece]:
    """Its column or, of a long one, the rows that have any of the claim's words."""
    column = query.index.column(piece)
    return column if len(column) <= _REACH else [other for other in query.hits if other.label == piece.label][:_REACH]


def _measure(operand: Operand) -> frozenset[str]:
    piece, value = operand.piece, operand.value
    if piece is None:
        return frozenset()
    return terms_of(piece.text[max(0, value.start - 50) : value.end + 15]) if piece.is_prose else piece.label_terms


def lists_in(query: Query, excerpts: Sequence[Excerpt]) -> list[RowList]:
    """The lists that the excerpts touch, or that lie straight under them."""
    rows = dict.fromkeys(row for excerpt in excerpts for piece in excerpt.pieces for row in piece.row.lineage())
    touched = [row for row in rows if row.parent]
    below = [child for row in rows for child in row.children[:1] + row.children[-1:]]
    lists = list(dict.fromkeys(map(query.index.list_of, touched + below)))[:_MOST_LISTS]
    return [listed for listed in lists if is_whole(listed.rows)]


def is_whole(rows: Sequence[Row]) -> bool:
    """Not one page of a longer list, which no count or total of its rows says anything about."""
    for piece in rows[0].parent.pieces[:40] if rows[0].parent else ():
        is_longer = _TOTAL.search(piece.label) and piece.text.isdigit() and int(piece.text[:12]) > len(rows)
        if is_longer or (_GOES_ON.search(piece.label) and piece.text == "true"):
            return False
    return True


def selections(query: Query, listed: RowList) -> Iterator[tuple[str, RowList]]:
    """A list whole, and each part of it that shares a field's value which the claim mentions."""
    yield "", listed
    parent = listed.rows[0].parent
    fields = (piece for piece in query.hits if piece.row.parent is parent and not piece.is_prose)
    mentioned = {(piece.label, piece.text): piece for piece in fields if _is_mentioned(query, piece)}
    for field in islice(mentioned.values(), _MOST_LISTS):
        if 0 < len((part := listed.like(field)).rows) < len(listed.rows):
            yield f"{field.label} {field.text}", part


def _is_mentioned(query: Query, piece: Piece) -> bool:
    is_a_named_flag = piece.text == "true" and bool(piece.label_terms & query.terms)
    has_its_value = any(isinstance(key, Value) and key in query.own_keys for key in query.hits.get(piece, ()))
    return is_a_named_flag or has_its_value or bool(piece.text_terms & query.terms)


def _columns_of(listed: RowList) -> list[list[Operand]]:
    if listed not in _columns:
        _columns[listed] = [[Operand(piece.values[0], piece) for piece in column] for column in listed.figures]
    return _columns[listed]


def columns_in(query: Query, excerpts: Sequence[Excerpt]) -> Iterator[list[Operand]]:
    """Each numeric field down a list or a selection of it, and each run of figures in one field."""
    for listed in lists_in(query, excerpts):
        for _, part in selections(query, listed):
            yield from _columns_of(part)
    for piece in (piece for excerpt in excerpts for piece in excerpt.pieces[:2]):
        if len(piece.values) > 2 and len({(value.kind, value.unit) for value in piece.values}) == 1:
            yield [operand for value in piece.values if (operand := Operand(value, piece)).is_figure]
    if not cues.adds(query.claim.text):
        return
    for excerpt in excerpts:
        for piece in [piece for piece in excerpt.pieces if len(piece.values) == 1][:6]:
            across_calls = (
                Operand(other.values[0], other) for other in query.index.column(piece)[:_REACH] if other.values
            )
            yield [operand for operand in across_calls if operand.is_figure]
        prose = [piece for piece in excerpt.source.pieces[:60] if piece.is_prose]
        yield [Operand(value, piece) for piece in prose for value in piece.values if is_money(value.unit)]
