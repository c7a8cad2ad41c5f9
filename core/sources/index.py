"""Where each word and value occurs in a trace's sources."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from sourcedesk.core.sources import Piece, Row, Source
from sourcedesk.core.sources.lists import RowList
from sourcedesk.core.sources.postings import Occurrence, postings_of
from sourcedesk.core.sources.versions import find_superseded
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.value import Value

__all__ = ["EvidenceIndex", "Occurrence"]

_MOST_ARGUMENTS = 24


class EvidenceIndex:
    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources = sources
        self._postings = list(postings_of(sources))
        self.source_of: dict[Piece, Source] = {}
        for postings in self._postings:
            self.source_of |= postings.source_of
        self.superseded = find_superseded(sources)
        self.writers = [source for source in sources if source.writes and not source.is_error]
        self.order = {source: at for at, source in enumerate(sources)}
        self.changes_to = {
            value.key: source
            for source in self.writers
            for piece in source.pieces[-_MOST_ARGUMENTS:]
            if piece.is_argument
            for value in piece.values
        }
        """By each value that was sent to a call that changed something, the last such call."""
        self._by_heading: dict[str, list[Source]] = defaultdict(list)
        for source in sources:
            for term in terms_of(source.heading) if source.role in ("tool", "knowledge") else ():
                self._by_heading[term].append(source)
        self._calls = Counter(s.tool for s in sources if s.role == "tool" and s.document_id is None)
        self._by_term: dict[str, list[Piece]] = {}
        self._by_field: dict[tuple[str, str], list[Piece]] = {}
        self._lists: dict[tuple[Row, str], RowList] = {}
        self._occurrences: dict[Hashable, list[Occurrence]] = {}

    def pieces_with(self, term: str) -> Sequence[Piece]:
        if term not in self._by_term:
            self._by_term[term] = [piece for each in self._postings for piece in each.by_term.get(term, ())]
        return self._by_term[term]

    def sources_called(self, term: str) -> Sequence[Source]:
        """Those with this word in the name of their tool or in their title."""
        return self._by_heading.get(term, ())

    def has_a_twin(self, source: Source) -> bool:
        """Another call of the same tool, from which only its arguments may tell it."""
        return source.document_id is None and self._calls[source.tool] > 1

    def column(self, piece: Piece) -> Sequence[Piece]:
        """The same field in every row that this tool returned, in any of its calls."""
        key = self.source_of[piece].tool, piece.label
        if key not in self._by_field:
            self._by_field[key] = [field for each in self._postings for field in each.by_field.get(key, ())]
        return self._by_field[key]

    def list_of(self, row: Row) -> RowList:
        key = row.parent or row, row.name
        if key not in self._lists:
            self._lists[key] = RowList(row.siblings())
        return self._lists[key]

    def rarity(self, occurrences: int) -> float:
        """From near 0 for a word that is in every piece, to 1 for a word that is in one or none."""
        return math.log(1 + (len(self.source_of) + 8) / max(occurrences, 1)) / math.log(len(self.source_of) + 9)

    def occurrences(self, claimed: Value) -> list[Occurrence]:
        """Every place that bears this value out. The list is shared between callers, who must not change it."""
        if (key := claimed.unplaced) not in self._occurrences:
            by_value: dict[Hashable, list[Occurrence]] = defaultdict(list)
            for places in (places for each in self._postings for places in each.bearing_out(claimed)):
                by_value[places[0].value.unplaced] += places
            # A number is borne out by numbers first, and then by the dates and codes that have its digits.
            ordered = sorted(by_value.values(), key=lambda places: claimed.kind == "number" != places[0].value.kind)
            self._occurrences[key] = [place for places in ordered for place in places]
        return self._occurrences[key]
