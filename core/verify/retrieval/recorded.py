"""What the tools' records say where a claim gives a value. A standing document gives way to them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from sourcedesk.core.sources import Piece
from sourcedesk.core.sources.index import Occurrence
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.match import bears_out, same_sort
from sourcedesk.core.values.value import Value
from sourcedesk.core.verify.retrieval.query import Query

_ANY_MEASURE = terms_of(
    "window period limit max maximum amount value number count length rate percent pct cents usd eur gbp "
    "minutes hours days weeks months years current default data result details info account customer plan policy"
)
"""These are in the names of fields, and seldom in the sentences that report them."""
_MOST_VALUES = 12


class Recorded(NamedTuple):
    place: Occurrence
    agrees: bool
    naming: float
    """The share of the field's name that the claim has."""


def recorded_for(query: Query, value: Value, wording: frozenset[str] = frozenset()) -> Recorded | None:
    """The field that the claim's words point to most. `wording` has more words for the same thing."""
    masked = terms_of(value.text)
    near, terms = terms_of(query.words_near(value)) - masked, query.terms | wording
    found: dict[Recorded, float] = {}
    for piece in recorded_pieces(query):
        for other in piece.values[:_MOST_VALUES]:
            place = Occurrence(piece, other)
            name = telling(place.name - masked)
            is_alike = same_sort(other, value) and not (piece.is_prose and bool(other.unit) != bool(value.unit))
            agrees = bears_out(other, replace(value, hedge="about" if value.hedge == "about" else ""))
            if name & (near | wording) & query.terms and (agrees or (is_alike and not query.mentions(piece, other))):
                about = query.share(key for key in query.keys_about(piece.row) - masked if key != value)
                # A sentence has more words around a value than those that name it.
                is_repeated = piece.is_prose and len(near) > 1 and near <= place.name
                found[Recorded(place, agrees, 1.0 if is_repeated else len(name & terms) / len(name))] = about
    return max(found, key=lambda one: (one.naming, found[one], one.agrees), default=None)


def is_settled_by_records(query: Query) -> bool:
    """Every value of the claim is in the field that it names, so a document has nothing to add."""
    recorded = (recorded_for(query, value) for value in query.values)
    return bool(query.values) and all(one and one.agrees and one.naming >= 0.5 for one in recorded)


def recorded_pieces(query: Query) -> Iterator[Piece]:
    """What tools returned, and is still so, that shares a word with the claim."""
    for piece in query.hits:
        source = query.index.source_of[piece]
        if source.role == "tool" and not (source.is_error or piece.is_argument or piece in query.index.superseded):
            yield piece


def telling(name: frozenset[str]) -> frozenset[str]:
    return name - _ANY_MEASURE or name
