"""A claim with one value or name left blank, and the places in the sources that could fill it."""

import re
from collections.abc import Iterator
from heapq import nlargest
from typing import NamedTuple

from sourcedesk.core.sources import Piece, Row
from sourcedesk.core.sources.index import Occurrence
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.clock import NO_TIME
from sourcedesk.core.values.match import bears_out, same_sort
from sourcedesk.core.values.value import Value
from sourcedesk.core.verify.retrieval.lookup import could_stand_for, whole
from sourcedesk.core.verify.retrieval.query import Key, Query
from sourcedesk.core.verify.retrieval.relevance import Relevance
from sourcedesk.core.verify.rules.fault import words_at

_MOST_BLANKS, _MOST_ROWS, _MOST_FIELDS, _MOST_VALUES, _MOST_OPTIONS, _MOST_OWN = 10, 30, 60, 12, 40, 6
_LONGEST_NAME = 60


class Blank(NamedTuple):
    said: Value
    masked: frozenset[Key]
    """The keys that would give it away."""
    options: list[Occurrence]
    agrees: list[bool]
    """For each option, whether it has what the claim says."""
    unprompted: int
    """So many of the options, from the first, were found without knowing what the claim says."""


def blanks_of(relevance: Relevance) -> list[Blank]:
    query = relevance.query
    values = [v for v in query.values if not (query.names_a_source(v) or query.only_mentions(v))]
    blanks = [_of_a_value(relevance, value) for value in values[:_MOST_BLANKS]]
    blanks += [_of_a_name(relevance, *name) for name in list(_names_in(query).items())[:_MOST_BLANKS]]
    return [blank for blank in blanks if not all(blank.agrees)]


def _of_a_value(relevance: Relevance, said: Value) -> Blank:
    query = relevance.query
    masked = frozenset[Key]({*(other for other in query.occurrences if other.text == said.text), *terms_of(said.text)})
    own = query.occurrences[said]
    places = (
        Occurrence(piece, found)
        for piece in _pieces_about(relevance, masked)
        for found in piece.values[:_MOST_VALUES]
        if same_sort(found, said) and (found.text != NO_TIME or bears_out(found, said))
    )
    options = _likeliest(relevance, masked, said, [place for place in places if could_stand_for(place, said)])
    unprompted = len(options)
    options += nlargest(
        _MOST_OWN, (p for p in own[-_MOST_FIELDS:] if p not in options), key=lambda p: relevance.fit(p.piece, masked)
    )
    agrees = [at >= unprompted or bears_out(place.value, said) for at, place in enumerate(options)]
    return Blank(said, masked, options, agrees, unprompted)


def _names_in(query: Query) -> dict[Value, list[Piece]]:
    """The claim's words that are the whole text of a field, with those fields."""
    fields: dict[str, list[Piece]] = {}
    for piece in query.hits:
        if _is_a_name(piece) and piece.text_terms <= query.own_terms and not _is_a_kind(query, piece):
            fields.setdefault(_spelling(piece.text), []).append(piece)
    names: dict[Value, list[Piece]] = {}
    for text in sorted(fields, key=lambda text: (-len(text), text)):
        pattern = re.escape(text).replace(r"\ ", "[ _-]")
        if found := re.search(rf"(?<![\w-]){pattern}(?![\w-])", query.words, re.IGNORECASE):
            said = words_at(query, *found.span())
            if not any(said.start < v.end and v.start < said.end for v in names) and not query.only_mentions(said):
                names[said] = fields[text]
    return names


def _of_a_name(relevance: Relevance, said: Value, own: list[Piece]) -> Blank:
    query = relevance.query
    inside = (value for value in query.occurrences if value.text in said.text)
    masked = frozenset[Key]({*terms_of(said.text), *inside})
    labels = {piece.label for piece in own}
    column = {other.text for piece in own[:_MOST_OWN] for other in query.index.column(piece)[:_MOST_FIELDS]}
    fields = [piece for piece in _pieces_about(relevance, masked) if _is_a_name(piece)]
    labels |= {piece.label for piece in fields if piece.text in column}
    shape = _shape(own[0].text)
    alike = (p for p in fields if p.label in labels or (shape and _shape(p.text) == shape))
    options = _likeliest(relevance, masked, said, list(map(whole, alike)))
    unprompted = len(options)
    others = (place for place in map(whole, own[-_MOST_FIELDS:]) if place not in options)
    options += nlargest(_MOST_OWN, others, key=lambda place: relevance.fit(place.piece, masked))
    agrees = [_spelling(said.text) in _spelling(place.piece.text) for place in options]
    return Blank(said, masked, options, agrees, unprompted)


def _is_a_name(piece: Piece) -> bool:
    first = next(iter(piece.values), None)
    is_mostly_a_figure = first and first.kind != "identifier" and 2 * len(first.text) > len(piece.text)
    is_a_value = is_mostly_a_figure or (first and first.text == piece.text)
    is_other = piece.is_prose or piece.is_blank or piece.flag is not None or is_a_value
    return bool(piece.label and piece.text_terms) and len(piece.text) <= _LONGEST_NAME and not is_other


def _is_a_kind(query: Query, field: Piece) -> bool:
    """Its words also name a field or a tool, as "refund" does, so a claim would use them anyway."""
    term = min(field.text_terms)
    names = [piece.label_terms for piece in query.index.pieces_with(term)[:_MOST_FIELDS]]
    names += [terms_of(source.kind) for source in query.index.sources_called(term)]
    return any(field.text_terms <= name for name in names)


def _spelling(text: str) -> str:
    return re.sub("[_-]", " ", text.lower())


def _shape(text: str) -> str:
    """Of a code such as an airport's. Plain words have none."""
    return "A" * len(text) if text.isupper() and text.isalpha() else ""


def _pieces_about(relevance: Relevance, masked: frozenset[Key]) -> Iterator[Piece]:
    """Those of the rows and sentences that the rest of the claim fits best, and of the rows below those."""
    query = relevance.query
    hit = [piece for piece, keys in query.hits.items() if keys - masked]
    last = [source.pieces[0] for source in query.index.sources[-8:] if source.pieces]
    firsts: dict[Row | Piece, Piece] = {piece if piece.is_prose else piece.row: piece for piece in (*last, *hit)}
    best = nlargest(
        _MOST_ROWS, firsts, key=lambda at: relevance.row_fit(firsts[at], masked) * relevance.trust(firsts[at])
    )
    rows = [row for row in best if isinstance(row, Row)]
    below = [child for row in rows[:8] for child in row.children[:8]]
    below += [child for row in below[:8] for child in row.children[:4]]
    above = [row.parent for row in rows[:4] if row.parent]
    yield from (piece for piece in best if isinstance(piece, Piece))
    for row in dict.fromkeys([*rows, *below, *above]):
        yield from (piece for piece in row.pieces[:_MOST_FIELDS] if not piece.is_prose)


def _likeliest(relevance: Relevance, masked: frozenset[Key], said: Value, places: list[Occurrence]) -> list[Occurrence]:
    if len(places) <= _MOST_OPTIONS:
        return places
    near = terms_of(relevance.query.words_near(said)) - masked
    return nlargest(
        _MOST_OPTIONS, places, key=lambda place: relevance.fit(place.piece, masked) + 0.2 * len(place.name & near)
    )
