"""What a claim looks for in the evidence: its words and values, each with a weight."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from sourcedesk.core.attribution.credited import Attribution
from sourcedesk.core.claims.claim import Claim, Span
from sourcedesk.core.claims.markup import blank_markup
from sourcedesk.core.sources import Piece, Row, Source
from sourcedesk.core.sources.index import EvidenceIndex, Occurrence
from sourcedesk.core.text import cues
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.find import find_names, find_values, identifies
from sourcedesk.core.values.match import bears_out
from sourcedesk.core.values.mentions import Mentions
from sourcedesk.core.values.value import Value

Key = str | Value

_VALUE_WEIGHT, _COUNT_WEIGHT = 2.0, 0.7
_CREDIT, _AROUND, _NAMED_BEFORE, _BESIDE, _SUBJECT = 0.05, 0.02, 0.15, 0.12, 0.9
_LAST_DEED = 0.1
_COMMON = 80
"""A key in more pieces than this is looked for only in the rows that rarer keys lead to."""
_MOST_FIELDS = 60
_MOST_VALUES = 40
_NEARBY = 1200
_DENIAL_REACH = 4
_LIMITS = ("by", "before", "after")
_OUT_OF = re.compile(r"(?:\.\d{1,2} ?/ ?|\.\d{1,2} out of |[Rr]at(?:ing|ed)\W{0,4}\d ?/ ?)$")


class Query:
    def __init__(self, answer: str, question: str, claim: Claim, credit: Attribution, index: EvidenceIndex) -> None:
        self.claim, self.credit, self.index = claim, credit, index
        self._answer, self._question = answer, question
        self.statement = credit.statement(answer, claim)
        """What the judge reads."""
        self._phrases = [(named.phrase.start, named.phrase.end) for named in credit.likely]
        markers = [(marker.start, marker.end) for marker in credit.markers]
        self.words = blank_markup(_blanked(answer[claim.start : claim.end], claim.start, markers))
        """The claim's own words, at their offsets from its start."""
        self.values = self._placed(value for value in find_values(self.words) if not _tops_a_scale(self.words, value))
        self.names = tuple(name for name in self._placed(find_names(self.words)) if not self._overlaps_a_value(name))
        asked = question[-400:]
        subject = f"{claim.subject} {asked if claim.answers_the_question else ''}"
        about = find_values(f"{'' if cues.points_elsewhere(self.words) else claim.topic} {subject}")
        # The "two" of "There are two plans:" counts the list, and is no part of any item.
        self.subject_values = tuple(value for value in about if not (value.spelled and value.is_count))
        self.own_terms = terms_of(_blanked(self.words, claim.start, self._phrases))
        self.credit_terms = terms_of(self.words) - self.own_terms
        self.terms = terms_of(claim.text) - self.credit_terms
        self.is_about_now = not (cues.looks_back(self.words) or cues.names_the_old(claim.subject))
        stated = [value for value in self.values if not self.names_a_source(value)]
        self.own_keys: frozenset[Key] = frozenset({*self.terms, *stated, *self.subject_values})
        """Those that the evidence has to bear out. The others only help to find it."""

        self.weights: dict[Key, float] = {}
        self.occurrences: dict[Value, Sequence[Occurrence]] = {}
        is_elsewhere = cues.points_elsewhere(self.words)
        beside = " ; ".join(claim.fields_beside)[:400]
        self._weigh((), terms_of(f"{asked} {claim.background}"), _AROUND)
        # An answer is mostly about what the agent did last, and so is the part of a policy that applies.
        self._weigh((), terms_of(" ".join(source.tool for source in index.writers[-1:])), _LAST_DEED)
        # The item before it in a list is about another thing, but the sentence before it is not.
        before = "" if is_elsewhere or (claim.subject and claim.scopes) else claim.background
        self._weigh(filter(identifies, find_values("" if is_elsewhere else asked)), (), _NAMED_BEFORE / 2)
        self._weigh(
            filter(identifies, find_values(before)),
            terms_of(" ".join(n.text for n in find_names(before))),
            _NAMED_BEFORE,
        )
        self._weigh(find_values(beside), terms_of(beside), _BESIDE)
        self._weigh(filter(self.names_a_source, self.values), self.credit_terms, _CREDIT)
        self._weigh(self.subject_values, self.terms - self.own_terms, _SUBJECT)
        self._weigh(stated, self.own_terms & self.terms, 1.0)
        self.total = self.weight_of(self.own_keys) or 1.0
        self.hits = self._hits()
        self._row_keys: dict[Row, set[Key]] = defaultdict(set)
        for piece, keys in self.hits.items():
            self._row_keys[piece.row] |= keys

    def credited(self) -> list[Source]:
        """The sources that the answer names for it."""
        if self.credit.is_exact:
            return self.credit.cited
        return list(dict.fromkeys(source for named in self.credit.likely for source in named.sources))

    def names_a_source(self, value: Value) -> bool:
        return any(start <= value.start < end for start, end in self._phrases)

    def mentions(self, piece: Piece, found: Value) -> bool:
        """Whether this value of a source is one that the claim gives."""
        given = (key for key in self.hits.get(piece, ()) if isinstance(key, Value) and key in self.own_keys)
        return any(bears_out(found, value) for value in given)

    @cached_property
    def nearby(self) -> tuple[Mentions, Mentions]:
        """What the answer says on either side of the claim, and what the question ends with."""
        start, end = self.claim.start, self.claim.end
        around = f"{self._answer[max(0, start - _NEARBY) : start]} {self._answer[end : end + _NEARBY]}"
        return Mentions(around), Mentions(self._question[-_NEARBY // 2 :])

    def words_between(self, first: Value | None, second: Value) -> str:
        """From the claim's start, without `first`."""
        return self.words[first.end - self.claim.start if first else 0 : second.start - self.claim.start]

    def words_near(self, value: Value) -> str:
        """Those that say what the value is, which end where another value stands."""
        before = [other.end for other in self.values if other.end <= value.start and not other.is_count]
        after = [other.start for other in self.values if other.start >= value.end]
        start = max([self.claim.start, value.start - 50, *before]) - self.claim.start
        end = min([value.end + 22, *after]) - self.claim.start
        following = re.split("[,;|(]", self.words[value.end - self.claim.start : end])[0]
        near = f"{self.words[start : value.start - self.claim.start]} {following}"
        if self.words.lstrip().startswith("|"):
            # A cell's name stands in the table's head, and so only in the statement.
            return next((cell for cell in self.claim.text.split("; ") if value.text in cell), near)
        return near if terms_of(near) or len(self.values) > 1 else self.claim.text

    def only_mentions(self, value: Value) -> bool:
        """It denies the value, or gives it as a limit: "not $749", "by 2 pm". Then no source need have it."""
        before = re.split("[,;:.] ", self.words_between(None, value))[-1].split()[-_DENIAL_REACH:]
        is_a_limit = value.kind == "time" and bool(before) and before[-1].lower() in _LIMITS
        return is_a_limit or cues.negates(" ".join(before))

    def successor(self, piece: Piece) -> Piece | None:
        """What a later call put in place of this field, unless the claim is about the past or gives that too."""
        newer = self.index.superseded.get(piece) if self.is_about_now else None
        return None if newer is None or any(self.mentions(newer, value) for value in newer.values) else newer

    def weight_of(self, keys: Iterable[Key]) -> float:
        # Summed exactly, because the order of a set varies between processes and the sum must not.
        return math.fsum(self.weights[key] for key in keys)

    def share(self, keys: Iterable[Key]) -> float:
        return self.weight_of(self.own_keys.intersection(keys)) / self.total

    def keys_in(self, pieces: Iterable[Piece]) -> set[Key]:
        return {key for piece in pieces for key in self.hits.get(piece, ())}

    def keys_about(self, row: Row) -> set[Key]:
        """The keys in a row and in the rows that it belongs to."""
        return {key for part in row.lineage() for key in self._row_keys.get(part, ())}

    def _placed(self, values: Iterable[Value]) -> tuple[Value, ...]:
        return tuple(replace(v, start=v.start + self.claim.start, end=v.end + self.claim.start) for v in values)

    def _overlaps_a_value(self, name: Value) -> bool:
        return any(value.start < name.end and name.start < value.end for value in self.values)

    def _weigh(self, values: Iterable[Value], terms: Iterable[str], weight: float) -> None:
        for value in values:
            self.occurrences[value] = self.index.occurrences(value)
            boost = _COUNT_WEIGHT if value.is_count and not value.unit else _VALUE_WEIGHT
            self.weights[value] = weight * boost * self._rarity(len(self.occurrences[value]))
        for term in sorted(terms):
            self.weights[term] = weight * self._rarity(len(self.index.pieces_with(term)))

    def _rarity(self, places: int) -> float:
        # A word that no source has cannot tell sources apart, and is often just a paraphrase.
        return self.index.rarity(places) if places else 0.5

    def _hits(self) -> dict[Piece, set[Key]]:
        hits: dict[Piece, set[Key]] = defaultdict(set)
        common: list[Key] = []
        for key in self.weights:
            places = self.index.pieces_with(key) if isinstance(key, str) else self.occurrences[key]
            if len(places) > _COMMON:
                common.append(key)
                places = [*places[:12], *places[-12:]]
            for place in places:
                hits[place if isinstance(place, Piece) else place.piece].add(key)
        rows = dict.fromkeys(piece.row for piece in hits) if common else ()
        for piece in dict.fromkeys(
            [*(hits if common else ()), *(piece for row in rows for piece in row.pieces[:_MOST_FIELDS])]
        ):
            if found := {key for key in common if _has(piece, key)}:
                hits[piece] |= found
        return dict(hits)


def _tops_a_scale(words: str, value: Value) -> bool:
    return (
        value.kind == "number"
        and value.number in (5, 10, 100)
        and bool(_OUT_OF.search(words, max(0, value.start - 12), value.start))
    )


def _has(piece: Piece, key: Key) -> bool:
    if isinstance(key, str):
        return key in piece.text_terms or key in piece.label_terms
    return any(bears_out(found, key) for found in piece.values[:_MOST_VALUES])


def _blanked(text: str, offset: int, spans: Iterable[Span]) -> str:
    for start, end in spans:
        start, end = max(start - offset, 0), min(end - offset, len(text))
        if start < end:
            text = text[:start] + " " * (end - start) + text[end:]
    return text
