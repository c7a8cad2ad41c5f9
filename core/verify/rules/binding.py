"""Whether a value that a source does have belongs to the row and field that the claim gives it to."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sourcedesk.core.sources import Piece, Row
from sourcedesk.core.sources.index import Occurrence
from sourcedesk.core.text import cues
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.find import find_values
from sourcedesk.core.values.match import same_sort
from sourcedesk.core.values.units import is_money
from sourcedesk.core.values.value import Value
from sourcedesk.core.verify.arithmetic.search import Operand
from sourcedesk.core.verify.retrieval.dated import later_rows
from sourcedesk.core.verify.retrieval.query import Key, Query

_MOST_PLACES = 12
_AGAINST = re.compile(r"\b(?:(?:up|down)\b.{0,20} (?:from|on)|than(?: in)?|versus|vs\.?|compared (?:to|with)) $")


class Rival(NamedTuple):
    """The value that the row or field which the claim names really has."""

    place: Occurrence
    by_row: bool
    is_certain: bool
    """The claim names the rival's row beyond doubt: by an identifier, by its other fields, or as the latest."""


def find_rival(query: Query, claimed: Value, places: Sequence[Occurrence]) -> Rival | None:
    """None when at least one place of the value fits the claim as well as any other row or field."""
    if len(places) > _MOST_PLACES or any(place.piece.is_prose or place.in_label for place in places):
        return None
    if described := _in_the_described_row(query, claimed, places):
        return described
    rivals = []
    for place in places:
        finders = (_in_a_later_row, _in_another_row, _in_another_field)
        rival = next(filter(None, (find(query, claimed, place.piece) for find in finders)), None)
        if rival is None:
            return None
        rivals.append(rival)
    return min(rivals, key=lambda rival: rival.is_certain, default=None)


def _unmentioned(query: Query, claimed: Value, piece: Piece) -> Occurrence | None:
    if any(isinstance(key, Value) and key in query.own_keys for key in query.hits.get(piece, ())):
        return None
    return next((Occurrence(piece, value) for value in piece.values if same_sort(value, claimed)), None)


def _anchors(query: Query, said: frozenset[Key], row: Row) -> set[Key]:
    """What the claim says of this row."""
    return query.keys_about(row).union(*(query.keys_about(child) for child in row.children[:50])) & said


def _said_about(query: Query, claimed: Value) -> frozenset[Key]:
    """The keys that may name the value's row. In "$90, up from Q1", Q1 is not where the $90 is from."""
    later = (value for value in query.values if value.start > claimed.start)
    baselines = [value for value in later if _AGAINST.search(query.words_between(claimed, value))]
    return query.own_keys - {claimed, *baselines, *terms_of(" ".join(value.text for value in baselines))}


def _in_another_row(query: Query, claimed: Value, piece: Piece) -> Rival | None:
    said = _said_about(query, claimed)
    own = _anchors(query, said, piece.row)
    best: tuple[float, Rival] | None = None
    for other in query.index.column(piece):
        anchors = _anchors(query, said, other.row) if other.row is not piece.row else own
        if anchors > own and (place := _unmentioned(query, claimed, other)):
            named = any(isinstance(key, Value) and key.kind == "identifier" for key in anchors - own)
            weight = query.weight_of(anchors - own)
            if best is None or weight > best[0]:
                best = weight, Rival(place, by_row=True, is_certain=named and claimed.kind != "identifier")
    return best[1] if best else None


def _in_a_later_row(query: Query, claimed: Value, piece: Piece) -> Rival | None:
    """What is called the most recent, where a later row fits the claim as well."""
    before = query.words_between(None, claimed)
    if claimed.kind != "number" or not cues.means_the_latest(before) or cues.looks_past_the_latest(before):
        return None
    is_named = any(key in query.own_keys for field in piece.row.pieces[:40] for key in field.text_terms)
    if not is_named and not piece.label_terms & query.terms:
        return None
    said = _said_about(query, claimed)
    measure = {
        key for key in _anchors(query, said, piece.row) if not isinstance(key, Value) or key.kind == "identifier"
    }
    alike = (other for other in later_rows(query.index, piece) if _anchors(query, said, other.row) >= measure)
    place = next((_unmentioned(query, claimed, other) for other in alike), None)
    return Rival(place, by_row=True, is_certain=True) if place else None


def _in_the_described_row(query: Query, claimed: Value, places: Sequence[Occurrence]) -> Rival | None:
    """A list of fields with no identifier is about the row that has all its other fields."""
    if len(query.claim.fields_beside) < 2 or query.subject_identifiers or len(query.values) != 1 or not places:
        return None
    piece = places[0].piece
    if not piece.label_terms & terms_of(query.field[0]) or cues.points_elsewhere(query.words):
        return None
    column = {other.row: other for other in query.index.column(piece)}
    having = [rows for words in query.claim.fields_beside if (rows := _rows_with(query, words) & column.keys())]
    described = set.intersection(*having) if len(having) > 1 else set()
    if len(described) != 1 or any(place.piece.row not in column.keys() - described for place in places):
        return None
    place = _unmentioned(query, claimed, column[described.pop()])
    return Rival(place, by_row=True, is_certain=True) if place else None


def _rows_with(query: Query, words: str) -> set[Row]:
    """Those that have all of these words' values, or else a field of just these words."""
    index, terms = query.index, terms_of(words)
    if values := find_values(words):
        return set.intersection(*({place.piece.row for place in index.occurrences(value)} for value in values))
    return {piece.row for piece in index.pieces_with(min(terms)) if piece.text_terms == terms} if terms else set()


def _in_another_field(query: Query, claimed: Value, piece: Piece) -> Rival | None:
    for other in piece.row.pieces[:200]:
        # Between `fares saver` and `fares standard`, the lead-in decides where the claim names neither.
        is_undecided = (
            bool(piece.label_terms & query.terms) and not (piece.label_terms ^ other.label_terms) & query.terms
        )
        terms = query.terms | query.scope_terms if is_undecided else query.terms
        named, unnamed = piece.label_terms & terms, piece.label_terms - terms
        other_named, other_unnamed = other.label_terms & terms, other.label_terms - terms
        fits_better = other_named > named or (bool(named) and other_named == named and other_unnamed < unnamed)
        is_comparable = not other.is_prose and (bool(other.label_terms & piece.label_terms) or claimed.kind != "number")
        place = _unmentioned(query, claimed, other) if fits_better and is_comparable else None
        if place and not (is_money(claimed.unit) and Operand(place.value, other).is_a_tally):
            return Rival(place, by_row=False, is_certain=False)
    return None
