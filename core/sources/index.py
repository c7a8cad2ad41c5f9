"""Where each word and value occurs in a trace's sources."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sourcedesk.core.sources import Piece, Row, Source
from sourcedesk.core.sources.lists import RowList
from sourcedesk.core.sources.versions import find_superseded
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.lookup import ValueLookup
from sourcedesk.core.values.value import Value


class Occurrence(NamedTuple):
    piece: Piece
    value: Value
    in_label: bool = False

    @property
    def name(self) -> frozenset[str]:
        """What its source calls the value: its field, or in a sentence the words around it."""
        piece, value = self.piece, self.value
        if not piece.is_prose or self.in_label:
            return piece.label_terms
        before = max([value.start - 50, 0, *(other.end for other in piece.values[:40] if other.end <= value.start)])
        following = re.split(r"[,;(\d]", piece.text[value.end : value.end + 22])[0]
        return terms_of(f"{piece.text[before : value.start]} {following}")


class EvidenceIndex:
    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources = sources
        self._lists: dict[tuple[Row, str], RowList] = {}
        self.source_of = {piece: source for source in sources for piece in source.pieces}
        self.superseded = find_superseded(sources)
        self.writers = [source for source in sources if source.writes and not source.is_error]
        self._by_term: dict[str, list[Piece]] = defaultdict(list)
        self._by_field: dict[tuple[str, str], list[Piece]] = defaultdict(list)
        self._by_heading: dict[str, list[Source]] = defaultdict(list)
        for source in sources:
            for term in terms_of(source.heading) if source.role in ("tool", "knowledge") else ():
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
        self._by_value = by_value
        self._lookup = ValueLookup(list(by_value))
        self._occurrences: dict[Value, list[Occurrence]] = {}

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
        claimed = replace(claimed, start=0, end=0)
        if claimed not in self._occurrences:
            found = self._lookup.bearing_out(claimed)
            self._occurrences[claimed] = [place for value in found for place in self._by_value[value]]
        return self._occurrences[claimed]
