"""How well each sentence and field fits a claim, going by its own words and by those of its record."""

import math
import re
from collections import defaultdict
from collections.abc import Collection
from heapq import nlargest

from sourcedesk.core.models.protocols import Vectors
from sourcedesk.core.sources import Piece, Row, Source
from sourcedesk.core.text import cues
from sourcedesk.core.text.words import shorten, terms_of
from sourcedesk.core.verify.retrieval.query import Key, Query
from sourcedesk.core.verify.retrieval.recorded import is_settled_by_records

# How far a key counts for a piece when it stands near it and not in it.
_IN_THE_ROW, _IN_PROSE, _IN_A_PARENT, _IN_A_CHILD, _IN_THE_HEADING, _SENTENCE_BEFORE = 0.9, 0.35, 0.85, 0.45, 0.6, 0.55
_CANDIDATES, _CANDIDATES_A_SOURCE = 240, 60
_EMBEDDED_SOURCES, _EMBEDDED_WHOLE, _EMBEDDED_OF_A_LONG_SOURCE = 4, 40, 8
_LONGEST_NAME = 6
_TENTATIVE = terms_of("preview draft simulated quote estimate")

Levels = dict[Key, float]


def gist(piece: Piece) -> str:
    """What is embedded for a piece. A figure has no meaning to an embedding, so its field's name stands alone."""
    if piece.is_prose:
        return shorten(piece.text, 48)
    has_words = re.search(r"[a-z]{3}|^[A-Z_]{4,}$", piece.text) and piece.text not in ("true", "false", "null")
    return f"{piece.label}: {shorten(piece.text, 12)}" if has_words else piece.label or "value"


class Relevance:
    def __init__(self, query: Query) -> None:
        self.query = query
        self._own: dict[Row, Levels] = defaultdict(dict)
        self._below: dict[Row, set[Key]] = defaultdict(set)
        self._around: dict[Row, Levels] = {}
        self._fits: dict[Piece, float] = {}
        for piece, keys in query.hits.items():
            names_its_row = piece.is_heading or (not piece.is_prose and piece.text.count(" ") < _LONGEST_NAME)
            _raise(self._own[piece.row], keys, _IN_THE_ROW if names_its_row else _IN_PROSE)
            if piece.row.parent and not piece.is_prose:
                self._below[piece.row.parent] |= keys
        self._trust, self._denies = _trust_in_sources(query), cues.denies(query.words)
        by_source: dict[Source, list[Piece]] = defaultdict(list)
        for piece in nlargest(_CANDIDATES, query.hits, key=self._promise):
            by_source[query.index.source_of[piece]].append(piece)
        self.candidates = {source: pieces[:_CANDIDATES_A_SOURCE] for source, pieces in by_source.items()}
        """By source, the pieces that share anything with the claim, the most promising first."""
        self.embedded = [piece for source in self._likely_sources() for piece in self._worth_embedding(source)]

    def texts(self) -> list[str]:
        """What has to be embedded."""
        return [self.query.claim.text, *map(gist, self.embedded)]

    def similarities(self, vectors: Vectors) -> dict[Piece, float]:
        claim = vectors[self.query.claim.text]
        return {piece: round(float(vectors[gist(piece)] @ claim), 3) for piece in self.embedded}

    def fit(self, piece: Piece, masked: Collection[Key] = ()) -> float:
        """The share of the claim that the piece and its surroundings have. A masked key counts nowhere."""
        if masked:
            return self._weighed(self.levels(piece), masked)
        if piece not in self._fits:
            self._fits[piece] = self._weighed(self.levels(piece), ())
        return self._fits[piece]

    def row_fit(self, piece: Piece, masked: Collection[Key]) -> float:
        """The same for every field of a row."""
        return self._weighed(self.levels(piece) if piece.is_prose else self.row_levels(piece), masked)

    def levels(self, piece: Piece) -> Levels:
        levels = dict(self.row_levels(piece))
        if piece.is_prose and piece.position:
            before = self.query.index.source_of[piece].pieces[piece.position - 1]
            _raise(levels, self.query.hits.get(before, ()), _SENTENCE_BEFORE)
        return levels | dict.fromkeys(self.query.hits.get(piece, ()), 1.0)

    def trust(self, piece: Piece) -> float:
        """What came back ranks above what was asked for, and a record's latest state above an earlier one."""
        is_outdated = self.query.is_about_now and piece in self.query.index.superseded
        is_blank = piece.is_blank and not self._denies
        return self._trust[self.query.index.source_of[piece]] * (
            0.8 if piece.is_argument or is_outdated or is_blank else 1.0
        )

    def score(self, source: Source) -> float:
        """From 0 to 1, how much of the claim a few of its pieces cover."""
        pieces, query = self.candidates.get(source, []), self.query
        keys = query.keys_in(pieces[:12]) | (terms_of(source.heading) & query.terms)
        together = min(self.fit(pieces[0]), 1.0) if pieces else 0.0
        return (0.5 * query.share(keys) + 0.5 * together) * min(self._trust[source], 1.0)

    def _promise(self, piece: Piece) -> tuple[float, int]:
        own = self.query.weight_of(self.query.hits[piece]) / self.query.total
        return (own + self.fit(piece)) * self.trust(piece), -piece.position

    def _weighed(self, levels: Levels, masked: Collection[Key]) -> float:
        weights = self.query.weights
        total = self.query.total - math.fsum(weights[key] for key in masked if key in self.query.own_keys)
        return math.fsum(weights[key] * level for key, level in levels.items() if key not in masked) / max(total, 1.0)

    def row_levels(self, piece: Piece) -> Levels:
        if piece.row not in self._around:
            heading = terms_of(self.query.index.source_of[piece].heading)
            levels: Levels = {term: _IN_THE_HEADING for term in heading if term in self.query.weights}
            for depth, row in enumerate(piece.row.lineage()):
                for key, level in self._own.get(row, {}).items():
                    _raise(levels, (key,), level * (_IN_A_PARENT if depth else 1.0))
            _raise(levels, self._below.get(piece.row, ()), _IN_A_CHILD)
            self._around[piece.row] = levels
        return self._around[piece.row]

    def _likely_sources(self) -> list[Source]:
        scores = {source: self.score(source) for source in self._trust}
        best = max(scores.values(), default=0.0)
        # Where the words find little, the claim is a paraphrase and the embeddings get more to choose from.
        count, floor = (_EMBEDDED_SOURCES, 0.5 * best) if best > 0.3 else (2 * _EMBEDDED_SOURCES, 0.0)
        likely = [source for source in nlargest(count, scores, key=scores.__getitem__) if scores[source] >= floor]
        credit = self.query.credit
        named = [max(name.fit, key=name.fit.__getitem__) for name in credit.likely if name.fit]
        credited = [source for source in (*credit.cited, *named) if source in scores]
        return list(dict.fromkeys([*likely, *nlargest(_EMBEDDED_SOURCES, credited, key=scores.__getitem__)]))

    def _worth_embedding(self, source: Source) -> list[Piece]:
        if len(source.pieces) <= 4 * _EMBEDDED_WHOLE and len(set(map(gist, source.pieces))) <= _EMBEDDED_WHOLE:
            return source.pieces
        best = (self.candidates.get(source) or source.pieces)[:_EMBEDDED_OF_A_LONG_SOURCE]
        return list(dict.fromkeys([*best, *(field for field in best[0].row.pieces[:16] if not field.is_prose)]))


def _raise(levels: Levels, keys: Collection[Key], level: float) -> None:
    for key in keys:
        if levels.get(key, 0.0) < level:
            levels[key] = level


def _trust_in_sources(query: Query) -> dict[Source, float]:
    text, sources = query.claim.text, [source for source in query.index.sources if source.pieces]
    is_a_failure, is_an_action = cues.tells_of_failure(text), cues.tells_of_an_action(text)
    last_of_tool = {source.tool: source for source in sources if not source.is_error}
    trust = {}
    has_documents = any(source.role == "knowledge" for source in sources)
    in_documents = 0.25 if has_documents and (cues.tells_of_this_case(text) or is_settled_by_records(query)) else 0.8
    # Documents come last, so leaving them out of the count keeps each call's recency as it is without them.
    count = sum(source.role != "knowledge" for source in sources)
    for at, source in enumerate(sources):
        if source.role == "knowledge":
            trust[source] = in_documents
        elif source.role != "tool":
            trust[source] = 0.8 if source.role == "system" else 1.0 if cues.quotes_the_user(text) else 0.58
        elif source.is_error:
            trust[source] = 1.05 if is_a_failure else 0.8
        else:
            was_followed_up = last_of_tool[source.tool] is not source and _is_tentative(source)
            # Among calls that fit alike, the later one is the state that the answer reports.
            recency = 0.0 if source.document_id else 0.04 * at / count
            trust[source] = (0.9 if was_followed_up else 1.12 if is_an_action and source.writes else 1.0) + recency
    return trust


def _is_tentative(source: Source) -> bool:
    return any(piece.text_terms and piece.text_terms <= _TENTATIVE for piece in source.pieces[:6])
