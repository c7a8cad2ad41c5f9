"""Checking each value of a claim against the sources of one reading."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from sourcedesk.core.sources.index import Occurrence
from sourcedesk.core.text import cues
from sourcedesk.core.text.words import stem, terms_of
from sourcedesk.core.values.find import is_titled
from sourcedesk.core.values.match import bears_out, same_sort
from sourcedesk.core.values.units import is_money
from sourcedesk.core.values.value import Value
from sourcedesk.core.verify.arithmetic import operands
from sourcedesk.core.verify.arithmetic.recompute import Recomputer
from sourcedesk.core.verify.arithmetic.search import Derivation, Result, figure, is_precise
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.retrieval.routing import Route
from sourcedesk.core.verify.rules.action import done_to_another
from sourcedesk.core.verify.rules.binding import Rival, find_rival
from sourcedesk.core.verify.rules.direction import reversal
from sourcedesk.core.verify.rules.fields import find_wrong_field
from sourcedesk.core.verify.rules.statuses import find_wrong_status

_NEARBY_CHARACTERS = 40


class StandIn(NamedTuple):
    """A value of the source that the claim may have meant."""

    fit: float
    place: Occurrence
    is_described: bool
    """It has the claim's words around it, or the claim's very number in another unit."""


StandIns = list[StandIn]


@dataclass(frozen=True)
class Check:
    value: Value
    status: Literal["found", "derived", "missing", "misplaced"]
    places: tuple[Occurrence, ...] = ()
    derivation: Derivation | None = None
    instead: Occurrence | None = None
    """What the source has where the claim has this value."""
    expected: str | None = None
    working: str | None = None
    """For a sum that comes out otherwise."""
    rival: Rival | None = None
    is_decisive: bool = False
    """It holds the claim whatever the model says."""
    is_a_guess: bool = False
    """`instead` is only the nearest figure, and may be about something else."""

    @property
    def failed(self) -> bool:
        return self.status in ("missing", "misplaced")


class ValueChecker:
    def __init__(self, query: Query, routes: Sequence[Route], recomputer: Recomputer) -> None:
        self._query = query
        self._routes = routes
        self._sources = {route.source for route in routes}
        self._recomputer = recomputer

    def checks(self) -> list[Check]:
        checks = [self._check(value) for value in self._query.values]
        # One sum may build on another, in either order.
        if self._recomputer.recomputed:
            checks = [self._check(check.value) if check.status == "missing" else check for check in checks]
        checks += [check for name in self._query.names if (check := self._check_name(name))]
        # What the user asks for need not be in a record yet.
        is_on_record = all(source.role != "user" for source in self._sources)
        if is_on_record and (wrong := find_wrong_field(self._query) or find_wrong_status(self._query)):
            return [*checks, _replaced(wrong.claimed, wrong.instead)]
        return checks

    def _check(self, value: Value) -> Check:
        query = self._query
        places = [
            place
            for place in query.occurrences[value]
            if query.index.source_of[place.piece] in self._sources and self._counts(place, value)
        ]
        if other := done_to_another(query, value) or self._newer(value, places):
            return _replaced(value, other)
        if places:
            rival = (
                None
                if query.names_a_source(value) or value.hedge in ("above", "below")
                else find_rival(query, value, places)
            )
            if rival is None or (value.is_count and not rival.is_certain and self._recomputer.count(value)):
                return Check(value, "found", tuple(places))
            instead = rival.place
            return Check(
                value,
                "misplaced",
                tuple(places),
                instead=instead,
                expected=instead.value.text,
                rival=rival,
                is_decisive=rival.is_certain,
            )
        outcome = self._recomputer.recompute(value) if value.kind != "identifier" else None
        if isinstance(outcome, Derivation):
            return self._derived(value, outcome)
        fits = self._stand_ins(value)
        unprompted = None if self._seems_a_slip(value, outcome, fits) else self._recomputer.recompute_unprompted(value)
        if isinstance(unprompted, Derivation):
            return self._derived(value, unprompted)
        return self._missing(value, outcome, fits)

    def _derived(self, value: Value, derivation: Derivation) -> Check:
        if opposite := reversal(self._query, value, derivation):
            return Check(value, "missing", working=opposite, is_decisive=True)
        return Check(value, "derived", derivation=derivation)

    def _newer(self, value: Value, places: Sequence[Occurrence]) -> Occurrence | None:
        """What a later call put in the value's place, if it did so wherever these sources have the value."""
        newer = [self._query.successor(place.piece) for place in places]
        if not newer or not newer[0] or not all(newer) or any(bears_out(found, value) for found in newer[0].values):
            return None
        return next((Occurrence(newer[0], found) for found in newer[0].values if same_sort(found, value)), None)

    def _seems_a_slip(self, value: Value, near_miss: Result | None, fits: StandIns) -> bool:
        """A field or the obvious sum plainly gives another figure, so a sum that happens to match is no excuse."""
        text = self._query.claim.text
        is_misquoted = _is_plain(fits) and not (cues.adds(text) or cues.subtracts(text))
        return is_misquoted or (near_miss is not None and not is_precise(value))

    def _counts(self, place: Occurrence, claimed: Value) -> bool:
        """A figure that the agent typed into a free-text argument is its own, and one in a name measures nothing."""
        piece = place.piece
        if claimed.unit and not place.value.unit and piece.is_a_numbered_name:
            return False
        is_free_text = piece.start is None and piece.label != "title" and len(piece.text.split()) > 2
        return not (is_free_text and place.value.kind == "number" and not place.value.is_year)

    def _missing(self, value: Value, near_miss: Result | None, fits: StandIns) -> Check:
        # Counts are often of things in the answer itself, and a value in a credit is the attribution's business.
        is_soft = (value.is_count and value.spelled) or self._query.names_a_source(value) or self._is_idiom(value)
        if near_miss and not _is_plain(fits):
            right = figure(abs(near_miss.number))
            return Check(
                value, "missing", expected=right, working=f"{near_miss.expression} = {right}", is_decisive=not is_soft
            )
        if not fits or (value.is_count and fits[0].fit < 1):
            # `Q2` and `H1` often abbreviate what the source spells out.
            is_shorthand = value.kind == "identifier" and len(value.key) < 4
            return Check(value, "missing", is_decisive=not (is_soft or value.is_count or is_shorthand))
        best, text = fits[0], self._query.claim.text
        rivals = {other.place.value.text for other in fits if other.fit > best.fit - 0.5}
        may_be_a_sum = value.kind == "number" and (len(fits) > 1 or cues.adds(text) or cues.subtracts(text))
        return Check(
            value,
            "missing",
            instead=best.place,
            expected=_in_full(best.place.value, value) if len(rivals) == 1 else None,
            is_decisive=not is_soft,
            is_a_guess=may_be_a_sum and not best.is_described,
        )

    def _is_idiom(self, value: Value) -> bool:
        """The top of a scale, `24/7`, and a name with a number in it (`COVID-19`) that the source gives without."""
        query = self._query
        before = query.words[: value.start - query.claim.start][-8:]
        if value.kind == "number":
            is_a_scale = value.number in (5, 10, 100) and before.endswith(("out of ", "/"))
            return is_a_scale or "24/7" in query.words[max(0, value.start - query.claim.start - 3) :][:7]
        word = re.fullmatch(r"([A-Za-z]{4,})-\d{1,2}", value.text)
        pieces = query.index.pieces_with(stem(word[1].lower())) if word else ()
        return bool(pieces) and not any(other.kind == "identifier" for piece in pieces for other in piece.values)

    def _stand_ins(self, value: Value) -> StandIns:
        """The values of the excerpts that could be the one meant, by how well their surroundings match the claim's."""
        query = self._query
        around = _around(query.words, value.start - query.claim.start, value.end - query.claim.start)
        fits = []
        for operand in operands.in_excerpts(self._routes):
            found, piece = operand
            is_alike = same_sort(found, value) or (found.kind == "number" and found.number == value.number)
            if piece and piece.start is not None and is_alike and not query.mentions(piece, found):
                shared = around & (piece.label_terms | _around(piece.text, found.start, found.end))
                likeness = (found.unit == value.unit is not None) + 2 * (found.number == value.number != 0)
                fit = len(shared) + likeness + query.share(query.keys_about(piece.row))
                if shared or likeness or not value.unit or (is_money(value.unit) and not operand.is_a_tally):
                    fits.append(StandIn(fit, Occurrence(piece, found), bool(shared) or likeness > 1))
        return sorted(fits, key=lambda stand_in: -stand_in.fit)

    def _check_name(self, name: Value) -> Check | None:
        query = self._query
        terms = terms_of(name.text)
        known = {query.index.source_of[piece] for term in terms for piece in query.index.pieces_with(term)}
        if (
            not terms
            or known & self._sources
            or query.names_a_source(name)
            or any(terms & terms_of(s.heading) for s in self._sources)
        ):
            return None
        is_nowhere = not known and not any(name.text in source.text for source in query.index.sources)
        return Check(name, "missing", is_decisive=is_nowhere and is_titled(query.words, name.start - query.claim.start))


def _replaced(value: Value, instead: Occurrence) -> Check:
    return Check(value, "misplaced", instead=instead, expected=instead.value.text, is_decisive=True)


def _is_plain(fits: StandIns) -> bool:
    return bool(fits) and fits[0].fit >= 2


def _around(text: str, start: int, end: int) -> frozenset[str]:
    return terms_of(f"{text[max(0, start - _NEARBY_CHARACTERS) : start]} {text[end : end + _NEARBY_CHARACTERS // 2]}")


def _in_full(found: Value, claimed: Value) -> str:
    """The source's own words, except that an amount kept in cents is given in the main unit."""
    if found.in_cents and is_money(claimed.unit):
        return f"{found.number / 100:.2f}"
    return f"{found.number:.2f}" if found.step == 0.01 and found.text.lstrip("-").isdigit() else found.text
