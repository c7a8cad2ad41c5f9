"""The readings to try for one claim: the likeliest first, and others only if that one leaves doubt."""

from collections.abc import Sequence
from dataclasses import replace

from sourcedesk.core.attribution.credited import Attribution
from sourcedesk.core.claims.claim import Claim
from sourcedesk.core.models.protocols import Pair
from sourcedesk.core.sources import Source
from sourcedesk.core.support.arithmetic import Operand
from sourcedesk.core.support.checks import ValueChecker
from sourcedesk.core.support.index import EvidenceIndex
from sourcedesk.core.support.premise import write_premise
from sourcedesk.core.support.query import Query
from sourcedesk.core.support.reading import Reading
from sourcedesk.core.support.routing import Route, Shortlist, Vectors

SETTLED = 0.8
_CLOSE_RIVAL, _WORTH_JOINING = 0.7, 0.07
_MOST_JOINED = 3
_JOINED_SIZE = 60


class Inquiry:
    def __init__(self, answer: str, claim: Claim, attribution: Attribution, index: EvidenceIndex) -> None:
        self.claim = claim
        self.attribution = attribution
        self.statement = attribution.statement(answer, claim)
        markers = [(marker.start, marker.end) for marker in attribution.markers]
        phrases = [(named.phrase.start, named.phrase.end) for named in attribution.likely]
        self.query = Query(answer, claim, index, markers, phrases)
        best_named = [max(named.fit, key=named.fit.__getitem__) for named in attribution.likely if named.fit]
        self._shortlist = Shortlist(self.query, [*attribution.cited, *best_named])
        self.answer_figures: Sequence[Operand] = ()
        self.routes: list[Route] = []
        self.readings: list[Reading] = []

    def texts(self) -> list[str]:
        """What has to be embedded before `begin`."""
        return self._shortlist.texts() + self.attribution.texts()

    @property
    def stated(self) -> list[Source]:
        if self.attribution.is_exact:
            return self.attribution.cited
        return list(dict.fromkeys(source for named in self.attribution.likely for source in named.sources))

    def begin(self, vectors: Vectors) -> list[Reading]:
        self.attribution.resolve(vectors)
        self.routes = self._shortlist.routes(vectors)
        if not self.routes:
            return []
        stated = self._stated_routes()
        if stated and self.attribution.is_exact:
            return self._add(self._joined(stated[0], stated))
        first = stated[0] if stated and stated[0].score >= _CLOSE_RIVAL * self.routes[0].score else self.routes[0]
        alone = self._reading([first])
        if (
            alone.wrong_values
            and not stated
            and not (joint := self._reading(self._joined(first, self.routes))).wrong_values
        ):
            alone = joint
        self.readings.append(alone)
        return [alone]

    def is_settled(self) -> bool:
        if not self.readings:
            return True
        first = self.readings[0]
        is_as_credited = not self.stated or any(source in self.stated for source in first.sources)
        is_sure = first.support * (1 - (first.judged.miscredit or 0.0)) >= SETTLED
        return (is_sure and is_as_credited) or first.judged.no_claim >= SETTLED

    def widen(self) -> list[Reading]:
        if not self.readings:
            return []
        stated, best = self._stated_routes(), self.routes[0]
        runner_up = [route for route in self.routes[1:2] if route.score >= _CLOSE_RIVAL * best.score]
        added = [reading for route in (*stated[:1], best, *runner_up) for reading in self._add([route])]
        return added + self._add(self._joined(stated[0] if stated else best, self.routes))

    def _stated_routes(self) -> list[Route]:
        stated = self.stated
        return [route for route in self.routes if route.source in stated]

    def _joined(self, first: Route, others: Sequence[Route]) -> list[Route]:
        """`first`, with the parts of other sources that have what it lacks."""
        query, joined, covered = self.query, [first], set(first.keys)
        while len(joined) < _MOST_JOINED:
            usable = [
                route
                for route in others
                if not route.source.is_error and all(route.source is not r.source for r in joined)
            ]
            other = max(usable, key=lambda route: query.share(route.keys - covered) + 0.05 * route.score, default=None)
            if other is None or query.share(other.keys - covered) < _WORTH_JOINING * len(joined):
                break
            adding = [piece for piece in other.pieces if query.keys_in([piece]) - covered] or other.pieces[:1]
            around = [piece for piece in other.pieces if piece not in adding and not piece.is_prose]
            pieces = [*adding, *around]
            kept = [p for at, p in enumerate(pieces) if not at or sum(q.size for q in pieces[: at + 1]) <= _JOINED_SIZE]
            joined.append(replace(other, pieces=tuple(kept)))
            covered |= other.keys
        return joined

    def _add(self, routes: list[Route]) -> list[Reading]:
        sources = {route.source for route in routes}
        if any(set(reading.sources) == sources for reading in self.readings):
            return []
        self.readings.append(self._reading(routes))
        return self.readings[-1:]

    def _reading(self, routes: list[Route]) -> Reading:
        checks = ValueChecker(self.query, routes, self.answer_figures).checks()
        premise = write_premise(self.query, routes, checks, introduce=bool(self.attribution.named))
        return Reading(routes, checks, Pair(premise, self.statement))
