"""Whether a value in a source bears out a value in a claim."""

import math
import re

from sourcedesk.core.values.units import DAY, comparable, is_money
from sourcedesk.core.values.value import Unit, Value

_MEASURED_EXACTLY = frozenset({"mass", "volume", "amount"})
_ROUGH_SHARE = 0.12
_CALENDAR_SLACK = 0.02
_INITIALS = {60: "m", 3600: "h", DAY.factor: "d", 7 * DAY.factor: "w"}


def bears_out(found: Value, claimed: Value) -> bool:
    if claimed.kind == "identifier":
        return _same_identifier(found, claimed)
    if claimed.kind == "date":
        return any(_same_date(one, other) for one in found.dates for other in claimed.dates)
    if claimed.kind == "time":
        return found.kind == "time" and bool({found.number, *found.readings} & {claimed.number, *claimed.readings})
    if found.kind == "number":
        is_an_amount = claimed.unit is not None and is_money(claimed.unit) and claimed.unit.factor == 1
        is_counted_otherwise = found.in_cents or (found.scale > 1 and claimed.has_a_scale_word)
        numbers = found.readings if is_counted_otherwise and is_an_amount else (found.number, *found.readings)
        return any(equals(claimed, number, found.unit) for number in numbers)
    return _is_part_of(found, claimed)


def _same_identifier(found: Value, claimed: Value) -> bool:
    if found.kind != "identifier":
        return False
    if found.key == claimed.key:
        return True
    # `R-88` is in `ticket_R-88`, but not in `R-881`.
    whole, part = ("-".join(re.findall(r"[^\W\d_]+|\d+", value.text.casefold())) for value in (found, claimed))
    if f"-{part}-" in f"-{whole}-" and (len(claimed.key) > 3 or claimed.text in re.split("[-_]", found.text)):
        return True
    is_plural = re.search(r"\ds$", claimed.text) and claimed.key[:-1] == found.key
    # `A1c` is how `HbA1c` is said.
    return bool(is_plural or re.fullmatch(rf"[A-Z][a-z]+(?=[A-Z]){re.escape(claimed.text)}", found.text))


def _same_date(found: tuple[int, int, int], claimed: tuple[int, int, int]) -> bool:
    year_agrees = not (found[0] and claimed[0]) or found[0] == claimed[0]
    return year_agrees and found[1] == claimed[1] and claimed[2] in (0, found[2])


def _is_part_of(found: Value, claimed: Value) -> bool:
    """A year or an ordinal day taken from a date, or the digits of a longer identifier."""
    if claimed.unit is not None:
        # `33w4d` and `q12h` give each unit by its initial.
        initial = _INITIALS.get(claimed.unit.factor) if claimed.unit.dimension == "duration" else None
        return bool(initial and re.search(rf"(?:^q?|[wdh]){claimed.number:g}{initial}(?![a-z])", found.text))
    if found.kind == "date":
        part = 2 if claimed.is_ordinal else 0
        return any(date[part] == claimed.number != 0 for date in found.dates)
    if found.kind != "identifier":
        return False
    runs = re.findall(r"\d+(?:\.\d+)?", found.text)
    return any(
        run == claimed.text or (len(claimed.text) == 4 and len(run) > 8 and run.endswith(claimed.text)) for run in runs
    )


def equals(claimed: Value, number: float, unit: Unit | None) -> bool:
    """Whether `number`, in `unit`, is what the claim says, to the precision that the claim gives."""
    slack = 0.0
    if claimed.unit and unit:
        converted = _convert(number, unit, claimed.unit)
        if converted is None:
            return False
        if (
            unit.dimension == "duration"
            and unit != claimed.unit
            and max(unit.factor, claimed.unit.factor) > 7 * DAY.factor
        ):
            slack = _CALENDAR_SLACK * abs(converted)
        number = converted
    if not claimed.signed:
        number = abs(number)
    allowed = max(tolerance(claimed), slack)
    return any(
        math.isclose(said, number, rel_tol=1e-12, abs_tol=allowed) for said in (claimed.number, *claimed.readings)
    )


def _convert(number: float, unit: Unit, wanted: Unit) -> float | None:
    if (unit.dimension, wanted.dimension) == ("celsius", "fahrenheit"):
        return number * 1.8 + 32
    if (unit.dimension, wanted.dimension) == ("fahrenheit", "celsius"):
        return (number - 32) / 1.8
    return number * unit.factor / wanted.factor if comparable(unit, wanted) else None


def tolerance(claimed: Value) -> float:
    """How far the true figure may lie from this one and still round to it."""
    size = abs(claimed.number)
    if claimed.is_year and not claimed.hedge:
        return 1e-9
    if claimed.hedge == "about":
        return max(min(roundness(claimed) * 0.75, _ROUGH_SHARE * size), claimed.step / 2) * 1.0001
    dimension = claimed.unit.dimension if claimed.unit else ""
    # 2.5 is no "3", and 12.5 mg is no "13 mg"; but 7.7% is "8%".
    rounds = (
        dimension == "percent" or claimed.step > 1 or (size >= 10 * claimed.step and dimension not in _MEASURED_EXACTLY)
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
    number = _convert(found.number, found.unit, claimed.unit) if claimed.unit and found.unit else found.number
    if number is None:
        return False
    return number >= claimed.number if claimed.hedge == "above" else number <= claimed.number


def same_sort(found: Value, claimed: Value) -> bool:
    """Whether `found` could stand where the claim has `claimed`."""
    if found.kind != claimed.kind:
        return False
    if found.kind == "identifier":
        return _shape(found.text) == _shape(claimed.text) or (len(found.text) == len(claimed.text) > 4)
    if found.unit and claimed.unit:
        return comparable(found.unit, claimed.unit)
    return claimed.is_year in (found.is_year, found.looks_like_a_year)


def _shape(text: str) -> str:
    return re.sub(r"\d+", "0", text.casefold())
