"""The readings to try for one claim: the likeliest first, and others only if that one leaves doubt."""

from collections.abc import Sequence
from dataclasses import replace

from sourcedesk.core.attribution.credited import Attribution
from sourcedesk.core.claims.claim import Claim
from sourcedesk.core.models.protocols import Pair, Vectors
from sourcedesk.core.sources import Source
from sourcedesk.core.sources.index import EvidenceIndex
from sourcedesk.core.text import cues
from sourcedesk.core.values.value import Value
from sourcedesk.core.verify.arithmetic.operands import grounded
from sourcedesk.core.verify.arithmetic.recompute import Recomputer, is_an_amount
from sourcedesk.core.verify.arithmetic.search import Operand
from sourcedesk.core.verify.premise import write_premise
from sourcedesk.core.verify.retrieval.excerpt import naming_fields
from sourcedesk.core.verify.retrieval.joining import Joiner
from sourcedesk.core.verify.retrieval.query import Key, Query
from sourcedesk.core.verify.retrieval.record_scope import Focus
from sourcedesk.core.verify.retrieval.routing import Route, Shortlist
from sourcedesk.core.verify.retrieval.source_names import Naming
from sourcedesk.core.verify.rules.action import is_never_done
from sourcedesk.core.verify.rules.checks import Check, ValueChecker
from sourcedesk.core.verify.rules.fields import copies_a_field
from sourcedesk.core.verify.scored_pair import ScoredPair

SETTLED = 0.8
_CLOSE_RIVAL = 0.7
_PARAPHRASE = 0.4
_FAINT_RIVAL = 0.3


class ClaimCheck:
    def __init__(self, answer: str, claim: Claim, attribution: Attribution, index: EvidenceIndex, focus: Focus) -> None:
        self.claim = claim
        self.attribution = attribution
        self.statement = attribution.statement(answer, claim)
        markers = [(marker.start, marker.end) for marker in attribution.markers]
        phrases = [(named.phrase.start, named.phrase.end) for named in attribution.likely]
        self.query = Query(answer, claim, index, markers, phrases)
        best_named = [max(named.fit, key=named.fit.__getitem__) for named in attribution.likely if named.fit]
        self._shortlist = Shortlist(self.query, [*attribution.cited, *best_named], focus.passed_over(self.query))
        self._is_never_done = is_never_done(self.query)
        self.naming = Naming(self.query)
        self._joiner = Joiner(self.query, self.naming)
        self.figures: list[Operand] = grounded(self.query, self.query.values)
        """Those of its values that rest on the evidence alone."""
        self.neighbours: Sequence[ClaimCheck] = ()
        """The claims around it, nearest first. A total is usually of their figures."""
        self.routes: list[Route] = []
        self.readings: list[ScoredPair] = []

    def texts(self) -> list[str]:
        """What has to be embedded before `begin`."""
        return self._shortlist.texts() + self.attribution.texts()

    @property
    def stated(self) -> list[Source]:
        if self.attribution.is_exact:
            return self.attribution.cited
        return list(dict.fromkeys(source for named in self.attribution.likely for source in named.sources))

    def begin(self, vectors: Vectors) -> list[ScoredPair]:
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
            subjects = {key for key in first.keys & self.query.own_keys if _is_an_identifier(key)}
            others = [[r] for r in self.routes[1:4] if r.score >= _FAINT_RIVAL * first.score and subjects <= r.keys]
            tried = map(self._reading, [self._joiner.joined(first, self.routes), *others])
            reading = min(filter(lambda other: not other.wrong_values, tried), key=_distance, default=reading)
        self.readings.append(reading)
        sums = [(check.value, check.derivation.operands) for check in reading.checks if check.derivation]
        self.figures += [Operand(value) for value, operands in sums if all(operand.piece for operand in operands)]
        return [reading]

    def is_settled(self) -> bool:
        if not self.readings:
            return True
        first = self.readings[0]
        is_as_credited = not self.stated or any(source in self.stated for source in first.sources)
        is_sure = first.support * (1 - (first.judged.miscredit or 0.0)) >= SETTLED
        return (is_sure and is_as_credited) or first.judged.no_claim >= SETTLED

    def widen(self) -> list[ScoredPair]:
        if not self.readings:
            return []
        stated, best = self._stated_routes(), self.routes[0]
        # Where no source fits well the claim is a paraphrase, and the order of the routes says little.
        rivals = self.routes[1:3] if best.score < _PARAPHRASE else self.routes[1:2]
        runner_up = [
            route for route in rivals if route.score >= _CLOSE_RIVAL * best.score - 0.1 * (best.score < _PARAPHRASE)
        ]
        empty = [route for route in self.routes if route.source.is_empty and cues.denies(self.claim.text)]
        added = [reading for route in (*stated[:1], best) for reading in self._add([route])]
        added += [reading for route in (*runner_up, *empty[:1]) for reading in self._add([route], is_a_guess=True)]
        joined = self._joiner.joined(stated[0] if stated else best, self.routes)
        # A guess would lend a credited source what it does not say.
        is_credited = self.attribution.is_exact or self.attribution.likely
        if len(joined) > 1 or is_credited or any(reading.is_joint for reading in self.readings):
            return added + self._add(joined)
        guess = self._joiner.with_a_guess(joined[0], self.routes, self._sources_before())
        return added + self._add(joined) + self._add(guess, is_a_guess=True)

    def _sources_before(self) -> list[Source]:
        """Those of the claim before this one, which "that" or "so" would refer to."""
        before = [other for other in self.neighbours[:1] if other.claim.start < self.claim.start and other.readings]
        return before[0].readings[0].sources if before else []

    def _stated_routes(self) -> list[Route]:
        stated = self.stated
        return [route for route in self.routes if route.source in stated]

    def _add(self, routes: list[Route], is_a_guess: bool = False) -> list[ScoredPair]:
        """A guess that lacks one of the claim's amounts could not pass it, and is not worth the model's time."""
        tried = [set(reading.sources) for reading in self.readings]
        if {route.source for route in routes} in tried:
            return []
        reading = self._reading(routes)
        if set(reading.sources) in tried or (is_a_guess and any(is_an_amount(c.value) for c in reading.wrong_values)):
            return []
        self.readings.append(reading)
        return [reading]

    def _widened(self, routes: list[Route], checks: Sequence[Check]) -> list[Route]:
        """With the field that a claim seems to have confused, and the operands of a short sum."""
        by_source = {route.source: route for route in routes}
        others = {route.source: replace(route, pieces=()) for route in self.routes}
        sums = [check.derivation.operands for check in checks if check.derivation]
        pieces = [operand.piece for operands in sums[:2] if len(operands) <= 3 for operand in operands if operand.piece]
        rivals = [check.rival.place.piece for check in checks if check.rival]
        for piece in (*pieces, *rivals[:2]):
            source = self.query.index.source_of[piece]
            if route := by_source.get(source) or (others.get(source, Route(source)) if piece in pieces else None):
                shown = dict.fromkeys([*route.pieces, piece, *naming_fields(piece.row)])
                by_source[source] = replace(route, pieces=tuple(shown))
        return list(by_source.values())

    def _figures_of(self, other: "ClaimCheck") -> list[Operand]:
        """A total may build on any figure before it, which is held itself if it is wrong, but never in a circle."""
        if other.claim.start > self.claim.start:
            return other.figures
        known = {figure.value: figure for figure in other.figures}
        return [
            known.get(value, Operand(value)) for value in other.query.values if value in known or not value.is_count
        ]

    def _reading(self, routes: list[Route]) -> ScoredPair:
        figures = [figure for neighbour in self.neighbours for figure in self._figures_of(neighbour)]
        checks = ValueChecker(self.query, routes, Recomputer(self.query, routes, self.routes, figures)).checks()
        routes = self._widened(routes, checks)
        premise = write_premise(self.query, routes, checks, introduce=bool(self.attribution.named))
        is_a_copy = not any(check.failed for check in checks) and copies_a_field(self.query, routes[0].pieces)
        return ScoredPair(routes, checks, Pair(premise, self.statement), is_a_copy, self._is_never_done)


def _is_an_identifier(key: Key) -> bool:
    return isinstance(key, Value) and key.kind == "identifier"


def _distance(reading: ScoredPair) -> tuple[int, int]:
    """Values that a source states count before values that can be made from it, and one source before two."""
    return sum(check.status != "found" for check in reading.checks), len(reading.routes)
