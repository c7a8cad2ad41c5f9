"""All the results that a pool of operands gives: sums, differences, products and ratios."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, combinations, permutations
from typing import NamedTuple

from sourcedesk.core.sources import Row
from sourcedesk.core.text import cues
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.units import PERCENT, comparable, is_money
from sourcedesk.core.values.value import Unit, Value
from sourcedesk.core.verify.arithmetic.search import Operand, Result, Stage

_MOST_OPERANDS, _MOST_IN_TWO_STEPS = 16, 9
_MORE_THAN_A_TALLY = 100


class Operations(NamedTuple):
    """Which to try. By default, all but turning months into years."""

    adds: bool = True
    subtracts: bool = True
    compares: bool = True
    multiplies: bool = True
    divides: bool = True
    averages: bool = True
    pays: bool = True
    by_the_year: bool = False
    is_a_change: bool = False

    @classmethod
    def called_for(cls, statement: str) -> "Operations":
        return cls(
            adds=cues.adds(statement),
            subtracts=cues.subtracts(statement),
            compares=cues.compares(statement),
            multiplies=cues.multiplies(statement),
            divides=cues.divides(statement),
            averages=cues.averages(statement),
            pays=cues.is_about_paying(statement),
            by_the_year=cues.is_periodic(statement),
            is_a_change=cues.tells_of_change(statement),
        )


def of_pool(
    claimed: Value, operations: Operations, pool: Sequence[Operand], most: int = _MOST_OPERANDS
) -> tuple[Stage, Stage]:
    """Sums and differences, and then the many more products and ratios."""
    numbers = [operand for operand in pool if operand.is_figure][:most]
    pairs = permutations(numbers, 2)
    return _sums(operations, numbers), chain(
        (result for one, other in pairs for result in _ratios(claimed, operations, one, other)),
        _by_the_year(numbers[:4] if operations.by_the_year else ()),
    )


def in_two_steps(claimed: Value, pool: Sequence[Operand]) -> Iterator[Result]:
    """A difference for each of several, a price times a quantity and a fee, and three amounts together."""
    amounts = [o for o in pool if (_could_be_money(o) if is_money(claimed.unit) else o.value.unit != PERCENT)]
    quantities = [o for o in pool if _is_a_quantity(o.value) and o.value.number < _MORE_THAN_A_TALLY]
    return (result for result in _two_steps(amounts[:_MOST_IN_TWO_STEPS], quantities[:3]) if result.number > 0)


def _two_steps(amounts: Sequence[Operand], quantities: Sequence[Operand]) -> Iterator[Result]:
    for one, other in permutations(amounts, 2):
        a, b, unit = one.value.number, other.value.number, one.value.unit or other.value.unit
        if not _alike(one, other):
            continue
        for third in (third for third in quantities if third not in (one, other)):
            n, three = third.value.number, (one, other, third)
            yield Result((a - b) * n, unit, "({} − {}) × {}", three)
            yield Result((a + b) * n, unit, "({} + {}) × {}", three)
            yield Result(a * n + b, unit, "{0} × {2} + {1}", three)
            yield Result(a * n - b, unit, "{0} × {2} − {1}", three)
        for third in (third for third in amounts if a > b and third not in (one, other) and _alike(one, third)):
            yield Result(a + b + third.value.number, unit, "{} + {} + {}", (one, other, third))
            yield Result(a + b - third.value.number, unit, "{} + {} − {}", (one, other, third))


def _is_a_quantity(value: Value) -> bool:
    return value.step == 1 and value.number > 1 and not is_money(value.unit) and value.unit != PERCENT


def _sums(operations: Operations, numbers: Sequence[Operand]) -> Iterator[Result]:
    adds, subtracts = operations.adds, operations.subtracts or operations.compares
    for pair in combinations(numbers, 2):
        high, low = sorted(pair, key=lambda operand: -operand.value.number)
        unit = high.value.unit or low.value.unit
        if not _alike(high, low):
            continue
        is_one_field = bool(high.label) and high.label == low.label
        if adds or (operations.pays and not is_one_field):
            yield Result(high.value.number + low.value.number, unit, "{} + {}", pair)
        if subtracts or ((adds or operations.pays) and not is_one_field):
            yield Result(high.value.number - low.value.number, unit, "{} − {}", (high, low))
    if adds or operations.pays:
        for length in range(3, 9):
            for run in _runs(numbers, length):
                yield total_of(run)


def _by_the_year(numbers: Sequence[Operand]) -> Iterator[Result]:
    for operand in numbers:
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


def _ratios(claimed: Value, operations: Operations, one: Operand, other: Operand) -> Iterator[Result]:
    a, b, pair = one.value.number, other.value.number, (one, other)
    if claimed.spelled and not claimed.unit and not operations.divides:
        return
    if claimed.unit == PERCENT:
        if _alike(one, other) and one.value.unit != PERCENT:
            if operations.subtracts or operations.compares:
                yield Result(100 * (a - b) / b, PERCENT, "({0} − {1}) / {1}", pair)
            # A rise or fall is a change over its base, never a plain share.
            if a < b and not operations.is_a_change:
                yield Result(100 * a / b, PERCENT, "{} / {}", pair)
    elif other.value.unit == PERCENT and one.value.unit != PERCENT:
        if b == 100:
            return
        yield Result(a * b / 100, one.value.unit, "{} × {}%", pair)
        if operations.adds or operations.subtracts or operations.pays:
            yield Result(a * (1 + b / 100), one.value.unit, "{} plus {}%", pair)
            yield Result(a * (1 - b / 100), one.value.unit, "{} less {}%", pair)
    elif PERCENT not in (one.value.unit, other.value.unit):
        is_one_row = one.piece and other.piece and one.piece.row is other.piece.row and is_money(claimed.unit)
        is_a_quantity = a != 1 and _is_a_quantity(other.value) and (b <= 1000 or is_one_row)
        is_called_for = operations.multiplies or operations.pays
        if is_a_quantity and (one.label != other.label or not one.label) and is_called_for:
            yield Result(a * b, one.value.unit, "{} × {}", pair)
        if operations.divides and a > b and b != 1:
            yield Result(a / b, None if one.value.unit == other.value.unit else one.value.unit, "{} / {}", pair)


def total_of(operands: Iterable[Operand]) -> Result:
    terms = tuple(operands)
    form = " + ".join(["{}"] * len(terms)) if len(terms) <= 6 else f"{{}} + {{}} + … ({len(terms)} figures)"
    return Result(sum(term.value.number for term in terms), terms[0].value.unit, form, terms)


def of_columns(columns: Iterable[Sequence[Operand]], operations: Operations) -> Iterator[Result]:
    for column in columns:
        if len(column) > 1:
            total = total_of(column)
            yield total
            if operations.averages:
                yield total._replace(number=total.number / len(column), form=f"({total.form}) / {len(column)}")


def shares_of(columns: Iterable[Sequence[Operand]], rows: Collection[Row]) -> Iterator[Result]:
    """What the figures in these rows make up of their columns."""
    for column in columns:
        if len(column) > 1 and all(o.value.number > 0 and o.value.unit != PERCENT for o in column):
            total = total_of(column)
            for part in (operand for operand in column if operand.piece and operand.piece.row in rows):
                share = 100 * part.value.number / total.number
                yield Result(share, PERCENT, f"{{}} / ({total.form})", (part, *column))


def _alike(one: Operand, other: Operand) -> bool:
    """Whether two figures may be added or subtracted."""
    units = one.value.unit, other.value.unit
    if units[0] and units[1]:
        return comparable(units[0], units[1]) and units[0].factor == units[1].factor
    if units[0] == units[1]:
        return True
    measured, bare = (one, other) if units[0] else (other, one)
    if PERCENT not in units and one.piece is other.piece is not None and one.value.step == other.value.step != 1:
        return True
    if PERCENT in units or not bare.label:
        return False
    if is_money(measured.value.unit):
        return _could_be_money(bare)
    return bool(terms_of(bare.label) & terms_of(measured.label))


def _could_be_money(operand: Operand) -> bool:
    value = operand.value
    if value.unit:
        return is_money(value.unit)
    return value.step < 1 or abs(value.number) >= _MORE_THAN_A_TALLY or cues.is_a_sum(operand.label)
