"""A figure, date or identifier, against the others of its sort that the judge was shown."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from sourcedesk.core.sources import Piece
from sourcedesk.core.sources.index import Occurrence
from sourcedesk.core.text import cues
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.match import bears_out, same_sort
from sourcedesk.core.values.slips import is_a_slip, is_of_its_size
from sourcedesk.core.values.units import is_money
from sourcedesk.core.values.value import Value
from sourcedesk.core.verify.differences.difference import Difference
from sourcedesk.core.verify.retrieval.evidence import Evidence, Lookup
from sourcedesk.core.verify.retrieval.lookup import could_stand_for
from sourcedesk.core.verify.retrieval.query import Query

_MOST_VALUES = 12
_JOINS_A_RANGE = re.compile(r" ?[-–/] ?| to | of ")


def differences_in_values(query: Query, evidence: Evidence, pieces: Sequence[Piece]) -> Iterator[Difference]:
    places = [Occurrence(piece, found) for piece in pieces for found in piece.values[:_MOST_VALUES]]
    for lookup in evidence.lookups[:_MOST_VALUES]:
        said = lookup.value
        if said.kind == "name" or query.names_a_source(said) or query.only_mentions(said):
            continue
        near = terms_of(query.words_near(said)) - terms_of(said.text)
        for place in places:
            if same_sort(place.value, said) and not bears_out(place.value, said) and could_stand_for(place, said):
                yield Difference(said, place, place.value.text, _plainness(query, lookup, place, near))


def _plainness(query: Query, lookup: Lookup, place: Occurrence, near: frozenset[str]) -> float:
    said, own, piece = lookup.value, lookup.place, place.piece
    is_named = len(place.name & near) / max(len(place.name), 1)
    is_mistyped = lookup.is_missing and is_a_slip(said, place.value)
    for_it = (
        1.5 * is_named,
        1.5 * query.share(query.keys_about(piece.row)),
        lookup.rival is not None and lookup.rival.place == place,
        own is not None and own.piece.label == piece.label and own.piece is not piece,
        own is not None and bool((place.name - own.name) & near) and not (own.name - place.name) & near,
        0.5 * (is_named == 1 and not piece.is_prose),
        said.kind != "number" or is_of_its_size(said, place.value),
        lookup.is_missing * (1.5 if is_mistyped and len(said.key) > 2 else 0.5),
    )
    may_be_a_sum = lookup.is_missing and cues.calculates(query.words) and not is_mistyped
    against = (
        # Small numbers are everywhere, and a sum need be in no field.
        said.is_count and not (is_named and place.value.text == piece.text),
        lookup.derivation is not None or (may_be_a_sum and is_named < 1),
        own is not None and lookup.rival is None and own.piece.label != piece.label,
        bool(said.unit) != bool(place.value.unit) and not is_named and not is_money(said.unit),
        query.mentions(piece, place.value) and is_named < 1,
        _ends_a_range(query, said),
        lookup.fit / 2,
        piece.is_prose / 2,
    )
    return sum(for_it) - sum(against)


def _ends_a_range(query: Query, number: Value) -> bool:
    """Such as "77-83%" or "2 of 3", which sums up several records."""
    pairs = (pair for pair in pairwise(query.values) if number in pair and pair[0].kind == pair[1].kind == "number")
    return any(_JOINS_A_RANGE.fullmatch(query.words_between(*pair)) for pair in pairs)
