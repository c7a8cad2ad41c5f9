"""Recomputing a figure that no source states.

Given enough numbers, some sum of them hits any target. So the search runs from the narrowest pool of
operands to the widest, tries only the operations that the claim's words call for, and passes over a
pool when a hit in it would be likely by chance. No list of such words is complete, so a last search tries every
operation, and must be far less likely to hit by chance.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from sourcedesk.core.sources import Piece
from sourcedesk.core.text import cues
from sourcedesk.core.values.match import equals, roundness, tolerance
from sourcedesk.core.values.units import PERCENT, POINTS, comparable, is_money
from sourcedesk.core.values.value import Unit, Value

_NAMES_SOMETHING = re.compile(
    r"\b(?:u?u?ids?|version|port|zip|phone|code|last ?(?:four|4)|lat|lng|lon|l\w+itude|north|south|east|west)$"
)
_LIKELY_BY_CHANCE, _LIKELY_BY_CHANCE_UNPROMPTED = 0.25, 0.1


class Operand(NamedTuple):
    value: Value
    piece: Piece | None = None
    """Where the evidence has it; None for a figure that was itself recomputed."""

    @property
    def label(self) -> str:
        return self.piece.label if self.piece and not self.piece.is_prose else ""

    @property
    def is_figure(self) -> bool:
        is_a_number = self.value.kind == "number" and self.value.number != 0 and not self.value.is_year
        is_in_a_name = bool(self.piece and self.piece.is_a_numbered_name and not self.value.unit)
        return is_a_number and not is_in_a_name and not _NAMES_SOMETHING.search(self.label)

    @property
    def is_a_tally(self) -> bool:
        """A field that counts things, and so is no amount of money."""
        value = self.value
        return not value.unit and value.step == 1 and cues.is_a_tally(self.label) and not cues.is_a_sum(self.label)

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
    return _search(claimed, narrow, wide, roundness(claimed) / 10, _LIKELY_BY_CHANCE)


def derive_unprompted(claimed: Value, stages: Iterable[Stage]) -> Derivation | None:
    found = _search(claimed, (), stages, roundness(claimed) / 5, _LIKELY_BY_CHANCE_UNPROMPTED)
    return found if isinstance(found, Derivation) else None


def _search(
    claimed: Value, narrow: Sequence[Stage], wide: Iterable[Stage], least_width: float, most_chance: float
) -> Derivation | Result | None:
    size = abs(claimed.number) or 1
    width = max(2 * tolerance(claimed), claimed.step, least_width)
    tried: set[float] = set()
    near_miss = None
    for at, stage in enumerate(chain(narrow, wide)):
        in_full = (_in_full(result, claimed) for result in stage)
        # Whether a result suits depends on all its operands, which may be a long column, so that is asked last.
        results = [r for r in in_full if (_is_near(claimed, r) or _gives(r, claimed)) and _suits(r, claimed)]
        with_these = tried | {round(abs(r.number), 6) for r in results if 0.5 <= abs(r.number) / size <= 2}
        chance = max(len(with_these) - 1, 0) * width / (1.5 * size)
        if chance > most_chance:
            continue
        tried = with_these
        for result in results:
            if _gives(result, claimed):
                return Derivation(f"{result.expression} = {claimed.text}", result.operands, chance)
        if at < len(narrow):
            near_miss = near_miss or _only_near(claimed, results)
    return near_miss


def _in_full(result: Result, claimed: Value) -> Result:
    """A sum of figures that are counted in millions is in millions."""
    if not claimed.has_a_scale_word or "×" in result.form or "/" in result.form:
        return result
    scales = {operand.value.scale for operand in result.operands}
    return result._replace(number=result.number * scales.pop()) if len(scales) == 1 else result


def _gives(result: Result, claimed: Value) -> bool:
    return equals(claimed, result.number, result.unit) or _is_just_past(claimed, result.number)


def _is_near(claimed: Value, result: Result) -> bool:
    return 0.45 <= abs(result.number) / (abs(claimed.number) or 1) <= 2.2


def _is_just_past(claimed: Value, number: float) -> bool:
    ratio = abs(number) / (abs(claimed.number) or 1)
    return (claimed.hedge == "above" and 1 <= ratio <= 1.15) or (claimed.hedge == "below" and 0.85 <= ratio <= 1)


def _only_near(claimed: Value, results: Sequence[Result]) -> Result | None:
    near = {round(abs(r.number), 6): r for r in results if _is_near(claimed, r)}
    return next(iter(near.values())) if len(near) == 1 else None


def _suits(result: Result, claimed: Value) -> bool:
    if claimed.unit == POINTS:
        return "/" not in result.form and result.unit in (PERCENT, None)
    if result.unit and claimed.unit:
        return comparable(result.unit, claimed.unit)
    if claimed.unit is None:
        return True
    if claimed.unit.dimension == "duration":
        return not any(is_money(operand.value.unit) for operand in result.operands) or "/" in result.form
    # A field may leave its unit out, but a sentence does not.
    fields = {operand.piece for operand in result.operands if operand.label}
    if is_money(claimed.unit):
        has_cents = any(operand.value.step < 1 for operand in result.operands)
        return (bool(fields) or has_cents) and not all(operand.is_a_tally for operand in result.operands)
    return len(fields) > 1


def is_precise(claimed: Value) -> bool:
    """It has three digits or more that are not just zeros, so that few sums would hit it by chance."""
    return abs(claimed.number) >= 100 * roundness(claimed) and not claimed.hedge
