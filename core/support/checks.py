"""Checking each value of a claim against the sources of one reading."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sourcedesk.core.support import operands
from sourcedesk.core.support.arithmetic import Derivation, Operand, Result, derive, figure
from sourcedesk.core.support.binding import Rival, find_rival
from sourcedesk.core.support.elapsed import derive_elapsed
from sourcedesk.core.support.index import Occurrence
from sourcedesk.core.support.query import Query
from sourcedesk.core.support.routing import Route
from sourcedesk.core.values.find import is_titled
from sourcedesk.core.values.match import same_sort, satisfies_bound
from sourcedesk.core.values.value import Value
from sourcedesk.core.words import terms_of

_EVERY = re.compile(r"\b(?:all|every|each|both|always|never)\b", re.IGNORECASE)
_NEARBY_CHARACTERS = 40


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

    @property
    def failed(self) -> bool:
        return self.status in ("missing", "misplaced")


class ValueChecker:
    def __init__(self, query: Query, routes: Sequence[Route], answer_figures: Sequence[Operand]) -> None:
        """`answer_figures` are the grounded values of the rest of the answer, nearest first."""
        self._query = query
        self._routes = routes
        self._sources = {route.source for route in routes}
        self._answer_figures = answer_figures
        self._recomputed: list[Operand] = []

    def checks(self) -> list[Check]:
        checks = [self._check(value) for value in self._query.values]
        # One sum may build on another, in either order.
        checks = [
            self._check(check.value) if check.status == "missing" and self._recomputed else check for check in checks
        ]
        return checks + [check for name in self._query.names if (check := self._check_name(name))]

    def _check(self, value: Value) -> Check:
        query = self._query
        places = [
            p for p in query.occurrences[value] if query.index.source_of[p.piece] in self._sources and self._counts(p)
        ]
        if places:
            rival = None if query.names_a_source(value) else find_rival(query, value, places)
            if rival is None or (value.is_count and not rival.is_certain and self._count(value)):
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
        outcome = self._recompute(value) if value.kind != "identifier" else None
        if isinstance(outcome, Derivation):
            self._recomputed.append(Operand(value))
            return Check(value, "derived", derivation=outcome)
        return self._missing(value, outcome)

    def _counts(self, place: Occurrence) -> bool:
        """A figure that the agent typed into a free-text argument is its own, and no evidence."""
        piece = place.piece
        is_free_text = piece.start is None and piece.label != "title" and len(piece.text.split()) > 2
        return not (is_free_text and place.value.kind == "number" and not place.value.is_year)

    def _recompute(self, value: Value) -> Derivation | Result | None:
        query = self._query
        own = [*operands.grounded(query, [*query.values, *query.subject_values]), *self._recomputed]
        excerpts = operands.in_excerpts(self._routes)
        nearby = list(self._answer_figures[:8])
        found: Derivation | Result | None = derive_elapsed(value, operands.distinct([*own, *excerpts, *nearby[:4]]))
        if value.kind == "number" and not value.is_year:
            pools = [
                operands.distinct(pool) for pool in (own, own + nearby, own + excerpts, own + excerpts[:8] + nearby)
            ]
            columns = list(operands.columns_in(query, self._routes))
            found = (
                self._count(value)
                or self._bound(value, excerpts)
                or found
                or derive(value, query.claim.text, pools, columns)
            )
        pieces = [operand.piece for operand in found.operands if operand.piece] if found else []
        uses_these_sources = not pieces or any(self._has(operand) for operand in (found.operands if found else ()))
        return found if uses_these_sources else None

    def _has(self, operand: Operand) -> bool:
        index = self._query.index
        places = [operand.piece] if operand.piece else []
        return any(
            index.source_of[piece] in self._sources
            for piece in places + [p.piece for p in index.occurrences(operand.value)]
        )

    def _count(self, value: Value) -> Derivation | None:
        if value.unit or value.step != 1 or value.hedge:
            return None
        for rows in operands.lists_in(self._routes):
            for condition, part in operands.selections(self._query, rows):
                if len(part) == value.number:
                    counted = " with ".join(filter(None, (rows[0].name.strip("0123456789 ") or "rows", condition)))
                    firsts = tuple(Operand(value, row.pieces[0]) for row in part if row.pieces)
                    return Derivation(f"count of {counted} = {value.text}", firsts, chance=0.05)
        return None

    def _bound(self, value: Value, excerpts: Sequence[Operand]) -> Derivation | None:
        alike = [o for o in excerpts if o.piece and same_sort(o.value, value) and not self._is_mentioned(o)]
        if value.hedge not in ("above", "below") or not alike or not (piece := alike[0].piece):
            return None
        compared = [o for o in alike if o.piece is piece]
        if _EVERY.search(self._query.claim.text):
            column = [
                Operand(v, other)
                for other in self._query.index.column(piece)
                for v in other.values
                if same_sort(v, value)
            ]
            compared = column or compared
        else:
            compared = [
                o for o in alike if satisfies_bound(value, o.value) and 0.7 < o.value.number / (value.number or 1) < 1.4
            ][:1]
        if not compared or not all(satisfies_bound(value, o.value) for o in compared):
            return None
        listed = ", ".join(map(str, compared[:8])) + (", …" if len(compared) > 8 else "")
        return Derivation(
            f"{listed} {'≥' if value.hedge == 'above' else '≤'} {value.text}", tuple(compared), chance=0.1
        )

    def _is_mentioned(self, operand: Operand) -> bool:
        query = self._query
        places = (place for value in (*query.values, *query.subject_values) for place in query.occurrences[value])
        return any(place.piece is operand.piece and place.value == operand.value for place in places)

    def _missing(self, value: Value, near_miss: Result | None) -> Check:
        # Counts are often of things in the answer itself, and a value in a credit is the attribution's business.
        is_soft = (value.is_count and value.spelled) or self._query.names_a_source(value)
        fits = self._stand_ins(value)
        if near_miss and not (fits and fits[0][0] >= 2):
            right = figure(abs(near_miss.number))
            return Check(
                value, "missing", expected=right, working=f"{near_miss.expression} = {right}", is_decisive=not is_soft
            )
        if not fits or (value.is_count and fits[0][0] < 1):
            return Check(value, "missing", is_decisive=not is_soft and not value.is_count)
        rivals = {place.value.text for fit, place in fits if fit > fits[0][0] - 0.5}
        instead = fits[0][1]
        return Check(
            value,
            "missing",
            instead=instead,
            expected=_in_full(instead.value) if len(rivals) == 1 else None,
            is_decisive=not is_soft,
        )

    def _stand_ins(self, value: Value) -> list[tuple[float, Occurrence]]:
        """The values of the excerpts that could be the one meant, by how well their surroundings match the claim's."""
        query = self._query
        around = _around(query.words, value.start - query.claim.start, value.end - query.claim.start)
        fits = []
        for operand in operands.in_excerpts(self._routes):
            found, piece = operand
            is_alike = same_sort(found, value) or (found.kind == "number" and found.number == value.number)
            if piece and piece.start is not None and is_alike and not self._is_mentioned(operand):
                shared = around & (piece.label_terms | _around(piece.text, found.start, found.end))
                likeness = (found.unit == value.unit is not None) + 2 * (found.number == value.number != 0)
                fit = len(shared) + likeness + query.share(query.keys_about(piece.row))
                fits.append((fit, Occurrence(piece, found)))
        return sorted(fits, key=lambda fit: -fit[0])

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


def _around(text: str, start: int, end: int) -> frozenset[str]:
    return terms_of(f"{text[max(0, start - _NEARBY_CHARACTERS) : start]} {text[end : end + _NEARBY_CHARACTERS // 2]}")


def _in_full(found: Value) -> str:
    """The source's own words, except that an amount kept in cents is given in the main unit."""
    return f"{found.number:.2f}" if found.step == 0.01 and found.text.lstrip("-").isdigit() else found.text
