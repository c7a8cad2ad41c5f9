"""The readings to try for one claim: the likeliest first, and others only if that one leaves doubt."""

from collections.abc import Sequence
from dataclasses import replace

from sourcedesk.core.attribution.credited import Attribution
from sourcedesk.core.claims.claim import Claim
from sourcedesk.core.models.protocols import Pair
from sourcedesk.core.sources import Source
from sourcedesk.core.support import cues
from sourcedesk.core.support.arithmetic import Operand
from sourcedesk.core.support.checks import Check, ValueChecker
from sourcedesk.core.support.excerpt import naming_fields
from sourcedesk.core.support.index import EvidenceIndex
from sourcedesk.core.support.joining import Joiner
from sourcedesk.core.support.naming import Naming
from sourcedesk.core.support.operands import grounded
from sourcedesk.core.support.premise import write_premise
from sourcedesk.core.support.query import Query
from sourcedesk.core.support.reading import Reading
from sourcedesk.core.support.recompute import Recomputer
from sourcedesk.core.support.routing import Route, Shortlist, Vectors

SETTLED = 0.8
_CLOSE_RIVAL = 0.7
_PARAPHRASE = 0.4
_FAINT_RIVAL = 0.3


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
        self.naming = Naming(self.query)
        self._joiner = Joiner(self.query, self.naming)
        self.figures: list[Operand] = grounded(self.query, self.query.values)
        self.neighbours: Sequence[Inquiry] = ()
        """The claims around it, nearest first. A total is usually of their figures."""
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
            return self._add(self._joiner.joined(stated[0], stated))
        first = stated[0] if stated and stated[0].score >= _CLOSE_RIVAL * self.routes[0].score else self.routes[0]
        reading = self._reading([first])
        if reading.wrong_values and not stated:
            # The source that has the values is a better guess than the one that has the words.
            others = [[route] for route in self.routes[1:4] if route.score >= _FAINT_RIVAL * first.score]
            tried = map(self._reading, [self._joiner.joined(first, self.routes), *others])
            reading = min(filter(lambda other: not other.wrong_values, tried), key=_distance, default=reading)
        self.readings.append(reading)
        self.figures += [Operand(check.value) for check in reading.checks if check.derivation]
        return [reading]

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
        # Where no source fits well the claim is a paraphrase, and the order of the routes says little.
        rivals = self.routes[1:3] if best.score < _PARAPHRASE else self.routes[1:2]
        runner_up = [
            route for route in rivals if route.score >= _CLOSE_RIVAL * best.score - 0.1 * (best.score < _PARAPHRASE)
        ]
        empty = [route for route in self.routes if route.source.is_empty and cues.denies(self.claim.text)]
        added = [reading for route in (*stated[:1], best, *runner_up, *empty[:1]) for reading in self._add([route])]
        return added + self._add(self._joiner.joined(stated[0] if stated else best, self.routes))

    def _stated_routes(self) -> list[Route]:
        stated = self.stated
        return [route for route in self.routes if route.source in stated]

    def _add(self, routes: list[Route]) -> list[Reading]:
        reading = self._reading(routes)
        if any(set(other.sources) == set(reading.sources) for other in self.readings):
            return []
        self.readings.append(reading)
        return [reading]

    def _widened(self, routes: list[Route], checks: Sequence[Check]) -> list[Route]:
        """With the field that a claim seems to have confused, and both operands of a difference."""
        by_source = {route.source: route for route in routes}
        others = {route.source: replace(route, pieces=()) for route in self.routes}
        sums = [check.derivation.operands for check in checks if check.derivation and cues.compares(self.claim.text)]
        pieces = [operand.piece for operands in sums[:2] if len(operands) == 2 for operand in operands if operand.piece]
        rivals = [check.rival.place.piece for check in checks if check.rival]
        for piece in (*pieces, *rivals[:2]):
            source = self.query.index.source_of[piece]
            if route := by_source.get(source) or (others.get(source) if piece in pieces else None):
                shown = dict.fromkeys([*route.pieces, piece, *naming_fields(piece.row)])
                by_source[source] = replace(route, pieces=tuple(shown))
        return list(by_source.values())

    def _reading(self, routes: list[Route]) -> Reading:
        figures = [figure for neighbour in self.neighbours for figure in neighbour.figures]
        checks = ValueChecker(self.query, routes, Recomputer(self.query, routes, self.routes, figures)).checks()
        routes = self._widened(routes, checks)
        premise = write_premise(self.query, routes, checks, introduce=bool(self.attribution.named))
        return Reading(routes, checks, Pair(premise, self.statement))


def _distance(reading: Reading) -> tuple[int, int]:
    """Values that a source states count before values that can be made from it, and one source before two."""
    return sum(check.status != "found" for check in reading.checks), len(reading.routes)
