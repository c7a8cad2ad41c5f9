"""Recomputing a figure that no source states.

Given enough numbers, some sum of them hits any target. So the search runs from the narrowest pool of
operands to the widest, tries only the operations that the claim's words call for, and gives up on a
pool once a hit in it would be likely by chance.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations
from typing import NamedTuple

from sourcedesk.core.sources import Piece
from sourcedesk.core.support import cues
from sourcedesk.core.values.match import equals, roundness, tolerance
from sourcedesk.core.values.units import PERCENT, comparable, is_money
from sourcedesk.core.values.value import Unit, Value

_MOST_OPERANDS = 16
_LIKELY_BY_CHANCE = 0.3


class Operand(NamedTuple):
    value: Value
    piece: Piece | None = None
    """Where the evidence has it; None for a figure that was itself recomputed."""

    @property
    def label(self) -> str:
        return self.piece.label if self.piece and not self.piece.is_prose else ""

    def __str__(self) -> str:
        return self.value.text if self.value.kind != "number" else figure(self.value.number)


class Result(NamedTuple):
    number: float
    unit: Unit | None
    form: str
    """The expression, with `{}` for each operand."""
    operands: tuple[Operand, ...]

    @property
    def expression(self) -> str:
        return self.form.format(*self.operands)


@dataclass(frozen=True)
class Derivation:
    working: str
    operands: tuple[Operand, ...]
    chance: float = 0.0
    """How likely a wrong figure of this size and precision was to be hit as well."""


def figure(number: float) -> str:
    return f"{number:,.{2 if abs(number) >= 1 else 4}f}".rstrip("0").rstrip(".")


def derive(
    claimed: Value, statement: str, pools: Sequence[Sequence[Operand]], columns: Sequence[Sequence[Operand]]
) -> Derivation | Result | None:
    """The working; else the one result that the claim was probably meant to give; else None."""
    tried: set[float] = set()
    near_miss = None
    stages = [_from_pool(claimed, statement, pool[:_MOST_OPERANDS]) for pool in pools]
    stages.insert(1, (result for column in columns for result in _from_column(column, statement)))
    for stage in stages:
        results = [result for result in stage if _suits(result, claimed)]
        tried |= {round(abs(r.number), 6) for r in results if 0.5 <= abs(r.number) / (abs(claimed.number) or 1) <= 2}
        width = max(2 * tolerance(claimed), claimed.step, roundness(claimed) / 10)
        chance = (len(tried) - 1) * width / (1.5 * abs(claimed.number) or 1)
        if chance > _LIKELY_BY_CHANCE:
            break
        for result in results:
            if equals(claimed, result.number, result.unit) or _is_just_past(claimed, result.number):
                return Derivation(f"{result.expression} = {claimed.text}", result.operands, max(chance, 0.0))
        near_miss = near_miss or _only_near(claimed, results)
    return near_miss


def _is_just_past(claimed: Value, number: float) -> bool:
    ratio = abs(number) / (abs(claimed.number) or 1)
    return (claimed.hedge == "above" and 1 <= ratio <= 1.15) or (claimed.hedge == "below" and 0.85 <= ratio <= 1)


def _only_near(claimed: Value, results: Sequence[Result]) -> Result | None:
    near = {round(abs(r.number), 6): r for r in results if 0.45 <= abs(r.number) / (abs(claimed.number) or 1) <= 2.2}
    return next(iter(near.values())) if len(near) == 1 else None


def _suits(result: Result, claimed: Value) -> bool:
    if result.unit and claimed.unit:
        return comparable(result.unit, claimed.unit)
    return result.unit != PERCENT or claimed.unit is None


def _alike(one: Operand, other: Operand) -> bool:
    """Whether two figures may be added or subtracted."""
    units = one.value.unit, other.value.unit
    if units[0] and units[1]:
        return comparable(units[0], units[1]) and units[0].factor == units[1].factor
    return PERCENT not in units and (units[0] == units[1] or bool(one.label or other.label))


def _from_pool(claimed: Value, statement: str, pool: Sequence[Operand]) -> Iterator[Result]:
    numbers = [
        operand
        for operand in pool
        if operand.value.kind == "number" and operand.value.number and not operand.value.is_year
    ]
    adds, subtracts = cues.adds(statement), cues.subtracts(statement)
    for pair in combinations(numbers, 2):
        high, low = sorted(pair, key=lambda operand: -operand.value.number)
        unit = high.value.unit or low.value.unit
        if _alike(high, low) and (adds or (subtracts and is_money(unit) and high.label != low.label)):
            yield Result(high.value.number + low.value.number, unit, "{} + {}", pair)
        if _alike(high, low) and (subtracts or (adds and high.label != low.label)):
            yield Result(high.value.number - low.value.number, unit, "{} − {}", (high, low))
    for one, other in permutations(numbers, 2):
        yield from _ratios(claimed, statement, one, other)
    if adds:
        for length in range(3, 9):
            for run in _runs(numbers, length):
                yield _total(run)


def _runs(numbers: Sequence[Operand], length: int) -> Iterator[Sequence[Operand]]:
    by_unit: dict[Unit | None, list[Operand]] = defaultdict(list)
    for operand in numbers:
        by_unit[operand.value.unit].append(operand)
    for alike in by_unit.values():
        yield from (alike[at : at + length] for at in range(len(alike) - length + 1))


def _ratios(claimed: Value, statement: str, one: Operand, other: Operand) -> Iterator[Result]:
    a, b, pair = one.value.number, other.value.number, (one, other)
    if claimed.unit == PERCENT:
        if _alike(one, other) and one.value.unit != PERCENT:
            if cues.subtracts(statement) or cues.compares(statement) or "side" in statement or "growth" in statement:
                yield Result(100 * (a - b) / b, PERCENT, "({0} − {1}) / {1}", pair)
            if a < b:
                yield Result(100 * a / b, PERCENT, "{} / {}", pair)
    elif other.value.unit == PERCENT and one.value.unit != PERCENT:
        yield Result(a * b / 100, one.value.unit, "{} × {}%", pair)
        if cues.adds(statement) or cues.subtracts(statement):
            yield Result(a * (1 + b / 100), one.value.unit, "{} plus {}%", pair)
            yield Result(a * (1 - b / 100), one.value.unit, "{} less {}%", pair)
    elif PERCENT not in (one.value.unit, other.value.unit):
        is_a_quantity = other.value.step == 1 and 1 < b <= 1000 and not is_money(other.value.unit)
        if is_a_quantity and (one.label != other.label or not one.label) and cues.multiplies(statement):
            yield Result(a * b, one.value.unit, "{} × {}", pair)
        if cues.divides(statement) and a > b:
            yield Result(a / b, None if one.value.unit == other.value.unit else one.value.unit, "{} / {}", pair)


def _total(operands: Iterable[Operand]) -> Result:
    terms = tuple(operands)
    form = " + ".join(["{}"] * len(terms)) if len(terms) <= 6 else f"{{}} + {{}} + … ({len(terms)} figures)"
    return Result(sum(term.value.number for term in terms), terms[0].value.unit, form, terms)


def _from_column(column: Sequence[Operand], statement: str) -> Iterator[Result]:
    if len(column) > 1:
        total = _total(column)
        yield total
        if cues.divides(statement):
            yield total._replace(number=total.number / len(column), form=f"({total.form}) / {len(column)}")
