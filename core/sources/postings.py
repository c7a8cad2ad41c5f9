"""The pieces of consecutive sources by word, field and value. A conversation's turn adds those of its own calls."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from sourcedesk.core.pacing import checkpoint
from sourcedesk.core.sources.source import Piece, Source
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


class Postings:
    """Traces and threads share these, so nothing may change them."""

    def __init__(self, sources: list[Source]) -> None:
        self.sources = sources
        self.source_of = {piece: source for source in sources for piece in source.pieces}
        self.by_term: dict[str, list[Piece]] = defaultdict(list)
        self.by_field: dict[tuple[str, str], list[Piece]] = defaultdict(list)
        by_value: dict[Hashable, list[Occurrence]] = defaultdict(list)
        for piece, source in self.source_of.items():
            checkpoint()
            for term in piece.text_terms | piece.label_terms:
                self.by_term[term].append(piece)
            if piece.label and not piece.is_prose:
                self.by_field[source.tool, piece.label].append(piece)
            for in_label, values in ((False, piece.values), (True, piece.label_values)):
                for value in values:
                    by_value[value.unplaced].append(Occurrence(piece, value, in_label))
        self._places = list(by_value.values())
        self._lookup = ValueLookup([places[0].value for places in self._places])

    def bearing_out(self, claimed: Value) -> list[list[Occurrence]]:
        """For each value that does, its places."""
        return [self._places[at] for at in self._lookup.bearing_out(claimed)]


def postings_of(sources: Sequence[Source]) -> Iterator[Postings]:
    """In order. Those that an earlier turn made are used again."""
    # The user's words change with every turn, so they are kept apart from the calls.
    for _, alike in groupby(sources, lambda source: source.role):
        run, at, unread = list(alike), 0, 0
        while at < len(run):
            known = run[at].postings
            if known and known.sources == run[at : at + len(known.sources)]:
                yield from _new_postings(run[unread:at])
                yield known
                at = unread = at + len(known.sources)
            else:
                at += 1
        yield from _new_postings(run[unread:])


def _new_postings(sources: list[Source]) -> Iterator[Postings]:
    if sources:
        sources[0].postings = postings = Postings(sources)
        yield postings
