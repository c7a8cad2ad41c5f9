"""From a claim to its evidence: the likeliest first, and once more if that leaves doubt."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from heapq import nlargest

from sourcedesk.core.models.protocols import Vectors
from sourcedesk.core.sources import Piece, Source
from sourcedesk.core.text import cues
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.match import equals
from sourcedesk.core.verify.arithmetic.recompute import Recomputer
from sourcedesk.core.verify.arithmetic.search import Derivation, Operand, is_precise
from sourcedesk.core.verify.arithmetic.written import restatement, written_sum
from sourcedesk.core.verify.retrieval.changes import change_to, was_retried
from sourcedesk.core.verify.retrieval.columns import columns_for
from sourcedesk.core.verify.retrieval.context import helpful_with, needed_with, status_of
from sourcedesk.core.verify.retrieval.cover import cover
from sourcedesk.core.verify.retrieval.evidence import Evidence, Excerpt, Lookup
from sourcedesk.core.verify.retrieval.lookup import FieldFinder
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.retrieval.relevance import Relevance

_BUDGET, _WIDER_BUDGET, _MOST = 75, 170, 260
_NUMBERED = r"(?:\b(?:ID|Id|[Ss]tep|[Oo]ption|Point|Item|Rank|No\.):? |#)"
_RANKED = 5
_AS_GOOD = 0.85
_COINCIDENCE = 0.3
_SHOWN_RIVALS = 2
_COMPARED_VALUES = 24
"""In a longer listing the rest are only looked for, which keeps the work in proportion."""


class Retriever:
    def __init__(self, relevance: Relevance, vectors: Vectors, figures: Sequence[Operand]) -> None:
        """`figures` are those of the claims around this one, nearest first. A total is usually of them."""
        self.query, self._relevance, self._figures = relevance.query, relevance, figures
        self._similarity = relevance.similarities(vectors)
        self._source_of = self.query.index.source_of
        self._usable = dict.fromkeys(source for source in self.query.index.sources if source.pieces)
        nearest: dict[Source, float] = {}
        for piece, similarity in self._similarity.items():
            nearest[self._source_of[piece]] = max(nearest.get(self._source_of[piece], 0.0), similarity)
        scores = {
            source: round(0.75 * relevance.score(source) + 0.25 * nearest.get(source, 0.0), 4)
            for source in (*nearest, *relevance.candidates)
        }
        self.credited = [source for source in self.query.credited() if source.pieces]
        self.credited.sort(key=lambda source: -scores.get(source, 0.0))
        ranked = [*nlargest(_RANKED, scores, key=scores.__getitem__), *self.credited[:_RANKED]]
        self.ranking = {source: scores.get(source, 0.0) for source in ranked}
        """The likeliest sources and the credited ones, each with its score."""

    def first(self) -> Evidence | None:
        """From the credited sources, if they are named exactly or fit about as well as any. Else from all."""
        if not self.ranking:
            return None
        fits = self.credited and self.ranking[self.credited[0]] >= _AS_GOOD * max(self.ranking.values())
        if self.credited and self.query.credit.is_exact:
            return self._evidence(self.credited)
        return self._evidence(self._usable, self._cover(self.credited[:3]) if fits else self._cover(self._usable))

    def second(self, first: Evidence) -> Evidence | None:
        """The other side of a credit, or else the first evidence with more around it."""
        if self.credited and first.sources[0] not in self.credited:
            return self._evidence(self.credited[:3])
        if self.credited and (others := dict.fromkeys(s for s in self._usable if s not in self.credited)):
            elsewhere = self._cover(others)
            is_promising = self.query.share(self.query.keys_in(elsewhere)) >= 0.8 * self.query.share(
                self.query.keys_in(first.covering)
            )
            if elsewhere and is_promising:
                return self._evidence(others, elsewhere)
        wider = self.widened(first)
        return wider if len(wider.pieces) > len(first.pieces) else None

    def _cover(self, sources: Collection[Source]) -> list[Piece]:
        return cover(self._relevance, sources, self._similarity)

    @cached_property
    def _runners_up(self) -> list[Excerpt]:
        likeliest = (source for source in list(self.ranking)[:4] if not was_retried(self.query, source))
        return [Excerpt(source, tuple(self._cover([source]))) for source in likeliest]

    def _evidence(self, sources: Collection[Source], covering: list[Piece] | None = None) -> Evidence:
        query = self.query
        covering = covering or self._cover(sources)
        lookups = self._lookups(sources, covering)
        shown = [*covering, *(lookup.place.piece for lookup in lookups if lookup.place)]
        rivals = nlargest(_SHOWN_RIVALS, (lookup.rival for lookup in lookups if lookup.rival), key=lambda r: r.lead)
        shown += [*(rival.place.piece for rival in rivals), *[x.beside for x in lookups if x.beside][:1]]
        shown += [x.later for x in lookups if x.later][:2]
        sums = [lookup.derivation.operands for lookup in lookups if lookup.derivation]
        shown += [operand.piece for operands in sums[:2] if len(operands) <= 3 for operand in operands if operand.piece]
        shown = _within([], shown + self._record_beside(shown, sources), _MOST)
        shown = _within(shown, self._change_beside(shown, sources), _MOST)
        shown = _within(shown, needed_with(query, shown), _MOST)
        budget = _BUDGET + 2 * len(query.claim.text.split())
        shown = _within(shown, helpful_with(query, covering, self._similarity), budget)
        counts = any(x.value.is_count and (x.derivation or x.fit < _COINCIDENCE) for x in lookups)
        columns = columns_for(query, covering, self._similarity, counts)
        similarity = max(self._similarity.get(piece, 0.0) for piece in shown)
        return Evidence(
            self._main_first(self._excerpts(shown), covering), tuple(lookups), columns, tuple(covering), similarity
        )

    def _record_beside(self, shown: Sequence[Piece], sources: Collection[Source]) -> list[Piece]:
        """What was asked for or laid down is read beside what a tool returned, and an action beside its call."""
        tools = [source for source in sources if source.role == "tool"]
        if cues.tells_of_an_action(self.query.claim.text):
            tools = [source for source in tools if source.writes] or tools
        if not tools or any(self._source_of[piece] in tools for piece in shown):
            return []
        likeliest = max(reversed(tools), key=self._relevance.score)
        return _within([], self._cover([likeliest])[:3], 45)

    def _change_beside(self, shown: Sequence[Piece], sources: Collection[Source]) -> list[Piece]:
        """A record that was looked up is read beside what was done to it afterwards, if the claim may turn on that."""
        call, query = change_to(self.query, shown), self.query
        if call not in sources or call is None or not call.pieces:
            return []
        found = [piece for piece in self._relevance.candidates.get(call, ()) if not piece.is_blank]
        new = (query.keys_in(found) | terms_of(call.heading)) & query.own_keys - query.keys_in(
            piece for piece in shown if not piece.is_blank
        )
        if not new and not cues.tells_of_an_action(query.claim.text):
            return []
        return _within([], [*status_of(call), *self._cover([call])[:4]], 45)

    def widened(self, first: Evidence) -> Evidence:
        query, covering = self.query, first.covering
        more = [
            piece for excerpt in self._runners_up if excerpt.source not in first.sources for piece in excerpt.pieces[:3]
        ]
        if self.query.credit.is_exact:
            more = []
        wanted = {*first.sources, *self.ranking} if not query.credit.is_exact else set(first.sources)
        near = [piece for piece in self._similarity if self._source_of[piece] in wanted]
        near = nlargest(4, near, key=self._similarity.__getitem__)
        budget = max(_WIDER_BUDGET, sum(piece.size for piece in first.pieces) + 50)
        shown = _within(first.pieces, [*more[:5], *near], budget - 30)
        shown = _within(shown, needed_with(query, shown), budget)
        record = [field for piece in covering[:2] for field in piece.row.pieces[:40] if not field.is_prose]
        shown = _within(shown, [*helpful_with(query, covering, self._similarity), *record], budget)
        return replace(first, excerpts=self._excerpts(shown))

    def _main_first(self, excerpts: Sequence[Excerpt], covering: Sequence[Piece]) -> tuple[Excerpt, ...]:
        """The main source has most of the claim. Where that is close, the credited one or the first found is."""

        def weight(excerpt: Excerpt) -> float:
            keys = self.query.keys_in(piece for piece in excerpt.pieces if piece in covering)
            favour = (1.3 if excerpt is excerpts[0] else 1.0) * (1.4 if excerpt.source in self.credited else 1.0)
            return (self.query.share(keys) + 0.05) * favour * self._relevance.trust(excerpt.pieces[0]) ** 2

        main = max(excerpts, key=weight)
        return (main, *(excerpt for excerpt in excerpts if excerpt is not main))

    def _excerpts(self, pieces: Iterable[Piece]) -> tuple[Excerpt, ...]:
        by_source: dict[Source, list[Piece]] = {}
        for piece in pieces:
            by_source.setdefault(self._source_of[piece], []).append(piece)
        return tuple(Excerpt(source, tuple(pieces)) for source, pieces in by_source.items())

    def _lookups(self, sources: Collection[Source], covering: Sequence[Piece]) -> list[Lookup]:
        query = self.query
        finder = FieldFinder(self._relevance, sources, covering, self._similarity)
        lookups = [
            _as_written(query, finder.look_up(value, at < _COMPARED_VALUES)) for at, value in enumerate(query.values)
        ]
        if any(map(_may_be_a_sum, lookups)):
            places = (lookup.rival.place.piece for lookup in lookups if lookup.rival)
            excerpts = self._excerpts(dict.fromkeys([*covering, *places]))
            recomputer = Recomputer(query, excerpts, self._runners_up, self._figures)
            lookups = [self._recomputed(lookup, recomputer) for lookup in lookups]
            # One sum may build on another, in either order.
            if recomputer.recomputed:
                lookups = [self._recomputed(x, recomputer) if x.is_missing else x for x in lookups]
        return lookups + [lookup for field in covering if (lookup := finder.look_up_words(field))]

    def _recomputed(self, lookup: Lookup, recomputer: Recomputer) -> Lookup:
        numbers_a_thing = re.search(rf"{_NUMBERED}{re.escape(lookup.value.text)}(?![\d.,]\d|\w)", self.query.claim.text)
        if not _may_be_a_sum(lookup) or numbers_a_thing:
            return lookup
        value, rival, text = lookup.value, lookup.rival, self.query.words
        is_stated = lookup.place is not None and lookup.fit >= _COINCIDENCE
        if value.is_count and rival and rival.is_named and rival.lead > _COINCIDENCE:
            return lookup
        outcome = recomputer.recompute(value, narrowly=is_stated)
        # Where a field or the obvious sum plainly gives another figure, a sum that happens to match is no excuse.
        is_misquoted = (
            rival and rival.is_named and not (cues.adds(text) or cues.subtracts(text) or cues.multiplies(text))
        )
        is_a_slip = is_misquoted or (outcome is not None and not is_precise(value))
        if not isinstance(outcome, Derivation) and not is_a_slip and lookup.place is None:
            outcome = recomputer.recompute_unprompted(value) or outcome
        if not isinstance(outcome, Derivation):
            return replace(lookup, near_miss=outcome)
        if is_stated:
            return replace(lookup, derivation=outcome)
        return Lookup(value, rival=rival if rival and rival.is_named else None, derivation=outcome)


def _as_written(query: Query, lookup: Lookup) -> Lookup:
    """The result of a sum that the claim writes out is right or wrong by that sum alone."""
    result = written_sum(query, lookup.value) if lookup.value.kind == "number" and "=" in query.words else None
    if result is None and (converted := restatement(query, lookup.value)):
        # Where it does not fit, the bracket may give another measure, as in "5 km (20 m of climb)".
        result = converted if equals(lookup.value, converted.number, converted.unit) else None
    if result is None:
        return lookup
    if not equals(lookup.value, result.number, result.unit):
        return replace(lookup, near_miss=result, is_written_out=True) if lookup.place is None else lookup
    working = Derivation(f"{result.expression} = {lookup.value.text}", result.operands)
    return Lookup(lookup.value, derivation=working, is_written_out=True)


def _may_be_a_sum(lookup: Lookup) -> bool:
    """It is nowhere, or only where it seems to mean something else."""
    is_stated = lookup.place is not None and lookup.fit >= _COINCIDENCE and lookup.rival is None
    return lookup.value.kind != "identifier" and not is_stated and not lookup.is_written_out


def _within(shown: Sequence[Piece], more: Iterable[Piece], budget: int) -> list[Piece]:
    pieces, size = dict.fromkeys(shown), sum(piece.size for piece in shown)
    for piece in more:
        if piece not in pieces and (size + piece.size <= budget or not pieces):
            pieces[piece] = None
            size += piece.size
    return list(pieces)
