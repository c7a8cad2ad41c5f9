"""Where to look for the operands of a figure that no source states, from the narrowest pool to the widest."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise

from sourcedesk.core.sources.weekly import week_of
from sourcedesk.core.text import cues
from sourcedesk.core.values.match import same_sort, satisfies_bound
from sourcedesk.core.values.units import DAY, PERCENT
from sourcedesk.core.values.value import Value
from sourcedesk.core.verify.arithmetic import operands
from sourcedesk.core.verify.arithmetic.bare_fields import converted
from sourcedesk.core.verify.arithmetic.elapsed import derive_elapsed
from sourcedesk.core.verify.arithmetic.operations import Operations, in_two_steps, of_columns, of_pool, shares_of
from sourcedesk.core.verify.arithmetic.search import (
    Derivation,
    Operand,
    Result,
    Stage,
    derive,
    derive_unprompted,
    is_precise,
)
from sourcedesk.core.verify.arithmetic.written import listed_totals
from sourcedesk.core.verify.retrieval.evidence import Excerpt
from sourcedesk.core.verify.retrieval.query import Query

_EVERY = re.compile(r"\b(?:all|every|each|both|always|never)\b", re.IGNORECASE)
_TWO, _SEVEN = (Value("number", 0, 0, str(number), number=number) for number in (2, 7))
_MOST_OTHER_SOURCES = 3
_MOST_FOR_A_PRECISE_FIGURE = 32
_MOST_VALUES = 20
"""A claim with more is a listing, and among so many figures some sum would always fit."""


class Recomputer:
    def __init__(
        self, query: Query, excerpts: Sequence[Excerpt], others: Sequence[Excerpt], answer_figures: Sequence[Operand]
    ) -> None:
        """`others` may lend an operand. `answer_figures` are those of the rest of the answer, nearest first."""
        self._query = query
        self._excerpts = excerpts
        self._sources = {excerpt.source for excerpt in excerpts}
        usable = [excerpt for excerpt in others if excerpt.source not in self._sources and not excerpt.source.is_error]
        self._others = usable[:_MOST_OTHER_SOURCES]
        self._listed, self._nearby = answer_figures, list(answer_figures[:8])
        self.recomputed: list[Operand] = []

    def recompute(self, value: Value, narrowly: bool = False) -> Derivation | Result | None:
        """The working; else the one result that the claim was probably meant to give; else None."""
        query = self._query
        if len(query.values) > _MOST_VALUES:
            return None
        if change := self._stated_change(value):
            return self._accepted(value, derive(value, [[change]], ()) or change)
        stated = self._stated_beside(value)
        own = [*operands.grounded(query, stated), *self.recomputed]
        shown = operands.in_excerpts(self._excerpts)
        elsewhere = [operands.in_excerpts([excerpt]) for excerpt in self._others]
        found: Derivation | Result | None = self.count(value) or self._bound(value, shown) or converted(value, shown)
        for extra in [] if narrowly else [[], *elsewhere]:
            found = found or derive_elapsed(
                value, query.claim.text, operands.distinct([*own, *shown, *self._nearby[:4]], extra)
            )
        if not found and is_an_amount(value):
            own += self._counts(stated)
            narrow, wide = self._stages(value, own, shown, elsewhere)
            found = derive(value, narrow, () if narrowly else wide)
        return self._accepted(value, found)

    def recompute_unprompted(self, value: Value) -> Derivation | Result | None:
        """By any operation, on any figures of the likely sources."""
        query = self._query
        if len(query.values) > _MOST_VALUES or value.is_count or self._stated_change(value):
            return None
        stated = self._stated_beside(value)
        own = [*operands.grounded(query, stated), *self.recomputed, *self._counts(stated), *self._nearby[:3]]
        here = operands.in_sources(self._excerpts)
        there = [operands.in_sources([excerpt]) for excerpt in (*self._others, *self._unlikely())]
        pools = [own, own + here, *(operands.distinct(own + here, other) for other in there)]
        found = next(filter(None, (derive_elapsed(value, query.claim.text, pool) for pool in pools[1:])), None)
        if not found and is_an_amount(value):
            found = derive_unprompted(value, self._unprompted_stages(value, list(map(operands.figures, pools))))
        return self._accepted(value, found)

    def _counts(self, stated: Sequence[Value]) -> list[Operand]:
        both = [_TWO] if cues.means_two(self._query.words) else []
        week = [_SEVEN] if "week" in self._query.terms else []
        spans = [value for value in stated if value.unit == DAY]
        return [Operand(value) for value in (*stated, *both, *week) if value.is_count] + list(map(Operand, spans))

    def _stated_change(self, value: Value) -> Result | None:
        """In "up 25%, from 80 to 100" the percentage is of those two figures, and of no others."""
        query = self._query
        percentages = [other for other in query.values if other.unit == PERCENT]
        if percentages != [value] or not cues.tells_of_change(query.words):
            return None
        for old, new in pairwise(operands.figures(operands.grounded(query, query.values))):
            before, between = query.words_between(None, old.value), query.words_between(old.value, new.value)
            if before.endswith("from ") and between == " to " and old.value.unit == new.value.unit:
                change = 100 * (new.value.number - old.value.number) / old.value.number
                return Result(change, PERCENT, "({1} − {0}) / {0}", (old, new))
        return None

    def _unlikely(self) -> list[Excerpt]:
        """The source of a base or a starting date often shares no word with the claim."""
        known = self._sources | {excerpt.source for excerpt in self._others}
        rest = [source for source in self._query.index.sources if source not in known and not source.is_error]
        return [Excerpt(source) for source in rest] if len(rest) <= _MOST_OTHER_SOURCES + 1 else []

    def _unprompted_stages(self, value: Value, pools: Sequence[list[Operand]]) -> Iterator[Stage]:
        operations = Operations(is_a_change=cues.tells_of_change(self._query.claim.text))
        yield from chain(*zip(*(of_pool(value, operations, pool) for pool in pools), strict=True))
        if is_precise(value):
            everything = operands.distinct([*pools[0], *self._nearby, *chain(*pools)])
            yield from of_pool(value, operations, everything, _MOST_FOR_A_PRECISE_FIGURE)
            yield from (in_two_steps(value, pool) for pool in (operands.figures(pools[0] + self._nearby), *pools[1:]))

    def _stated_beside(self, value: Value) -> list[Value]:
        return [other for other in (*self._query.values, *self._query.subject_values) if other != value]

    def _accepted(self, value: Value, found: Derivation | Result | None) -> Derivation | Result | None:
        """A sum that takes nothing from these sources says nothing for them."""
        is_of_the_answer = found and all(operand in self._listed for operand in found.operands)
        if (
            found
            and not is_of_the_answer
            and any(o.piece for o in found.operands)
            and not any(map(self._has, found.operands))
        ):
            return None
        if isinstance(found, Derivation):
            self.recomputed.append(Operand(value))
        return found

    def _stages(
        self, value: Value, own: list[Operand], shown: list[Operand], elsewhere: list[list[Operand]]
    ) -> tuple[list[Stage], Iterator[Stage]]:
        query, operations = self._query, Operations.called_for(self._query.claim.text)
        narrow = [
            *of_pool(value, operations, operands.distinct(own)),
            of_columns(operands.columns_in(query, self._excerpts), operations),
            self._shares(value),
            listed_totals(value, self._listed) if operations.adds else (),
            *of_pool(value, operations, operands.distinct(own + self._nearby[:3])),
        ]
        here, there = operands.figures(shown), [operands.figures(found) for found in elsewhere]
        pools = [
            *operands.counterparts(query, here, there),
            own + here[:3],
            *(column for column in islice(operands.columns_in(query, self._excerpts), 4) if 2 < len(column) < 7),
            own + self._nearby,
            own + here,
            own + here[:4] + self._nearby[:4],
            *(own + here[:4] + found[:4] for found in there),
            *(own + self._nearby[:3] + here[:6] + found[:7] for found in there),
        ]
        return narrow, (stage for pool in pools for stage in of_pool(value, operations, operands.distinct(pool)))

    def _shares(self, value: Value) -> Stage:
        """Of the rows that the claim names."""
        query = self._query
        if value.unit != PERCENT or not cues.gives_a_share(query.words) or cues.tells_of_change(query.words):
            return ()
        shown = (piece for excerpt in self._excerpts for piece in excerpt.pieces)
        named = {piece.row for piece in shown if piece.text_terms & query.terms}
        return shares_of(operands.columns_in(query, self._excerpts), named)

    def _has(self, operand: Operand) -> bool:
        index = self._query.index
        pieces = [operand.piece, *(place.piece for place in index.occurrences(operand.value))]
        return any(piece and index.source_of[piece] in self._sources for piece in pieces)

    def count(self, value: Value) -> Derivation | None:
        if value.unit == DAY:
            weeks = (week_of(piece) for excerpt in self._excerpts for piece in excerpt.source.pieces[:200])
            days = next((week for week in weeks if len(week) == value.number), None)
            return (
                Derivation(f"count of days = {value.text}", tuple(Operand(value, p) for p in days.values()))
                if days
                else None
            )
        if value.kind != "number" or value.unit or value.step != 1 or value.hedge or value.is_ordinal:
            return None
        for listed in operands.lists_in(self._query, self._excerpts):
            for condition, part in operands.selections(self._query, listed):
                if len(part.rows) == value.number:
                    name = listed.rows[0].name.strip("0123456789 ")
                    counted = " with ".join(filter(None, (name or "rows", condition)))
                    firsts = tuple(Operand(value, row.pieces[0]) for row in part.rows if row.pieces)
                    return Derivation(f"count of {counted} = {value.text}", firsts, chance=0.05)
        return None

    def _bound(self, value: Value, shown: Sequence[Operand]) -> Derivation | None:
        query = self._query
        alike = [o for o in shown if o.piece and same_sort(o.value, value) and not query.mentions(o.piece, o.value)]
        if value.hedge not in ("above", "below") or not alike or not (piece := alike[0].piece):
            return None
        if _EVERY.search(query.claim.text):
            column = [Operand(v, other) for other in query.index.column(piece) for v in other.values]
            compared = [o for o in column if same_sort(o.value, value)] or [o for o in alike if o.piece is piece]
        else:
            close = [o for o in alike if 0.7 < o.value.number / (value.number or 1) < 1.4]
            compared = [o for o in close if satisfies_bound(value, o.value)][:1]
        if not compared or not all(satisfies_bound(value, o.value) for o in compared):
            return None
        listed = ", ".join(map(str, compared[:8])) + (", …" if len(compared) > 8 else "")
        sign = "≥" if value.hedge == "above" else "≤"
        return Derivation(f"{listed} {sign} {value.text}", tuple(compared), chance=0.1)


def is_an_amount(value: Value) -> bool:
    return value.kind == "number" and not value.is_year and not value.is_ordinal
