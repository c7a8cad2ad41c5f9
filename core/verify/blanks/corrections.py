"""Which value of a doubted claim is the wrong one, and what belongs there.

One network fills each blank from the rest of the claim. A second sets those fillings against what the claim says.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from heapq import nlargest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sourcedesk.core.sources.index import Occurrence
from sourcedesk.core.text import cues
from sourcedesk.core.values.find import identifies
from sourcedesk.core.values.match import bears_out
from sourcedesk.core.values.slips import is_a_slip, is_of_its_size
from sourcedesk.core.values.units import is_money
from sourcedesk.core.values.value import Value
from sourcedesk.core.verify.blanks.blank import Blank, blanks_of
from sourcedesk.core.verify.blanks.network import Weights, chances
from sourcedesk.core.verify.blanks.signs import signs_of
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.retrieval.relevance import Relevance

FILLING, CHOOSING = "filling", "choosing"
_MOST_A_BLANK = 3


class Correction(NamedTuple):
    said: Value
    place: Occurrence
    measures: list[float]


def likely_corrections(query: Query, weights: Weights) -> list[tuple[Correction, float]]:
    """Each with the chance that it is the right one, if the claim is as likely wrong as right."""
    if not (corrections := corrections_of(query, weights)):
        return []
    return list(zip(corrections, chances(weights, CHOOSING, measures_of(corrections))[:-1], strict=True))


def corrections_of(query: Query, weights: Weights) -> list[Correction]:
    relevance = Relevance(query)
    filled = ((blank, chances(weights, FILLING, signs_of(relevance, blank))) for blank in blanks_of(relevance))
    return [correction for blank, fits in filled for correction in _of_a_blank(query, blank, fits)]


def measures_of(corrections: Sequence[Correction]) -> NDArray[np.float32]:
    """A row for each, and a last one for none of them."""
    rows = [[1.0, *correction.measures] for correction in corrections]
    return np.array([*rows, [0.0] * len(rows[0])], dtype=np.float32)


def _of_a_blank(query: Query, blank: Blank, fits: Sequence[float]) -> Iterator[Correction]:
    fit = dict(zip(blank.options, fits[:-1], strict=True))
    own = [place for place, agrees in zip(blank.options, blank.agrees, strict=True) if agrees]
    rivals: dict[object, list[Occurrence]] = defaultdict(list)
    for place in (place for place in blank.options if place not in own):
        found = place.value
        rivals[found.dates or (found.number if found.kind in ("number", "time") else found.key)].append(place)
    for places in nlargest(_MOST_A_BLANK, rivals.values(), key=lambda places: sum(map(fit.__getitem__, places))):
        # A request contradicts nothing, whether the user made it or the agent.
        recorded = [p for p in places if not p.piece.is_argument and query.index.source_of[p.piece].role != "user"]
        if recorded:
            place = max(recorded, key=fit.__getitem__)
            shares = [sum(map(fit.__getitem__, places)), sum(map(fit.__getitem__, own)), fits[-1]]
            odds = [math.log(share + 0.002) / 3 for share in shares]
            yield Correction(blank.said, place, [*shares, *odds, *_likeness(query, blank.said, own, place)])


def _likeness(query: Query, said: Value, own: Sequence[Occurrence], place: Occurrence) -> list[float]:
    """How easily the one could have been written for the other."""
    found, piece, source_of = place.value, place.piece, query.index.source_of
    is_a_number = said.kind == "number"
    others = [value for value in query.values if value.start != said.start]
    return [
        *(said.kind == kind for kind in ("number", "date", "time", "identifier", "name")),
        not own,
        bool(own) and all(source_of[p.piece].role == "user" or p.piece.is_argument for p in own),
        any(p.piece.label == piece.label and not p.piece.is_prose for p in own),
        any(p.piece.row is piece.row and not p.piece.is_prose for p in own),
        any(p.piece is piece for p in own),
        any(source_of[p.piece] is source_of[piece] for p in own),
        any(p.piece in query.index.superseded for p in own),
        any(p.piece.text == said.text for p in own),
        *(value in text for text in query.nearby for value in (said, found)),
        is_a_slip(said, found),
        is_a_slip(said, found) and len(said.key) > 2,
        is_a_number and is_of_its_size(said, found),
        is_a_number and found.number == 0,
        is_a_number and bool(said.unit) == bool(found.unit),
        is_a_number and said.step == found.step,
        is_a_number and cues.calculates(query.words),
        min(len(said.key), 8) / 8,
        said.is_count,
        said.spelled,
        said.is_year,
        said.text.islower(),
        bool(said.hedge),
        is_money(said.unit),
        identifies(said),
        any(bears_out(found, value) for value in others) or (said.kind == "name" and piece.text_terms <= query.terms),
        any(value.start > said.start for value in others),
        any(value.start < said.start for value in others),
        query.words[: said.start - query.claim.start].rstrip().endswith(":"),
        piece.is_prose,
        piece.is_a_name,
        piece.label.endswith("status"),
        found.text == piece.text,
    ]
