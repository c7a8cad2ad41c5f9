"""The few sentences and fields that together have a claim's words and values."""

import math
from collections.abc import Collection, Mapping, Sequence

from sourcedesk.core.sources import Piece, Source
from sourcedesk.core.text import cues
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.find import identifies
from sourcedesk.core.verify.retrieval.query import Key, Query
from sourcedesk.core.verify.retrieval.relevance import Relevance

_BUDGET = 120
_MOST_SOURCES = 3
_LEAST_GAIN = 0.055
_ANOTHER_ROW, _ANOTHER_SOURCE, _ANOTHER_THING = 0.7, 0.5, 0.2


def cover(relevance: Relevance, sources: Collection[Source], similarity: Mapping[Piece, float]) -> list[Piece]:
    """Greedily, preferring the record that fits the claim best, and then staying in it."""
    query, source_of = relevance.query, relevance.query.index.source_of
    hit = (piece for source in sources for piece in relevance.candidates.get(source, ()))
    candidates = list(dict.fromkeys([*hit, *(piece for piece in similarity if source_of[piece] in sources)]))
    # A heading comes with the sentences under it.
    candidates = [piece for piece in candidates if not piece.is_heading] or candidates
    candidates = candidates or [piece for source in list(sources)[:1] for piece in source.pieces[:1]]
    trust = {piece: relevance.trust(piece) for piece in candidates}
    chosen: list[Piece] = []
    used: set[Source] = set()
    covered: set[Key] = set()
    asked: set[Key] = set()

    def first_gain(piece: Piece) -> float:
        own = query.share(query.hits.get(piece, ()))
        closeness = similarity.get(piece, 0.0) * (0.45 if piece.is_prose else 0.3)
        return (relevance.fit(piece) + 0.35 * own + closeness) * math.pow(trust[piece], 1.5) / (1 + piece.size / 600)

    def gain(piece: Piece) -> float:
        keys = query.own_keys & (query.hits.get(piece, set()) - covered)
        keys = keys if source_of[piece].role == "tool" and not piece.is_blank else keys - asked
        if not (new := query.share(keys)) or (source_of[piece] not in used and _is_a_stray(query, piece, keys, used)):
            return 0.0
        worth = new * (0.6 + relevance.fit(piece)) + 0.08 * similarity.get(piece, 0.0)
        return worth * trust[piece] * _nearness(query, piece, chosen) / (1 + piece.is_prose * piece.size / 80)

    while candidates and sum(piece.size for piece in chosen) < _BUDGET:
        best = max(candidates, key=gain if chosen else first_gain)
        if chosen and gain(best) < _LEAST_GAIN:
            break
        chosen.append(best)
        keys = query.keys_in([best, *(piece for piece in best.row.pieces[:1] if piece.is_heading)])
        if best.is_argument:
            keys -= query.keys_in(p for p in candidates if source_of[p] is source_of[best] and not p.is_argument)
        # What the user asked for, and the name of an empty field, are still looked for in the records.
        is_weak = source_of[best].role == "user" or (best.is_blank and not cues.denies(query.words))
        (asked if is_weak else covered).update(keys)
        used.add(source_of[best])
        candidates = [
            piece
            for piece in candidates
            if piece is not best
            and query.own_keys & (query.hits.get(piece, set()) - covered)
            and (len(used) < _MOST_SOURCES or source_of[piece] in used)
            # The heading of a source is shown anyway, so its words call for no other source.
            and (source_of[piece] in used or not _is_in_a_heading(query.hits[piece] - covered, used))
        ]
    return chosen


def _is_a_stray(query: Query, piece: Piece, keys: frozenset[Key], used: Collection[Source]) -> bool:
    """Too little to call for another source: one word, or talk that only shares the words of a lead-in."""
    if piece.is_prose and len(keys) == 1 and isinstance(next(iter(keys)), str):
        return True
    is_talk = query.index.source_of[piece].role in ("user", "system")
    own = {key for key in keys if key in query.own_terms or key in query.values}
    return is_talk and own != keys and _is_in_a_heading(own, used)


def _nearness(query: Query, piece: Piece, chosen: Sequence[Piece]) -> float:
    if any(
        other.row is piece.row or other.row in piece.row.lineage() or piece.row in other.row.lineage()
        for other in chosen
    ):
        return 1.0
    source, others = query.index.source_of[piece], [query.index.source_of[other] for other in chosen]
    if source in others:
        return _ANOTHER_ROW
    return _ANOTHER_THING if _is_about_another(query, source, others[0]) else _ANOTHER_SOURCE


def _is_about_another(query: Query, source: Source, main: Source) -> bool:
    """Both records open with the same kind of id, and the claim does not give this one's."""
    own, other = source.pieces[0], main.pieces[0]
    differs = own.label == other.label != "" and own.text != other.text
    is_said = any(not isinstance(key, str) for key in query.hits.get(own, ()))
    return differs and any(map(identifies, own.values)) and not is_said


def _is_in_a_heading(keys: set[Key], sources: Collection[Source]) -> bool:
    return keys <= frozenset().union(*(terms_of(source.heading) for source in sources))
