"""Routing: the few sources most likely to bear on a claim, each with its own excerpt."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from heapq import nlargest

from sourcedesk.core.models.protocols import Vectors
from sourcedesk.core.sources import Piece, Source
from sourcedesk.core.text import cues
from sourcedesk.core.text.words import shorten, terms_of
from sourcedesk.core.verify.retrieval.excerpt import choose_excerpt
from sourcedesk.core.verify.retrieval.query import Key, Query

_SHORTLIST = 4
_EMBEDDED_WHOLE = 40
_EMBEDDED_OF_A_LONG_SOURCE = 6
_CONSIDERED_PIECES = 200
_CODE = re.compile(r"\b[A-Z]{3,6}\b")


@dataclass(frozen=True)
class Route:
    source: Source
    pieces: tuple[Piece, ...] = ()
    """The excerpt, most telling piece first."""
    keys: frozenset[Key] = frozenset()
    similarity: float = 0.0
    score: float = 0.0


def gist(piece: Piece) -> str:
    """What is embedded for a piece. A figure has no meaning to an embedding, so its field's name stands alone."""
    if piece.is_prose:
        return shorten(piece.text, 48)
    has_words = re.search(r"[a-z]{3}|^[A-Z_]{4,}$", piece.text) and piece.text not in ("true", "false", "null")
    return f"{piece.label}: {shorten(piece.text, 16)}" if has_words else piece.label or "value"


class Shortlist:
    """Sources picked by words and values, which the embeddings then put in order."""

    def __init__(self, query: Query, wanted: Collection[Source], passed_over: Collection[Source]) -> None:
        self._query = query
        hit = query.hits_by_source
        self._hit = {source: nlargest(_CONSIDERED_PIECES, pieces, key=self._promise) for source, pieces in hit.items()}
        about_others = set(passed_over).difference(wanted)
        overlap = {s: self._overlap(s) for s in query.index.sources if s.pieces and s not in about_others}
        best = max(overlap.values(), default=0.0)
        # Where the words find little, the claim is a paraphrase and the embeddings get more to choose from.
        count, floor = (_SHORTLIST, 0.4 * best) if best > 0.3 else (2 * _SHORTLIST, 0.0)
        likely = [source for source in nlargest(count, overlap, key=overlap.__getitem__) if overlap[source] >= floor]
        credited = nlargest(_SHORTLIST, (source for source in wanted if source.pieces), key=overlap.__getitem__)
        empty = [source for source in overlap if source.is_empty][:2] if cues.denies(query.claim.text) else []
        sources = (*likely, *credited, *empty, *self._with_other_values(likely, overlap))
        self._embedded = {source: self._worth_embedding(source) for source in sources}

    def texts(self) -> list[str]:
        return [self._query.claim.text, *(gist(piece) for pieces in self._embedded.values() for piece in pieces)]

    def routes(self, vectors: Vectors) -> list[Route]:
        routes = [self._route(source, vectors) for source in self._embedded]
        return sorted(routes, key=lambda route: -route.score)

    def _with_other_values(self, chosen: Sequence[Source], overlap: Mapping[Source, float]) -> list[Source]:
        """For each value or code that none of `chosen` has, the likeliest source that has it."""
        query, found = self._query, []
        places = [[place.piece for place in query.occurrences[value]] for value in query.values if not value.is_count]
        codes = terms_of(" ".join(_CODE.findall(query.words)))
        for pieces in (*places, *map(query.index.pieces_with, sorted(codes))):
            sources = (query.index.source_of[piece] for piece in pieces)
            having = dict.fromkeys(source for source in sources if source in overlap)
            if having and not any(source in having for source in chosen):
                found.append(max(having, key=overlap.__getitem__))
        return found[:2]

    def _promise(self, piece: Piece) -> tuple[float, float, int]:
        query = self._query
        return query.weight_of(query.hits[piece]), query.weight_of(query.keys_about(piece.row)), -piece.position

    def _named_keys(self, source: Source) -> set[Key]:
        return {term for term in terms_of(source.heading) if term in self._query.weights}

    def _overlap(self, source: Source) -> float:
        pieces = self._hit.get(source, [])
        keys = self._query.keys_in(pieces) | self._named_keys(source)
        return 0.7 * self._query.share(keys) + 0.3 * self._query.share(self._query.keys_in(pieces[:2]))

    def _worth_embedding(self, source: Source) -> Sequence[Piece]:
        if len(source.pieces) <= 4 * _EMBEDDED_WHOLE and len(set(map(gist, source.pieces))) <= _EMBEDDED_WHOLE:
            return source.pieces
        return (self._hit.get(source) or source.pieces)[:_EMBEDDED_OF_A_LONG_SOURCE]

    def _route(self, source: Source, vectors: Vectors) -> Route:
        query = self._query
        claim = vectors[query.claim.text]
        similarity = {piece: round(float(vectors[gist(piece)] @ claim), 3) for piece in self._embedded[source]}
        pieces = choose_excerpt(query, source, self._hit.get(source, []), similarity)
        keys = query.keys_in(pieces) | self._named_keys(source)
        together = max(
            query.share(query.keys_in([p]) if p.is_prose else query.keys_about(p.row) & keys) for p in pieces
        )
        nearest = max(similarity.values())
        score = 0.5 * query.share(keys) + 0.25 * together + 0.25 * max(nearest, 0.0)
        # A request resembles its answer, and a failed call resembles the call that worked.
        # A system prompt has most of the words of the agent's trade.
        discount = 0.85 if source.role != "tool" or source.is_error else 1.0
        return Route(source, tuple(pieces), frozenset(keys), nearest, round(score * discount, 4))
