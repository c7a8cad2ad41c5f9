"""Reading a claim against two or three sources together, where it needs them.

A source that lends only its name is not needed. Joining it would let "the May report says" borrow June's figure.
"""

from collections.abc import Sequence
from dataclasses import replace

from sourcedesk.core.sources import Piece, Source
from sourcedesk.core.text import cues
from sourcedesk.core.verify.retrieval.query import Key, Query
from sourcedesk.core.verify.retrieval.routing import Route
from sourcedesk.core.verify.retrieval.source_names import Naming

_WORTH_JOINING = 0.07
_MOST_JOINED = 3
_JOINED_SIZE = 60
_WORTH_A_GUESS, _CONTINUES = 0.5, 0.1


class Joiner:
    def __init__(self, query: Query, naming: Naming) -> None:
        self._query, self._naming = query, naming
        self._credit_keys = {*query.credit_terms, *filter(query.names_a_source, query.values)}
        self._contrasts = cues.contrasts(query.claim.text)

    def joined(self, first: Route, others: Sequence[Route]) -> list[Route]:
        """`first` and the parts of other sources that have what it lacks; without `first` if it adds nothing."""
        if first.source.is_error:
            return [first]
        joined = [first]
        while len(joined) < _MOST_JOINED:
            usable = [r for r in others if not r.source.is_error and all(r.source is not j.source for j in joined)]
            needed = [route for route in usable if self._is_needed(route, joined)]
            if not needed:
                break
            joined.append(max(needed, key=lambda r: self._query.share(self._adds(r, joined)) + 0.05 * r.score))
        if len(joined) > 1 and not self._is_needed(first, joined[1:], least=0.001):
            joined = joined[1:]
        return [joined[0], *(self._cut(route, joined[:at]) for at, route in enumerate(joined) if at)]

    def with_a_guess(self, first: Route, others: Sequence[Route], before: Sequence[Source]) -> list[Route]:
        """A conclusion drawn from two sources often has the words of only one, so the likeliest other is tried."""
        usable = [
            route
            for route in others
            if route.source is not first.source and route.source.role == "tool" and not route.source.is_error
        ]
        promise = {
            r.source: r.score + _CONTINUES * (r.source in before) + _CONTINUES * _is_counterpart(r, first)
            for r in usable
        }
        other = max(usable, key=lambda route: promise[route.source], default=None)
        if other is None or first.source.is_error or promise[other.source] < _WORTH_A_GUESS * first.score:
            return [first]
        return [first, _within(other, other.pieces)]

    def _adds(self, route: Route, rest: Sequence[Route]) -> set[Key]:
        new = set(route.keys).difference(self._credit_keys, *(other.keys for other in rest))
        if self._contrasts:
            return new
        is_a_twin = any(other.source.tool == route.source.tool for other in rest)
        return new - {key for key in self._naming.of(route.source) if is_a_twin or isinstance(key, str)}

    def _is_needed(self, route: Route, rest: Sequence[Route], least: float = _WORTH_JOINING) -> bool:
        new = self._adds(route, rest)
        has_a_value = any(value in new and not value.spelled for value in self._query.values)
        is_the_other_side = self._contrasts and len(rest) == 1 and _is_counterpart(route, rest[0])
        return has_a_value or is_the_other_side or self._query.share(new & self._query.own_keys) >= least * len(rest)

    def _cut(self, route: Route, before: Sequence[Route]) -> Route:
        """What it adds comes first, and little else."""
        covered = frozenset().union(*(other.keys for other in before))
        adding = [piece for piece in route.pieces if self._query.keys_in([piece]) - covered]
        is_the_other_side = self._contrasts and _is_counterpart(route, before[0])
        around = [
            p for at, p in enumerate(route.pieces) if not p.is_prose or (not at and (is_the_other_side or not adding))
        ]
        return _within(route, list(dict.fromkeys([*adding, *around])))


def _within(route: Route, pieces: Sequence[Piece]) -> Route:
    kept = [p for at, p in enumerate(pieces) if not at or sum(q.size for q in pieces[: at + 1]) <= _JOINED_SIZE]
    return replace(route, pieces=tuple(kept))


def _is_counterpart(route: Route, other: Route) -> bool:
    """The same tool's answer about something else, which is what a comparison is usually with."""
    one, two = route.source, other.source
    return one.tool == two.tool and not one.document_id and route.score >= 0.6 * other.score
