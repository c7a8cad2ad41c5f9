"""Recomputing a figure that no source states.

Given enough numbers, some sum of them hits any target. So the search runs from the narrowest pool of
operands to the widest, tries only the operations that the claim's words call for, and passes over a
pool when a hit in it would be likely by chance.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, combinations, permutations
from typing import NamedTuple

from sourcedesk.core.sources import Piece
from sourcedesk.core.support import cues
from sourcedesk.core.values.match import equals, roundness, tolerance
from sourcedesk.core.values.units import PERCENT, comparable, is_money
from sourcedesk.core.values.value import Unit, Value

_MOST_OPERANDS = 16
_LIKELY_BY_CHANCE = 0.25


class Operand(NamedTuple):
    value: Value
    piece: Piece | None = None
    """Where the evidence has it; None for a figure that was itself recomputed."""

    @property
    def label(self) -> str:
        return self.piece.label if self.piece and not self.piece.is_prose else ""

    @property
    def is_figure(self) -> bool:
        return self.value.kind == "number" and self.value.number != 0 and not self.value.is_year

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


Stage = Iterable[Result]


def derive(claimed: Value, narrow: Sequence[Stage], wide: Iterable[Stage]) -> Derivation | Result | None:
    """The working; else the one result of a narrow stage that the claim was probably meant to give; else None."""
    size = abs(claimed.number) or 1
    width = max(2 * tolerance(claimed), claimed.step, roundness(claimed) / 10)
    tried: set[float] = set()
    near_miss = None
    for at, stage in enumerate(chain(narrow, wide)):
        results = [result for result in stage if _suits(result, claimed)]
        with_these = tried | {round(abs(r.number), 6) for r in results if 0.5 <= abs(r.number) / size <= 2}
        chance = max(len(with_these) - 1, 0) * width / (1.5 * size)
        if chance > _LIKELY_BY_CHANCE:
            continue
        tried = with_these
        for result in results:
            if equals(claimed, result.number, result.unit) or _is_just_past(claimed, result.number):
                return Derivation(f"{result.expression} = {claimed.text}", result.operands, chance)
        if at < len(narrow):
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
    if claimed.unit:
        # A field may leave its unit out, but a sentence does not.
        return any(operand.label for operand in result.operands) or claimed.unit.dimension == "duration"
    return True


def _alike(one: Operand, other: Operand) -> bool:
    """Whether two figures may be added or subtracted."""
    units = one.value.unit, other.value.unit
    if units[0] and units[1]:
        return comparable(units[0], units[1]) and units[0].factor == units[1].factor
    return PERCENT not in units and (units[0] == units[1] or bool(one.label or other.label))


def of_pool(claimed: Value, statement: str, pool: Sequence[Operand]) -> tuple[Stage, Stage]:
    """Sums and differences, and then the many more products and ratios."""
    numbers = [operand for operand in pool if operand.is_figure][:_MOST_OPERANDS]
    pairs = permutations(numbers, 2)
    return _sums(statement, numbers), chain(
        (result for one, other in pairs for result in _ratios(claimed, statement, one, other)),
        _by_the_year(statement, numbers[:4]),
    )


def _sums(statement: str, numbers: Sequence[Operand]) -> Iterator[Result]:
    adds, subtracts = cues.adds(statement), cues.subtracts(statement) or cues.compares(statement)
    for pair in combinations(numbers, 2):
        high, low = sorted(pair, key=lambda operand: -operand.value.number)
        unit = high.value.unit or low.value.unit
        if not _alike(high, low):
            continue
        is_one_field = bool(high.label) and high.label == low.label
        if adds or (cues.is_about_paying(statement) and not is_one_field):
            yield Result(high.value.number + low.value.number, unit, "{} + {}", pair)
        if subtracts or ((adds or cues.is_about_paying(statement)) and not is_one_field):
            yield Result(high.value.number - low.value.number, unit, "{} − {}", (high, low))
    if adds or cues.is_about_paying(statement):
        for length in range(3, 9):
            for run in _runs(numbers, length):
                yield _total(run)


def _by_the_year(statement: str, numbers: Sequence[Operand]) -> Iterator[Result]:
    for operand in numbers if cues.is_periodic(statement) else ():
        number, unit = operand.value.number, operand.value.unit
        if unit is None or is_money(unit):
            yield Result(number * 12, unit, "{} × 12", (operand,))
            yield Result(number / 12, unit, "{} / 12", (operand,))


def _runs(numbers: Sequence[Operand], length: int) -> Iterator[Sequence[Operand]]:
    by_unit: dict[Unit | None, list[Operand]] = defaultdict(list)
    for operand in numbers:
        by_unit[operand.value.unit].append(operand)
    for alike in by_unit.values():
        yield from (alike[at : at + length] for at in range(len(alike) - length + 1))


def _ratios(claimed: Value, statement: str, one: Operand, other: Operand) -> Iterator[Result]:
    a, b, pair = one.value.number, other.value.number, (one, other)
    if claimed.spelled and not claimed.unit and not cues.divides(statement):
        return
    if claimed.unit == PERCENT:
        if _alike(one, other) and one.value.unit != PERCENT:
            if cues.subtracts(statement) or cues.compares(statement):
                yield Result(100 * (a - b) / b, PERCENT, "({0} − {1}) / {1}", pair)
            # A rise or fall is a change over its base, never a plain share.
            if a < b and not cues.tells_of_change(statement):
                yield Result(100 * a / b, PERCENT, "{} / {}", pair)
    elif other.value.unit == PERCENT and one.value.unit != PERCENT:
        yield Result(a * b / 100, one.value.unit, "{} × {}%", pair)
        if cues.adds(statement) or cues.subtracts(statement) or cues.is_about_paying(statement):
            yield Result(a * (1 + b / 100), one.value.unit, "{} plus {}%", pair)
            yield Result(a * (1 - b / 100), one.value.unit, "{} less {}%", pair)
    elif PERCENT not in (one.value.unit, other.value.unit):
        is_one_row = one.piece and other.piece and one.piece.row is other.piece.row and is_money(claimed.unit)
        is_whole = other.value.step == 1 and b > 1 and not is_money(other.value.unit)
        is_a_quantity = a != 1 and is_whole and (b <= 1000 or is_one_row)
        is_called_for = cues.multiplies(statement) or cues.is_about_paying(statement)
        if is_a_quantity and (one.label != other.label or not one.label) and is_called_for:
            yield Result(a * b, one.value.unit, "{} × {}", pair)
        if cues.divides(statement) and a > b:
            yield Result(a / b, None if one.value.unit == other.value.unit else one.value.unit, "{} / {}", pair)


def _total(operands: Iterable[Operand]) -> Result:
    terms = tuple(operands)
    form = " + ".join(["{}"] * len(terms)) if len(terms) <= 6 else f"{{}} + {{}} + … ({len(terms)} figures)"
    return Result(sum(term.value.number for term in terms), terms[0].value.unit, form, terms)


def of_columns(columns: Iterable[Sequence[Operand]], statement: str) -> Iterator[Result]:
    for column in columns:
        if len(column) > 1:
            total = _total(column)
            yield total
            if cues.divides(statement):
                yield total._replace(number=total.number / len(column), form=f"({total.form}) / {len(column)}")
