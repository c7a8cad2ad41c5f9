"""Whether a value in a source bears out a value in a claim."""

import math
import re

from sourcedesk.core.values.calendar import day_of
from sourcedesk.core.values.clock import same_time, shifted
from sourcedesk.core.values.convert import conversions
from sourcedesk.core.values.identifiers import has_number, same_identifier
from sourcedesk.core.values.units import PERCENT, POINTS, WEEK, comparable, is_money
from sourcedesk.core.values.value import Unit, Value

CALENDAR_SLACK = 0.02
"""Months and years have no one length in days."""
_MEASURED_EXACTLY = frozenset({"mass", "volume", "amount", "frequency"})
_ROUGH_SHARE = 0.12
_INTERCHANGED = ({"percent", "points"}, {"celsius", "fahrenheit"}, {"data", "bitrate"})


def bears_out(found: Value, claimed: Value) -> bool:
    """A claim that writes no sign is borne out by either sign. `loses_its_sign` says whether its words make up."""
    if claimed.kind == "identifier":
        return same_identifier(found, claimed)
    if claimed.kind == "date":
        return found.kind == "date" and _same_date(found, claimed)
    if claimed.kind == "time":
        return same_time(found, claimed)
    if claimed.kind == "name":
        return False
    if found.kind == "number":
        return _same_number(found, claimed)
    if found.kind == "date" and claimed.unit is None:
        part = 2 if claimed.is_ordinal else 0
        is_copied = found.is_unix_time and found.number == claimed.number
        return is_copied or any(date[part] == claimed.number != 0 for date in found.dates)
    return found.kind == "identifier" and has_number(found, claimed)


def _same_date(found: Value, claimed: Value) -> bool:
    moments = shifted(found, claimed.zone)
    for year, month, day in [(moment.year, moment.month, moment.day) for moment in moments] or found.dates:
        for its_year, its_month, its_day in claimed.dates:
            if month == its_month and its_day in (0, day) and (year == its_year or not (year and its_year)):
                known = day_of((year or its_year, month, day)) if found.weekday is None or moments else None
                weekday = known.weekday() if known else found.weekday
                if weekday is None or claimed.weekday in (None, weekday):
                    return True
    return False


def _same_number(found: Value, claimed: Value) -> bool:
    dimensions = {unit.dimension for unit in (found.unit, claimed.unit) if unit}
    if dimensions == {"frequency", "duration"} and not (found.recurs or claimed.recurs):
        return False
    if claimed.unit == POINTS and found.unit in (None, PERCENT) and not found.is_a_difference:
        return False
    return any(equals(claimed, number, found.unit) for number in _meanings(found, claimed))


def _meanings(found: Value, claimed: Value) -> list[float]:
    """The numbers that `found` may stand for, in a claim of this sort."""
    is_an_amount = claimed.unit is not None and is_money(claimed.unit) and claimed.unit.factor == 1
    is_counted_otherwise = found.in_cents or (found.scale > 1 and claimed.has_a_scale_word)
    numbers = [*found.readings] if is_counted_otherwise and is_an_amount else [found.number, *found.readings]
    if found.is_a_ratio:
        numbers = [number for number in numbers if number != found.number * 100 or not number]
        if claimed.unit in (PERCENT, POINTS) or (claimed.unit is None and not claimed.is_count and found.readings):
            numbers.append(found.number * 100)
    if found.unit == PERCENT and claimed.unit is None and claimed.step < 0.1 and abs(claimed.number) < 1:
        numbers.append(found.number / 100)
    if found.direction < 0 and not found.signed:  # A discount of 50 is also written -50.
        numbers += [-number for number in numbers]
    return numbers


def equals(claimed: Value, number: float, unit: Unit | None) -> bool:
    """Whether `number`, in `unit`, is what the claim says, to the precision that the claim gives."""
    allowed, numbers = tolerance(claimed), [number]
    if claimed.unit and unit and unit != claimed.unit:
        numbers = conversions(number, unit, claimed.unit)
        if numbers and max(_length(unit), _length(claimed.unit)) > WEEK.factor:
            allowed = max(allowed, CALENDAR_SLACK * abs(numbers[0]))
    return any(
        math.isclose(said, each if claimed.signed else abs(each), rel_tol=1e-12, abs_tol=allowed)
        for each in numbers
        for said in (claimed.number, *claimed.readings)
    )


def _length(unit: Unit) -> float:
    return unit.factor if unit.dimension == "duration" else 0


def tolerance(claimed: Value) -> float:
    """How far the true figure may lie from this one and still round to it."""
    size = abs(claimed.number)
    if claimed.is_year and not claimed.hedge:
        return 1e-9
    if claimed.hedge == "about":
        return max(min(roundness(claimed) * 0.75, _ROUGH_SHARE * size), claimed.step / 2) * 1.0001
    if claimed.unit is None and claimed.step < 0.001 and size >= 1:
        return claimed.step * 0.9999  # Long decimals, such as coordinates, are as often cut short as rounded.
    dimension = claimed.unit.dimension if claimed.unit else ""
    # 2.5 is no "3", and 12.5 mg is no "13 mg"; but 7.7% is "8%".
    rounds = (
        dimension in ("percent", "points")
        or claimed.step > 1
        or (size >= 10 * claimed.step and dimension not in _MEASURED_EXACTLY)
    )
    return claimed.step * (0.50001 if rounds else 1e-6)


def roundness(value: Value) -> float:
    """The place of the last digit that is not zero: 10,000 for 150,000."""
    place = value.step
    while value.number and place < abs(value.number) and round(value.number / place) % 10 == 0:
        place *= 10
    return place


def satisfies_bound(claimed: Value, found: Value) -> bool:
    """Whether `found` is over or under the claim's figure, as the claim says."""
    numbers = conversions(found.number, found.unit, claimed.unit) if claimed.unit and found.unit else [found.number]
    return any(n >= claimed.number if claimed.hedge == "above" else n <= claimed.number for n in numbers[:1])


def same_sort(found: Value, claimed: Value) -> bool:
    """Whether `found` could stand where the claim has `claimed`."""
    if found.kind != claimed.kind:
        return found.is_unix_time and claimed.kind == "time"
    if found.kind == "identifier":
        return _shape(found) == _shape(claimed) or (len(found.text) == len(claimed.text) > 4)
    if found.unit and claimed.unit:
        dimensions = {found.unit.dimension, claimed.unit.dimension}
        both_recur = dimensions == {"frequency", "duration"} and (found.recurs or claimed.recurs)
        return comparable(found.unit, claimed.unit) or both_recur or dimensions in _INTERCHANGED
    return claimed.is_year in (found.is_year, found.looks_like_a_year)


def _shape(value: Value) -> str:
    return re.sub(r"\d+", "0", (value.short_form or value.text).casefold())
