"""The values in a piece of a source, read in the light of its field's name and its record."""

import re
from dataclasses import replace
from typing import Protocol

from sourcedesk.core.values.find import find_values
from sourcedesk.core.values.numbers import find_implied_durations
from sourcedesk.core.values.units import SCALES, is_money, unit_in_label
from sourcedesk.core.values.value import Unit, Value

_LARGEST_AMOUNT = 1e13
"""A figure that its source's scale would take past this is written in full."""
_ABOUT_TIME = re.compile(
    r"year|date|\b(?:yr|fy|since|from|to|until|start|end|built|born|period|season|term|vintage|cohort|class|edition|"
    r"model|version|time|exp\w*|\w+ed)\b"
)


class Field(Protocol):
    """What this module reads of a source's `Piece`."""

    text: str
    label: str
    is_prose: bool
    unit: Unit | None
    currency: Unit | None
    scales: tuple[float, ...]
    in_cents: bool


def values_of(field: Field) -> tuple[Value, ...]:
    return tuple(_in_context(value, field) for value in find_values(field.text))


def implied_values_of(field: Field) -> tuple[Value, ...]:
    return (*_values_in_label(field.label), *find_implied_durations(field.text))


def _values_in_label(label: str) -> tuple[Value, ...]:
    return (*find_values(re.sub(r"(?<=\d)d\b", " days", label)), *find_implied_durations(label)) if label else ()


def _in_context(value: Value, field: Field) -> Value:
    if value.kind != "number":
        return value
    scales = list(field.scales) if value.step <= 1 else []
    if field.is_prose:
        return replace(value, readings=value.readings + tuple(value.number * scale for scale in scales))
    unit = value.unit or field.unit or unit_in_label(field.label)
    if value.looks_like_a_year and field.label and value.text == field.text:
        value = replace(value, is_a_measure=bool(unit and is_money(unit)) or not _ABOUT_TIME.search(field.label))
    scales += [
        SCALES[word] for word in re.findall(r"\b(k|m|mn|bn|thousand|million|billion)(?:s|usd|eur|gbp)?\b", field.label)
    ]
    readings = tuple(value.number * scale for scale in scales)
    if unit is None and "." in value.text and abs(value.number) <= 1.5:
        readings += (value.number * 100,)
    if is_money(unit) and unit and unit.factor < 1 and not value.unit:
        return replace(value, number=value.number / 100, step=0.01, unit=Unit("money"))
    in_cents = field.in_cents and not unit
    stated = {scale for scale in scales if scale > 1 and abs(value.number) * scale < _LARGEST_AMOUNT}
    scale = stated.pop() if len(stated) == 1 else 1.0
    readings = value.readings + readings
    return replace(value, unit=unit or field.currency, readings=readings, in_cents=in_cents, scale=scale)
