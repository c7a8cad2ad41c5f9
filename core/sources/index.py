"""Where each word and value occurs in a trace's sources."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from sourcedesk.core.sources import Piece, Source
from sourcedesk.core.sources.versions import find_superseded
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.match import bears_out
from sourcedesk.core.values.value import Value

_NEAR = 0.55


class Occurrence(NamedTuple):
    piece: Piece
    value: Value
    in_label: bool = False


class EvidenceIndex:
    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources = sources
        self.source_of = {piece: source for source in sources for piece in source.pieces}
        self.superseded = find_superseded(sources)
        self.writers = [source for source in sources if source.writes and not source.is_error]
        self._by_term: dict[str, list[Piece]] = defaultdict(list)
        self._by_field: dict[tuple[str, str], list[Piece]] = defaultdict(list)
        self._by_heading: dict[str, list[Source]] = defaultdict(list)
        for source in sources:
            for term in terms_of(source.heading) if source.role == "tool" else ():
                self._by_heading[term].append(source)
        self._calls = Counter(s.tool for s in sources if s.role == "tool" and s.document_id is None)
        by_value: dict[Value, list[Occurrence]] = defaultdict(list)
        for piece, source in self.source_of.items():
            for term in piece.text_terms | piece.label_terms:
                self._by_term[term].append(piece)
            if piece.label and not piece.is_prose:
                self._by_field[source.tool, piece.label].append(piece)
            for in_label, values in ((False, piece.values), (True, piece.label_values)):
                for value in values:
                    by_value[replace(value, start=0, end=0)].append(Occurrence(piece, value, in_label))
        self._others = [(value, found) for value, found in by_value.items() if value.kind != "number"]
        self._numbers = [(value, found) for value, found in by_value.items() if value.kind == "number"]
        self._sizes = sorted((size, at) for at, (value, _) in enumerate(self._numbers) for size in _sizes(value))

    def pieces_with(self, term: str) -> Sequence[Piece]:
        return self._by_term.get(term, ())

    def sources_called(self, term: str) -> Sequence[Source]:
        """Those with this word in the name of their tool or in their title."""
        return self._by_heading.get(term, ())

    def has_a_twin(self, source: Source) -> bool:
        """Another call of the same tool, from which only its arguments may tell it."""
        return source.document_id is None and self._calls[source.tool] > 1

    def column(self, piece: Piece) -> Sequence[Piece]:
        """The same field in every row that this tool returned, in any of its calls."""
        return self._by_field.get((self.source_of[piece].tool, piece.label), ())

    def rarity(self, occurrences: int) -> float:
        """From near 0 for a word that is in every piece, to 1 for a word that is in one or none."""
        return math.log(1 + (len(self.source_of) + 8) / max(occurrences, 1)) / math.log(len(self.source_of) + 9)

    def occurrences(self, claimed: Value) -> list[Occurrence]:
        near = {at for size in _sizes(claimed) for at in self._near(size)} if claimed.kind == "number" else set()
        candidates = [*(self._numbers[at] for at in sorted(near)), *self._others]
        return [place for value, places in candidates if bears_out(value, claimed) for place in places]

    def _near(self, size: float) -> Iterator[int]:
        low = bisect_left(self._sizes, (size * (1 - _NEAR), -1))
        high = bisect_right(self._sizes, (size * (1 + _NEAR), len(self._numbers)))
        return (at for _, at in self._sizes[low:high])


def _sizes(value: Value) -> set[float]:
    sizes = {abs(number) for number in (value.number, *value.readings)}
    if value.unit and value.unit.dimension == "fahrenheit":
        return sizes | {abs(value.number - 32) / 1.8}
    return sizes | {size * value.unit.factor for size in sizes} if value.unit else sizes
