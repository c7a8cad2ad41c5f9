"""What speaks for each option of a blank. Nothing here may depend on what the claim has in the blank."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from sourcedesk.core.sources.index import Occurrence
from sourcedesk.core.text import cues
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.find import find_values, identifies
from sourcedesk.core.values.match import bears_out
from sourcedesk.core.values.units import is_money
from sourcedesk.core.verify.blanks.blank import Blank, is_given_in
from sourcedesk.core.verify.retrieval.query import Key
from sourcedesk.core.verify.retrieval.relevance import Relevance

_TOKEN = re.compile(r"[^\W\d_]+|\d[\d.,:]*|[^\w\s*`]")
_CLOSE, _FAR = 1.5, 6.0
_WINDOW = 90


def signs_of(relevance: Relevance, blank: Blank) -> NDArray[np.float32]:
    """A row for each option, and a last one for none of them."""
    reader = _Reader(relevance, blank)
    fits = np.array([reader.fits(place) for place in blank.options], dtype=np.float32)
    labels = np.array([place.piece.label for place in blank.options])
    in_its_column = np.where((labels[:, None] == labels)[:, :, None], fits, 0).max(axis=1)
    facts = np.array([reader.facts(place) for place in blank.options], dtype=np.float32)
    options = np.hstack([fits, fits - fits.max(axis=0), fits - in_its_column, facts])
    options = np.vstack([options, np.zeros_like(options[0])])
    is_none = np.arange(len(options))[:, None] == len(blank.options)
    of_the_blank = np.tile(np.array(reader.of_the_blank(), dtype=np.float32), (len(options), 1))
    return np.hstack([options, is_none, of_the_blank], dtype=np.float32)


class _Reader:
    def __init__(self, relevance: Relevance, blank: Blank) -> None:
        self._relevance, self._blank = relevance, blank
        query = self._query = relevance.query
        claim, said = query.claim, blank.said
        self._before = _TOKEN.findall(query.words[: said.start - claim.start])[::-1]
        self._after = _TOKEN.findall(query.words[said.end - claim.start :])
        if query.words.lstrip().startswith("|"):
            self._before[:0] = _TOKEN.findall(query.words_near(said).replace(said.text, ""))[::-1]
        others = [value for value in query.values if value not in blank.masked]
        earlier = [value for value in others if value.end <= said.start][::-1]
        later = [value for value in others if value.start >= said.end]
        self._others = others
        self._sides = [
            self._unmasked(_by_distance(side, r)) for side in (self._before, self._after) for r in (_CLOSE, _FAR)
        ]
        beside = " ; ".join(claim.fields_beside)[:400]
        groups: list[Iterable[Key]] = [
            earlier[:1],
            later[:1],
            others,
            query.own_terms,
            query.subject_values,
            terms_of(claim.subject),
            query.credit_terms,
            [*find_values(beside), *terms_of(beside)],
            [*find_values(claim.background), *terms_of(claim.background)],
            query.weights.keys() - query.own_keys,
        ]
        self._groups = [self._unmasked({key: query.weights.get(key, 0.0) for key in group}) for group in groups]
        self._groups += [
            {key: near * query.weights.get(key, 0.0) for key, near in side.items()} for side in self._sides
        ]
        self._totals = [math.fsum(group.values()) + 0.01 for group in self._groups]
        self._subject = terms_of(claim.subject) - blank.masked
        self._terms = query.terms - blank.masked
        self._credited = query.credited()
        self._repeats = Counter(place.value.text for place in blank.options)
        self._shares: dict[object, list[float]] = {}
        self._mates = Counter(place.piece.label for place in blank.options)

    def _unmasked(self, weights: Mapping[Key, float]) -> dict[Key, float]:
        return {key: weight for key, weight in weights.items() if weight and key not in self._blank.masked}

    def fits(self, place: Occurrence) -> list[float]:
        """How much of each part of the claim is in the option's name, and how much in its record."""
        piece, masked = place.piece, self._blank.masked
        if (part := piece if piece.is_prose else piece.row) not in self._shares:
            levels = self._relevance.levels(piece) if piece.is_prose else self._relevance.row_levels(piece)
            self._shares[part] = [
                self._relevance.row_fit(piece, masked),
                *(
                    math.fsum(weight * levels.get(key, 0.0) for key, weight in group.items()) / total
                    for group, total in zip(self._groups, self._totals, strict=True)
                ),
            ]
        before, after = _around(place)
        name = place.name
        named = [
            math.fsum(near * side.get(term, 0.0) for term, near in words.items())
            for words in (_by_distance(before, 3.0), _by_distance(after, 3.0))
            for side in self._sides
        ]
        size = max(len(name), 1)
        heading = terms_of(self._query.index.source_of[piece].heading)
        return [
            *self._shares[part],
            *named,
            len(name & self._terms) / size,
            len(name & self._subject) / size,
            math.fsum(max(self._sides[1].get(term, 0.0), self._sides[3].get(term, 0.0)) for term in name) / size,
            min(len(terms_of(piece.row.name) & self._terms), 2) / 2,
            min(len(heading & self._terms), 3) / 3,
            self._relevance.trust(piece),
            self._query.index.order[self._query.index.source_of[piece]] / len(self._query.index.sources),
        ]

    def facts(self, place: Occurrence) -> list[float]:
        query, piece, found, said = self._query, place.piece, place.value, self._blank.said
        source = query.index.source_of[piece]
        before, after = _around(place)
        is_beside = [bears_out(found, value) for value in self._others]
        return [
            piece.is_prose,
            piece.is_argument,
            place.in_label,
            piece.is_a_name,
            piece in query.index.superseded,
            piece is piece.row.pieces[0],
            piece.row.parent is None,
            piece.row.parent is not None and piece.row is piece.row.parent.children[0],
            piece.row.parent is not None and piece.row is piece.row.parent.children[-1],
            source.role == "user",
            source.role == "system",
            source.is_error,
            source.writes,
            source in query.index.writers[-1:],
            source in self._credited,
            found.text == piece.text,
            found.kind == "number" and found.number == 0,
            bool(found.unit),
            bool(found.unit) and found.unit == said.unit,
            identifies(found),
            any(is_beside) or (found.kind == "name" and piece.text_terms <= self._terms),
            any(bears_out(found, value) for value in query.subject_values if value not in self._blank.masked),
            found.text in query.claim.background,
            is_given_in(query.words_around, found),
            is_given_in(query.question[-600:], found),
            any(field.flag is False for field in piece.row.pieces[:20]),
            len(found.text) > 2 and any(found.text in field for field in query.claim.fields_beside),
            math.log(self._repeats[found.text]),
            math.log(self._mates[piece.label]),
            min(len(place.name), 6) / 6,
            piece.is_prose and [w.lower() for w in before[:1]] == [w.lower() for w in self._before[:1]],
            piece.is_prose and [w.lower() for w in after[:1]] == [w.lower() for w in self._after[:1]],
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
            *(total > 0.02 for total in self._totals[:10]),
        ]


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
