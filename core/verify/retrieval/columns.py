"""The whole column, for a claim about all, none, or the most or least of some rows."""

import re
from collections.abc import Iterator, Mapping, Sequence

from sourcedesk.core.sources import Piece
from sourcedesk.core.text import cues
from sourcedesk.core.values.find import identifies
from sourcedesk.core.verify.retrieval.evidence import Column
from sourcedesk.core.verify.retrieval.query import Query

_MOST_COLUMNS, _MOST_NAMES = 2, 6


def columns_for(
    query: Query, covering: Sequence[Piece], similarity: Mapping[Piece, float], counts: bool
) -> tuple[Column, ...]:
    """`counts` is whether the claim has a number that may be a count of rows."""
    compares = compares_rows(query)
    columns: dict[Piece, Column] = {}
    for piece in _fields_meant(query, covering, similarity) if compares or counts else ():
        peers = _peers(query, piece)
        if len(peers) > 1 and _tells_something(query, peers, counts):
            columns.setdefault(peers[0], Column(tuple(peers), piece))
    return tuple(columns.values())[: _MOST_COLUMNS if compares else 1]


def _tells_something(query: Query, column: Sequence[Piece], counts: bool) -> bool:
    texts = {piece.text for piece in column[:50]}
    if len(texts) == 1:
        return cues.generalises(query.words)
    # A long run of names or ids that all differ shows nothing but how many there are.
    return counts or len(column) <= _MOST_NAMES or len(texts) < len(column[:50]) or is_a_figure(column[0])


def compares_rows(query: Query) -> bool:
    return (
        cues.generalises(query.words)
        or cues.ranks(query.words)
        or (bool(re.search(r"\b(?:first|last|no)\b", query.words, re.I)) and len(query.own_terms) > 2)
    )


def is_a_figure(piece: Piece) -> bool:
    """It can be put in order."""
    first = next(iter(piece.values), None)
    return first is not None and not identifies(first) and len(piece.text) <= len(first.text) + 16


def size_of(figure: Piece) -> tuple[float, ...]:
    return tuple(part for value in figure.values[:2] for part in (value.dates[0] if value.dates else (value.number,)))


def _fields_meant(query: Query, covering: Sequence[Piece], similarity: Mapping[Piece, float]) -> Iterator[Piece]:
    fields = [piece for piece in covering if not piece.is_prose and not piece.is_argument]
    rows = dict.fromkeys(row for piece in covering[:2] for row in (piece.row, *piece.row.children[:1]))
    beside = [field for row in rows for field in row.pieces[:30] if not field.is_prose and not field.is_argument]
    # "The cheapest" may give no price, and "all are up" no status, so the nearest field in meaning stands in.
    beside.sort(key=lambda field: -similarity.get(field, 0.0) - bool(query.hits.get(field)))
    if cues.ranks(query.words) or query.own_terms & {"first", "last"}:
        figures = [piece for piece in (*fields, *beside) if is_a_figure(piece) and not piece.values[0].is_year]
        yield from sorted(dict.fromkeys(figures), key=lambda piece: -similarity.get(piece, 0.0))[:2]
    yield from sorted(fields, key=lambda piece: not piece.label_terms & query.terms)
    yield from beside[:1]


def _peers(query: Query, piece: Piece) -> list[Piece]:
    column = [other for other in query.index.column(piece) if not other.is_argument]
    listed = [other for other in column if other.row.parent is piece.row.parent is not None]
    if len(listed) > 1 or len(column) > 1:
        return listed if len(listed) > 1 else [other for other in column if other not in query.index.superseded]
    # A record may be a table itself, with a field for each day or thing.
    fields = [other for other in piece.row.pieces if not other.is_argument and not other.is_prose]
    alike = [other for other in fields if _shape(other) == _shape(piece)]
    is_a_table = is_a_figure(piece) or 2 * len({other.text for other in alike}) <= len(alike) + 1
    return alike if is_a_table and len(alike) > max(0.8 * len(fields), 2) else []


def _shape(field: Piece) -> str:
    return field.values[0].kind if is_a_figure(field) else ""
