"""What a claim looks for in the evidence: its words and values, each with a weight."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from sourcedesk.core.claims.claim import Claim, Span
from sourcedesk.core.claims.fields import as_a_field
from sourcedesk.core.claims.markup import blank_markup
from sourcedesk.core.sources import Piece, Row, Source
from sourcedesk.core.sources.index import EvidenceIndex, Occurrence
from sourcedesk.core.text import cues
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.find import find_names, find_values, identifies
from sourcedesk.core.values.value import Value

Key = str | Value

_VALUE_WEIGHT, _COUNT_WEIGHT = 2.0, 0.6
_CREDIT_WEIGHT, _BACKGROUND_WEIGHT = 0.35, 0.08


class Query:
    def __init__(
        self, answer: str, claim: Claim, index: EvidenceIndex, markers: Sequence[Span], phrases: Sequence[Span]
    ) -> None:
        """`markers` are not part of the statement. `phrases` name its source, and count for little in finding it."""
        self.claim = claim
        self.index = index
        self._phrases = phrases
        self.words = blank_markup(_blanked(answer[claim.start : claim.end], claim.start, markers))
        """The claim's own words, at their offsets from its start."""
        self.field = as_a_field(" ".join(self.words.split()))
        self.values = self._placed(find_values(self.words))
        self.names = tuple(name for name in self._placed(find_names(self.words)) if not self._overlaps_a_value(name))
        self.weights: dict[Key, float] = {}
        self.occurrences: dict[Value, list[Occurrence]] = {}
        self.hits: dict[Piece, set[Key]] = defaultdict(set)
        stated = terms_of(_blanked(self.words, claim.start, phrases))
        self.credit_terms = naming = terms_of(self.words) - stated
        self._add(find_values(claim.background), terms_of(claim.background), _BACKGROUND_WEIGHT)
        self._add([value for value in self.values if self.names_a_source(value)], naming, _CREDIT_WEIGHT)
        self.subject_values = find_values(f"{'' if cues.points_elsewhere(self.words) else claim.topic} {claim.subject}")
        self.subject_identifiers = [value for value in self.subject_values if identifies(value)]
        self.scope_terms = terms_of(claim.background) if claim.scopes else frozenset()
        self._is_about_now = not (
            cues.looks_back(self.words) or cues.names_the_old(f"{claim.subject} {claim.background}")
        )
        stated_values = [value for value in self.values if not self.names_a_source(value)]
        self.terms = terms_of(claim.text) - naming
        self._add([*self.subject_values, *stated_values], self.terms, 1.0)
        self.own_keys: frozenset[Key] = frozenset({*self.terms, *naming, *self.values, *self.subject_values})
        self._total = self.weight_of(self.weights) or 1.0
        self._row_keys: dict[Row, set[Key]] = defaultdict(set)
        self.hits_by_source: dict[Source, list[Piece]] = {}
        for piece, keys in self.hits.items():
            self._row_keys[piece.row] |= keys
            self.hits_by_source.setdefault(index.source_of[piece], []).append(piece)

    def names_a_source(self, value: Value) -> bool:
        return any(start <= value.start < end for start, end in self._phrases)

    def mentions(self, piece: Piece, found: Value) -> bool:
        """Whether this value of a source is one that the claim gives."""
        places = (place for value in (*self.values, *self.subject_values) for place in self.occurrences[value])
        return any(place.piece is piece and place.value == found for place in places)

    def words_between(self, first: Value | None, second: Value) -> str:
        """From the claim's start, without `first`."""
        return self.words[first.end - self.claim.start if first else 0 : second.start - self.claim.start]

    def successor(self, piece: Piece) -> Piece | None:
        """What a later call put in place of this field, unless the claim is about the past or gives that too."""
        newer = self.index.superseded.get(piece) if self._is_about_now else None
        return None if newer is None or any(self.mentions(newer, value) for value in newer.values) else newer

    def weight_of(self, keys: Iterable[Key]) -> float:
        # Sorted, because the order of a set varies between processes and the sum must not.
        return sum(sorted(self.weights[key] for key in keys))

    def share(self, keys: Iterable[Key]) -> float:
        return self.weight_of(keys) / self._total

    def keys_in(self, pieces: Iterable[Piece]) -> set[Key]:
        return {key for piece in pieces for key in self.hits.get(piece, ())}

    def keys_about(self, row: Row) -> set[Key]:
        """The keys in a row and in the rows that it belongs to."""
        return {key for part in row.lineage() for key in self._row_keys.get(part, ())}

    def _placed(self, values: Iterable[Value]) -> tuple[Value, ...]:
        return tuple(replace(v, start=v.start + self.claim.start, end=v.end + self.claim.start) for v in values)

    def _overlaps_a_value(self, name: Value) -> bool:
        return any(value.start < name.end and name.start < value.end for value in self.values)

    def _add(self, values: Iterable[Value], terms: Iterable[str], weight: float) -> None:
        for value in values:
            self.occurrences[value] = self.index.occurrences(value)
            pieces = [place.piece for place in self.occurrences[value]]
            self._add_key(
                value, pieces, weight * (_COUNT_WEIGHT if value.is_count and value.spelled else _VALUE_WEIGHT)
            )
        for term in sorted(terms):
            self._add_key(term, self.index.pieces_with(term), weight)

    def _add_key(self, key: Key, pieces: Sequence[Piece], weight: float) -> None:
        # A word that no source has cannot tell sources apart, and is often just a paraphrase.
        self.weights[key] = weight * (self.index.rarity(len(pieces)) if pieces else 0.5)
        for piece in pieces:
            self.hits[piece].add(key)


def _blanked(text: str, offset: int, spans: Iterable[Span]) -> str:
    for start, end in spans:
        start, end = max(start - offset, 0), min(end - offset, len(text))
        if start < end:
            text = text[:start] + " " * (end - start) + text[end:]
    return text
