"""What speaks for each option of a blank. Nothing here may depend on which value the claim has in it.

After a change to these measures, train the networks again with `python -m training.blanks`.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from sourcedesk.core.sources import Piece, Row
from sourcedesk.core.sources.index import Occurrence
from sourcedesk.core.text import cues
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.find import find_values, identifies
from sourcedesk.core.values.match import bears_out
from sourcedesk.core.values.units import is_money
from sourcedesk.core.verify.blanks.blank import Blank
from sourcedesk.core.verify.retrieval.query import Key
from sourcedesk.core.verify.retrieval.relevance import Relevance

_TOKEN = re.compile(r"[^\W\d_]+|\d[\d.,:]*|[^\w\s*`]")
_CLOSE, _FAR, _IN_A_SOURCE = 1.5, 6.0, 3.0
"""In words, how far from a value its name is looked for."""
_WINDOW = 90


def signs_of(relevance: Relevance, blank: Blank) -> NDArray[np.float32]:
    """A row for each option, and a last one for none of them."""
    reader = _Reader(relevance, blank)
    fits = np.array([[*reader.in_record(place), *reader.in_name(place)] for place in blank.options], dtype=np.float32)
    labels = np.array([place.piece.label for place in blank.options])
    best_of_its_column = np.where((labels[:, None] == labels)[:, :, None], fits, 0).max(axis=1)
    facts = np.array([[*reader.of_the_place(p), *reader.of_the_value(p)] for p in blank.options], dtype=np.float32)
    options = np.hstack([fits, fits - fits.max(axis=0), fits - best_of_its_column, facts])
    options = np.vstack([options, np.zeros_like(options[0])])
    is_none = np.arange(len(options))[:, None] == len(blank.options)
    of_the_blank = np.tile(np.array(reader.of_the_blank(), dtype=np.float32), (len(options), 1))
    return np.hstack([options, is_none, of_the_blank], dtype=np.float32)


class _Reader:
    def __init__(self, relevance: Relevance, blank: Blank) -> None:
        self._relevance, self._query, self._blank = relevance, relevance.query, blank
        query, said = self._query, blank.said
        self._before = _TOKEN.findall(query.words_between(None, said))[::-1]
        self._after = _TOKEN.findall(query.words[said.end - query.claim.start :])
        if query.words.lstrip().startswith("|"):
            # A cell's name stands in the table's head.
            self._before[:0] = _TOKEN.findall(query.words_near(said).replace(said.text, ""))[::-1]
        self._others = [value for value in query.values if value not in blank.masked]
        self._terms, self._subject = query.terms - blank.masked, terms_of(query.claim.subject) - blank.masked
        self._credited = query.credited()
        sides = (_by_distance(side, reach) for reach in (_CLOSE, _FAR) for side in (self._before, self._after))
        self._sides = list(map(self._unmasked, sides))
        parts = [*(dict.fromkeys(keys, 1.0) for keys in self._parts_of_the_claim()), *self._sides]
        self._parts = [self._unmasked({k: n * query.weights.get(k, 0.0) for k, n in part.items()}) for part in parts]
        self._texts = Counter(place.value.text for place in blank.options)
        self._labels = Counter(place.piece.label for place in blank.options)
        self._records: dict[Piece | Row, list[float]] = {}

    def _parts_of_the_claim(self) -> Iterator[Iterable[Key]]:
        query, claim, said = self._query, self._query.claim, self._blank.said
        yield [value for value in self._others if value.end <= said.start][-1:]
        yield [value for value in self._others if value.start >= said.end][:1]
        yield from (self._others, query.own_terms, query.subject_values, self._subject, query.credit_terms)
        for text in (" ; ".join(claim.fields_beside)[:400], claim.background):
            yield [*find_values(text), *terms_of(text)]
        yield query.weights.keys() - query.own_keys

    def _unmasked(self, weights: Mapping[Key, float]) -> dict[Key, float]:
        return {key: weight for key, weight in weights.items() if weight and key not in self._blank.masked}

    def in_record(self, place: Occurrence) -> list[float]:
        """How much of each part of the claim the option's record or sentence has, and how far to trust that."""
        piece, relevance, index = place.piece, self._relevance, self._query.index
        if (record := piece if piece.is_prose else piece.row) not in self._records:
            levels = relevance.levels(piece) if piece.is_prose else relevance.row_levels(piece)
            self._records[record] = [
                relevance.row_fit(piece, self._blank.masked),
                *(_in_common(part, levels) / (math.fsum(part.values()) + 0.01) for part in self._parts),
                min(len(terms_of(piece.row.name) & self._terms), 2) / 2,
                min(len(terms_of(index.source_of[piece].heading) & self._terms), 3) / 3,
                index.order[index.source_of[piece]] / len(index.sources),
            ]
        return [*self._records[record], relevance.trust(piece)]

    def in_name(self, place: Occurrence) -> list[float]:
        """How like the words around the option are to those around the blank."""
        name, size = place.name, max(len(place.name), 1)
        around = [_by_distance(words, _IN_A_SOURCE) for words in _around(place)]
        return [
            *(_in_common(words, side) for words in around for side in self._sides),
            len(name & self._terms) / size,
            len(name & self._subject) / size,
            math.fsum(max(side.get(term, 0.0) for side in self._sides) for term in name) / size,
        ]

    def of_the_place(self, place: Occurrence) -> list[float]:
        index, piece, row = self._query.index, place.piece, place.piece.row
        source = index.source_of[piece]
        sides = zip(_around(place), (self._before, self._after), strict=True)
        return [
            piece.is_prose,
            piece.is_argument,
            place.in_label,
            piece.is_a_name,
            piece in index.superseded,
            piece is row.pieces[0],
            row.parent is None,
            *(row.parent is not None and row is row.parent.children[end] for end in (0, -1)),
            any(field.flag is False for field in row.pieces[:20]),
            source.role == "user",
            source.role == "system",
            source.is_error,
            source.writes,
            source in index.writers[-1:],
            source in self._credited,
            math.log(self._labels[piece.label]),
            min(len(place.name), 6) / 6,
            *(piece.is_prose and "".join(one[:1]).lower() == "".join(other[:1]).lower() for one, other in sides),
        ]

    def of_the_value(self, place: Occurrence) -> list[float]:
        """What sort it is, and where else the answer gives it."""
        query, found = self._query, place.value
        is_a_name_of_the_claim = found.kind == "name" and place.piece.text_terms <= self._terms
        return [
            found.text == place.piece.text,
            found.kind == "number" and found.number == 0,
            bool(found.unit),
            bool(found.unit) and found.unit == self._blank.said.unit,
            identifies(found),
            math.log(self._texts[found.text]),
            is_a_name_of_the_claim or any(bears_out(found, value) for value in self._others),
            any(bears_out(found, value) for value in query.subject_values if value not in self._blank.masked),
            found.text in query.claim.background,
            len(found.text) > 2 and any(found.text in field for field in query.claim.fields_beside),
            *(found in text for text in query.nearby),
        ]

    def of_the_blank(self) -> list[float]:
        query, said = self._query, self._blank.said
        return [
            *(said.kind == kind for kind in ("number", "date", "time", "identifier", "name")),
            is_money(said.unit),
            bool(said.unit),
            said.is_count,
            said.spelled,
            bool(said.hedge),
            bool(self._credited),
            query.is_about_now,
            cues.calculates(query.words),
            cues.adds(query.words),
            cues.tells_of_an_action(query.words),
            math.log1p(len(self._others)),
            math.log1p(len(self._terms)) / 3,
            *map(bool, self._parts),
        ]


def _in_common(one: Mapping[Key, float], other: Mapping[Key, float]) -> float:
    return math.fsum(weight * other.get(key, 0.0) for key, weight in one.items())


def _around(place: Occurrence) -> tuple[list[str], list[str]]:
    """The words before the value and after it, nearest first. A field's name stands before it."""
    piece, value = place.piece, place.value
    if place.in_label or value.text == piece.text:
        return piece.label.split()[::-1], []
    before = f"{'' if piece.is_prose else piece.label} {piece.text[max(0, value.start - _WINDOW) : value.start]}"
    return _TOKEN.findall(before)[::-1], _TOKEN.findall(piece.text[value.end : value.end + _WINDOW // 2])


def _by_distance(words: list[str], reach: float) -> dict[Key, float]:
    """Another value or the end of a clause sets what lies behind it further off."""
    nearness: dict[Key, float] = {}
    distance = 0.0
    for word in words[:30]:
        for term in terms_of(word):
            nearness.setdefault(term, math.exp(-distance / reach))
        distance += 2.0 if word[0].isdigit() or word in ",;|" else 1.0 if terms_of(word) else 0.3
    return nearness
