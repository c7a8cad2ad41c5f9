"""Which passages of the standing documents bear on an answer's claims."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from collections.abc import Set as AbstractSet

import numpy as np
from numpy.typing import NDArray

from sourcedesk.core.knowledge.document import Document, source_id_of, source_of
from sourcedesk.core.knowledge.passages import Passage, joined, keys_of
from sourcedesk.core.sources import Source

_PASSAGES_A_CLAIM = 3
_SOME, _MOST = 0.3, 0.6
"""Shares of a claim that a passage has."""
_OF_WHAT_IS_LACKING = 0.5
"""A passage with only some of a claim must have this much of what the trace's own sources lack of it."""
_NEARLY_AS_GOOD = 0.8
_UNKNOWN_WORD = 0.3
"""What a word counts that no document has, against one that a single passage has. It is often a paraphrase."""


class Knowledge:
    """An index of documents, built once and shared between verifications and threads."""

    def __init__(self, documents: Iterable[Document] = ()) -> None:
        self.documents = tuple(documents)
        self._passages: list[tuple[Document, Passage]] = []
        positions: dict[str, list[int]] = defaultdict(list)
        for document in self.documents:
            first = len(self._passages)
            for key, found in document.index.items():
                positions[key] += [first + position for position in found] if first else found
            self._passages += ((document, passage) for passage in document.passages)
        self._positions = {key: np.array(found, dtype=np.int32) for key, found in positions.items()}

    def bears_on(self, statement: str) -> bool:
        return bool(self._select(keys_of(statement), frozenset()))

    def sources_for(self, statements: Iterable[str], others: Sequence[Source]) -> list[Source]:
        """A source for each document that bears on a statement, with only the passages that do."""
        if not self._passages:
            return []
        pieces = (piece for source in others if source.role != "user" for piece in source.pieces)
        texts = {text for piece in pieces for text in (piece.label, piece.text)}
        recorded = frozenset[str]().union(*map(keys_of, texts))
        selected: dict[Document, list[Passage]] = defaultdict(list)
        for position in sorted({at for statement in statements for at in self._select(keys_of(statement), recorded)}):
            document, passage = self._passages[position]
            selected[document].append(passage)
        taken = {source.id for source in others}
        return [
            source_of(source_id_of(document.name, taken), document.title, document.version, joined(passages))
            for document, passages in selected.items()
        ]

    def _select(self, keys: AbstractSet[str], recorded: AbstractSet[str]) -> list[int]:
        shares, supplied = self._shares(keys), self._shares(keys - recorded)
        # Where the trace has every word, one passage is enough to show that they belong together in another way.
        most = _PASSAGES_A_CLAIM if keys - recorded else 1
        fitting = np.flatnonzero((shares >= _MOST) | ((shares >= _SOME) & (supplied >= _OF_WHAT_IS_LACKING)))
        best = fitting[np.argsort(-shares[fitting], kind="stable")[:most]]
        return [int(at) for at in best if shares[at] >= _NEARLY_AS_GOOD * shares[best[0]]]

    def _shares(self, keys: AbstractSet[str]) -> NDArray[np.float64]:
        """How much of these keys each passage has. A rare one counts for more."""
        shares = np.zeros(len(self._passages))
        total = _UNKNOWN_WORD * self._rarity(1) * sum(key not in self._positions for key in keys)
        for key in sorted(key for key in keys if key in self._positions):
            found = self._positions[key]
            total += self._rarity(len(found))
            shares[found] += self._rarity(len(found))
        return shares / (total or 1.0)

    def _rarity(self, passages: int) -> float:
        return math.log(1 + (len(self._passages) + 8) / passages)
