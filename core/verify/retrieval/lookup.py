"""Finding the field that a claim's value is about, by the rest of the claim.

A search for the value itself finds whatever agrees with it. So the value is masked, and the field that fits best is
set beside the place where the value does occur.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from heapq import nlargest

from sourcedesk.core.sources import Piece, Source
from sourcedesk.core.sources.index import Occurrence
from sourcedesk.core.sources.source import NOTHING
from sourcedesk.core.text import cues
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.find import identifies
from sourcedesk.core.values.match import bears_out, same_sort
from sourcedesk.core.values.units import is_money
from sourcedesk.core.values.value import Value
from sourcedesk.core.verify.arithmetic.search import Operand
from sourcedesk.core.verify.retrieval.evidence import Lookup, Rival
from sourcedesk.core.verify.retrieval.query import Key
from sourcedesk.core.verify.retrieval.relevance import Relevance, gist

_MOST_ROWS, _MOST_FIELDS, _MOST_PLACES, _MOST_VALUES = 10, 60, 60, 12
_LEAST_LEAD, _LEAST_LEAD_OF_WORDS, _CLOSE = 0.05, 0.15, 0.15
_COUNTED = re.compile(r" (?:[a-z]+ )?[a-z]{3,}s\b")
_USERS_FIT = 0.6
_UNKNOWN_CLOSENESS = 0.2
_AGAINST = re.compile(r"\b(?:(?:up|down)\b.{0,20} (?:from|on)|than(?: in)?|versus|vs\.?|compared (?:to|with)) $")


class FieldFinder:
    def __init__(
        self,
        relevance: Relevance,
        sources: Collection[Source],
        covering: Sequence[Piece],
        similarity: Mapping[Piece, float],
    ) -> None:
        self._relevance, self._query = relevance, relevance.query
        # By name, since only the likeliest sources were embedded, and those are the ones that have the value.
        self._closeness = {piece.label: near for piece, near in similarity.items() if gist(piece) == piece.label}
        self._sources, self._covering = sources, covering
        self._hit = [piece for source in sources for piece in relevance.candidates.get(source, ())]

    def look_up(self, value: Value, compare: bool) -> Lookup:
        query = self._query
        twins = (other for other in query.occurrences if other.text == value.text)
        masked = {*twins, *terms_of(value.text), *self._baselines(value)}
        near = terms_of(query.words_near(value)) - masked
        occurring = query.occurrences[value]
        places = [place for place in occurring if place.piece in query.hits and self._counts(place, value)]
        found = {place: self._fit(place, masked, near) for place in places[-_MOST_PLACES:]}
        if not compare or (found and value.hedge in ("above", "below")):
            return self._best(value, found, {}, masked, near)
        own_pieces = {place.piece for place in found}
        others = (
            place for place in self._stand_ins(value, masked) if place.piece.is_prose or place.piece not in own_pieces
        )
        return self._best(value, found, {place: self._fit(place, masked, near) for place in others}, masked, near)

    def look_up_words(self, field: Piece) -> Lookup | None:
        """For a field whose text the claim repeats, such as a status or a name."""
        query, masked = self._query, field.text_terms
        said = (
            re.search(re.escape(field.text).replace("_", "[ _-]"), query.words, re.IGNORECASE)
            if len(field.text) < 60
            else None
        )
        if field.is_prose or field.values or not masked or not said:
            return None
        value = Value("name", query.claim.start + said.start(), query.claim.start + said.end(), said.group())
        near = terms_of(query.words_near(value)) - masked
        is_a_field = query.words[: said.start()].rstrip().endswith(":")
        having = [piece for piece in (field, *self._hit) if masked <= piece.text_terms]
        source_of = query.index.source_of
        labels = {(source_of[piece].tool, piece.label) for piece in having if not piece.is_prose}
        found = {(place := whole(piece)): self._fit(place, masked, near) for piece in having}
        fields = (
            piece
            for piece in self._pieces_about(masked)
            if (
                (source_of[piece].tool, piece.label) in labels
                or (
                    is_a_field
                    and piece.label_terms == near
                    and piece.text_terms
                    and piece.text != NOTHING
                    and piece.label
                )
            )
            and not (piece.is_prose or piece.values or piece.text_terms <= query.terms or masked <= piece.text_terms)
        )
        return self._best(
            value, found, {(place := whole(p)): self._fit(place, masked, near) for p in fields}, masked, near
        )

    def _best(
        self,
        value: Value,
        found: Mapping[Occurrence, float],
        others: Mapping[Occurrence, float],
        masked: Collection[Key],
        near: frozenset[str],
    ) -> Lookup:
        # Where places fit alike, the one that is shown anyway will do.
        place = max(found, key=lambda place: found[place] + 0.08 * (place.piece in self._covering), default=None)
        fit = max(found.values(), default=0.0)
        best = max(others, key=others.__getitem__, default=None)
        if (
            place
            and self._query.index.source_of[place.piece].role == "user"
            and not cues.quotes_the_user(self._query.claim.text)
        ):
            # The user's sentence has all the claim's words, and still must not outrank a record.
            fit = min(fit, _USERS_FIT)
        if best is None or others[best] < fit + (_LEAST_LEAD_OF_WORDS if value.kind == "name" else _LEAST_LEAD):
            return Lookup(value, place, fit, beside=self._beside(place, others, fit), later=self._later(found, masked))
        runner_up = max((score for other, score in others.items() if other.value.text != best.value.text), default=0.0)
        is_on_record = place is not None and self._query.index.source_of[place.piece].role != "user"
        rival = Rival(
            best,
            lead=others[best] - (fit if found else runner_up),
            is_named=_is_named(near, self._query.terms, best, place if is_on_record else None),
            is_identified=self._identifies(best, found, masked),
        )
        return Lookup(value, place, fit, rival)

    def _later(self, found: Collection[Occurrence], masked: Collection[Key]) -> Piece | None:
        query, relevance = self._query, self._relevance
        order, source_of = query.index.order.__getitem__, query.index.source_of
        fields = [place.piece for place in found if not place.piece.is_prose and not place.piece.is_argument]
        if not fields or not query.is_about_now:
            return None
        own = max(fields, key=lambda piece: (round(relevance.row_fit(piece, masked), 1), order(source_of[piece])))
        was_sent = any(piece.is_argument and piece.text == own.text for piece in source_of[own].pieces[-12:])
        is_its_id = own is own.row.pieces[0] and any(map(identifies, own.values))
        if was_sent and not own.row.parent and (is_its_id or not source_of[own].writes):
            # It is what the call was about, and another call is about another thing.
            return None
        names = {key for key in query.keys_about(own.row) & query.own_keys if key not in masked} - own.label_terms
        newer = (
            piece
            for piece in self._pieces_about(masked)
            if piece.label == own.label
            and not piece.is_argument
            and piece.text != own.text
            and order(source_of[piece]) > order(source_of[own])
            and not source_of[piece].document_id
            and names
            and names <= query.keys_about(piece.row)
        )
        return max(newer, key=lambda piece: order(source_of[piece]), default=None)

    def _beside(self, place: Occurrence | None, others: Mapping[Occurrence, float], fit: float) -> Piece | None:
        """Where the value lies outside the record that has the claim's words, what that record has."""
        main = self._covering[0].row
        if place is None or place.piece.row is main or place.value.kind in ("identifier", "name"):
            return None
        inside = [other for other in others if other.piece.row is main and others[other] > fit - _CLOSE]
        return max(inside, key=others.__getitem__).piece if inside else None

    def _fit(self, place: Occurrence, masked: Collection[Key], near: frozenset[str]) -> float:
        piece, terms = place.piece, self._query.terms
        name = place.name.difference(masked)
        said = sum(1.0 if term in near else 0.5 if term in terms else 0.0 for term in name)
        exactness = said / len(name) if name and not piece.is_prose else min(said / 3, 0.8)
        by_name = 0.3 * exactness + 0.1 * min(said, 3)
        by_meaning = 0.25 * max(self._closeness.get(piece.label, _UNKNOWN_CLOSENESS), 0.0)
        return (self._relevance.row_fit(piece, masked) + by_name + by_meaning) * self._relevance.trust(piece)

    def _pieces_about(self, masked: Collection[Key]) -> list[Piece]:
        """Those of the rows that the rest of the claim fits best, and those that have any of its words."""
        query, relevance = self._query, self._relevance
        hit = [piece for piece in self._hit if query.hits[piece].difference(masked)]
        firsts = {piece.row: piece for piece in reversed([*self._covering, *hit]) if not piece.is_prose}
        rows = nlargest(
            _MOST_ROWS, firsts, key=lambda row: relevance.row_fit(firsts[row], masked) * relevance.trust(firsts[row])
        )
        below = [child for row in rows[:2] for child in row.children[:6]]
        fields = (piece for row in (*rows, *below) for piece in row.pieces[:_MOST_FIELDS] if not piece.is_prose)
        return list(dict.fromkeys([*self._covering, *hit, *fields]))

    def _stand_ins(self, value: Value, masked: Collection[Key]) -> Iterator[Occurrence]:
        query = self._query
        for piece in self._pieces_about(masked):
            if query.index.source_of[piece].role == "user" or (piece.is_argument and piece.text.count(" ") > 2):
                continue
            for found in piece.values[:_MOST_VALUES]:
                is_alike = same_sort(found, value) or (
                    found.kind == value.kind == "number" and found.number == value.number
                )
                is_another = is_alike and not bears_out(found, value) and not query.mentions(piece, found)
                if is_another and could_stand_for(Occurrence(piece, found), value):
                    yield Occurrence(piece, found)

    def _counts(self, place: Occurrence, claimed: Value) -> bool:
        """A figure in a name or a code counts nothing, and a sentence that gives a dose gives its unit."""
        piece = place.piece
        if self._query.index.source_of[piece] not in self._sources:
            return False
        if claimed.is_count and place.value.kind == "identifier":
            return not _COUNTED.match(self._query.words, claimed.end - self._query.claim.start)
        if not claimed.unit or place.value.unit or place.value.kind != "number":
            return True
        is_measured = claimed.unit.dimension in ("mass", "volume", "amount")
        return not (piece.is_a_numbered_name or (piece.is_prose and is_measured))

    def _baselines(self, value: Value) -> list[Key]:
        """In "$90, up from Q1", Q1 is not where the $90 is from."""
        later = (other for other in self._query.values if other.start > value.start)
        return [other for other in later if _AGAINST.search(self._query.words_between(value, other))]

    def _identifies(self, rival: Occurrence, found: Collection[Occurrence], masked: Collection[Key]) -> bool:
        query = self._query

        def anchors(place: Occurrence) -> set[Key]:
            return {key for key, level in self._relevance.levels(place.piece).items() if level > 0.7}

        if any((anchors(place) & query.own_keys).difference(masked, anchors(rival)) for place in found):
            # The claim speaks of both rows.
            return False
        own = (anchors(rival) & query.own_keys).difference(masked, *map(anchors, found))
        names = (field for field in rival.piece.row.pieces[:3] if field is not rival.piece and not field.is_prose)
        is_named = any(field.text_terms & own and field.text_terms <= query.terms for field in names)
        return is_named or any(isinstance(key, Value) and (identifies(key) or key.kind == "date") for key in own)


def whole(field: Piece) -> Occurrence:
    return Occurrence(field, Value("name", 0, len(field.text), field.text))


def _is_named(near: frozenset[str], terms: frozenset[str], rival: Occurrence, own: Occurrence | None) -> bool:
    name = rival.name
    shared = name & near
    if own and own.piece.label != rival.piece.label and not rival.piece.is_prose:
        # Between `start time` and `end time`, one word decides.
        own_name = own.name
        is_better = shared > own_name & near or (
            bool(shared) and shared == own_name & near and name & terms > own_name & terms
        )
        return is_better and (bool(name & own_name) or 2 * len(shared) >= len(name))
    is_most = 2 * len(shared) >= len(near) and (2 * len(shared) > len(name) or shared == near)
    return bool(shared) and is_most and not (own and rival.piece.is_prose and shared <= own.name)


def could_stand_for(place: Occurrence, claimed: Value) -> bool:
    found = place.value
    if claimed.kind != "number":
        return True
    if identifies(found) != identifies(claimed) or (place.piece.is_prose and bool(found.unit) != bool(claimed.unit)):
        return False
    # Digits in a path or a code measure nothing.
    if not found.unit and len(place.piece.text) > len(found.text) + 12 and " " not in place.piece.text:
        return False
    operand = Operand(found, place.piece)
    return not (is_money(claimed.unit) and (operand.is_a_tally or not (operand.is_figure or found.number == 0)))
