"""The values in a piece of a source, read in the light of its field's name and its record."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple, Protocol

from sourcedesk.core.pacing import find_in_steps
from sourcedesk.core.values.calendar import MONTHS, find_short_dates
from sourcedesk.core.values.clock import as_unix_time
from sourcedesk.core.values.find import find_values
from sourcedesk.core.values.fractions import find_every_ordinal
from sourcedesk.core.values.frequencies import find_frequencies, find_implied_durations
from sourcedesk.core.values.signs import direction_around, direction_of_label
from sourcedesk.core.values.units import PERCENT, SCALES, is_money, unit_in_label
from sourcedesk.core.values.value import Unit, Value

_LARGEST_AMOUNT = 1e13
"""A figure that its source's scale would take past this is written in full."""
_ABOUT_TIME = re.compile(
    r"year|date|\b(?:yr|fy|since|from|to|until|start|end|built|born|period|season|term|vintage|cohort|class|edition|"
    r"model|version|time|exp\w*|\w+ed)\b"
)
_HOLDS_A_MOMENT = re.compile(
    r"(?:\b(?:at|on|ts|dt|iat|nbf|exp|since|until|start|end|due|from|to|now|\w+ed|expir\w+|sunrise|sunset|deadline|seen|"
    r"login)|time|timestamp|date|epoch|unix|utc)(?: (?:ms|s|ns|millis|milliseconds|seconds|secs?))?\W{0,4}$"
)
_COUNTS_SOMETHING = re.compile(r"\b(?:bytes?|size|total|count|amount|used|id|phone|number|shares|elapsed|uptime)\b")
_SCALE_IN_A_LABEL = re.compile(r"\b(k|m|mn|bn|thousand|million|billion|lakh|crore)(?:s|usd|eur|gbp)?\b")
_SCALE_OF_MONEY = re.compile(r"(?:\b(?:usd|eur|gbp|inr) ?|[$€£₹] ?)(b|mm|cr)\b")
_STATED_SCALE = re.compile(
    r"(?:\bin|[$€£₹]|USD|EUR|GBP|INR|Rs\.?|units?:|scale:|\() ?(thousand|million|billion|lakh|crore)s\b"
    r"|(?:\bin|₹|INR|Rs\.?) (lakh|crore)\b|[$€£(]['’]?000s?\)|\bin ['’]?000s\b",
    re.IGNORECASE,
)
_NOT_SCALED = re.compile(r"per[- ](?:\w+ )?share|\beps\b|\bbasic\b|\bdiluted\b|\bprice\b", re.IGNORECASE)
_A_GAP = re.compile(r"\b(?:differences?|diff|absolute|gap|spread|points?|pts)\b", re.IGNORECASE)
_A_CHANGE = re.compile(r"\b(?:change|delta|improvement|increase|decrease|pp)\b")
_A_SHARE = re.compile(r"\b(?:ratio|rate|share|fraction|proportion|probability|accuracy|coverage)$")
_BRACKETED = re.compile(r"\([$€£¥₹]?\d[\d,.]{0,20}%?\)")
_IN_A_STATEMENT = re.compile(r"\((?:loss|deficit|decrease|used|expense|benefit)|\bnet\b", re.IGNORECASE)
_A_COLUMN_FOLLOWS = re.compile(r"%?[ \t]*(?:$|\||[$€£(]?\d)")
_BARE = re.compile(r"[-\d.,]*")
_A_RATING = re.compile(r"\b(?:rating|rated|stars)\b", re.IGNORECASE)
_OUT_OF_FIVE = re.compile(r"[: ]{1,3}(?:[0-4](?:\.\d\d?)?|5(?:\.0)?)(?!\.?\d| ?/| out of)")
_CAPITALS = re.compile(
    rf"\b(?:(?:{'|'.join(f'{month}|{month[:3]}' for month in MONTHS).lower()})\b|q[1-4]\b|h[12]\b|fy(?= ?\d))"
)
"""What loses its capitals in a field's name, and needs them to be read."""
_REACH = 40


class _Label(NamedTuple):
    """What a field's name says about its figures."""

    unit: Unit | None
    scales: tuple[float, ...]
    direction: int
    holds_a_moment: bool
    is_a_difference: bool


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
    # A field that holds nothing else can only mean the dosing code by `bid`.
    is_a_code = field.text == "bid" and re.search("freq|sig|dos|schedule", field.label)
    values = find_values(field.text.upper() if is_a_code else field.text)
    return tuple(_in_context(value, field) if value.kind == "number" else value for value in values)


def implied_values_of(field: Field) -> tuple[Value, ...]:
    """Values that are not written as such in its text: those in its field's name, "quarterly" and "first"."""
    implied = list(_values_in_label(field.label))
    if field.label.endswith("quarter") and field.text in ("1", "2", "3", "4"):
        implied.append(Value("identifier", 0, 1, field.text, short_form=f"Q{field.text}"))
    if _BARE.fullmatch(field.text) and not _A_RATING.search(field.label):
        return tuple(implied)
    implied += (*find_short_dates(field.text), *_top_of_the_scale(field))
    durations = list(find_implied_durations(field.text))
    # "Twice daily" is not "daily".
    counted = {value.end for value in find_frequencies(field.text) if value.number != 1} if durations else set()
    return (*implied, *(value for value in durations if value.end not in counted), *find_every_ordinal(field.text))


def scales_stated_in(text: str) -> tuple[float, ...]:
    """What a source says once for all its figures: "in millions", "₹ crore", "($000)"."""
    stated = find_in_steps(_STATED_SCALE, text)
    return tuple(sorted({SCALES[(match[1] or match[2] or "k").lower()] for match in stated}))


@lru_cache(maxsize=4096)
def _values_in_label(label: str) -> tuple[Value, ...]:
    label = _CAPITALS.sub(lambda match: match.group().upper(), re.sub(r"(?<=\d)d\b", " days", label))
    return (*find_values(label), *find_implied_durations(label), *find_every_ordinal(label))


def _top_of_the_scale(field: Field) -> tuple[Value, ...]:
    """A rating of 4.3 is out of 5, unless it says otherwise."""
    text = f"{field.label}: {field.text}"
    rating = _A_RATING.search(text)
    is_out_of_five = rating and _OUT_OF_FIVE.match(text, rating.end())
    return (Value("number", 0, 0, "5", number=5),) if is_out_of_five else ()


@lru_cache(maxsize=4096)
def _read_label(label: str) -> _Label:
    unit = unit_in_label(label)
    words = _SCALE_IN_A_LABEL.findall(label) + _SCALE_OF_MONEY.findall(label)
    is_in_metres = unit is not None and unit.dimension == "length"
    return _Label(
        unit,
        () if is_in_metres else tuple(SCALES[word] for word in words),
        direction_of_label(label),
        _holds_a_moment(label),
        bool(_A_GAP.search(label) or _A_CHANGE.search(label)),
    )


def _holds_a_moment(name: str) -> bool:
    return bool(_HOLDS_A_MOMENT.search(name)) and not _COUNTS_SOMETHING.search(name)


def _in_context(value: Value, field: Field) -> Value:
    is_alone = value.text == field.text
    before = field.text[max(0, value.start - _REACH) : value.start]
    label = _read_label(field.label)
    moment = as_unix_time(value)
    if moment and (label.holds_a_moment if is_alone else _holds_a_moment(before.lower().replace("_", " "))):
        return moment
    if is_alone:
        direction, is_a_difference = label.direction, label.is_a_difference
    else:
        value = _with_accounting_sign(value, field)
        is_in_a_column = _A_COLUMN_FOLLOWS.match(field.text, value.end)
        direction = direction_around(field.text, value.start, value.end)
        direction = direction or (direction_of_label(f"{field.label} {before}") if is_in_a_column else 0)
        is_a_difference = label.is_a_difference or bool(_A_GAP.search(before + field.text[value.end : value.end + 12]))
    if direction or is_a_difference:
        value = replace(value, direction=direction, is_a_difference=is_a_difference)
    return _in_prose(value, field, before) if field.is_prose else _in_a_field(value, field, label)


def _with_accounting_sign(value: Value, field: Field) -> Value:
    """`(1,240)` is negative alone in a cell or in a line of a statement. In a sentence it is an aside."""
    text = field.text
    brackets = _BRACKETED.match(text, value.start - 1) if value.start and not value.signed else None
    if brackets is None or value.looks_like_a_year:
        return value
    if brackets.group() != text.strip():
        is_a_statement = field.scales or _IN_A_STATEMENT.search(text, max(0, value.start - 2 * _REACH), value.start)
        is_an_amount = value.unit != PERCENT and not value.is_count
        if not (is_a_statement and is_an_amount and _A_COLUMN_FOLLOWS.match(text, brackets.end())):
            return value
    start, end = brackets.span()
    return replace(value, start=start, end=end, text=brackets.group(), number=-value.number, signed=True)


def _in_prose(value: Value, field: Field, before: str) -> Value:
    is_a_ratio = value.unit is None and value.step < 0.1 and abs(value.number) < 1
    if not (field.scales and _takes_a_scale(value)):
        return replace(value, is_a_ratio=True) if is_a_ratio else value
    # A sentence in a report "in millions" may well write an amount in full, but a line of its tables does not.
    is_counted_so = _A_COLUMN_FOLLOWS.match(field.text, value.end) and not (value.is_year or _NOT_SCALED.search(before))
    readings = value.readings + tuple(value.number * scale for scale in field.scales)
    scale = _stated_scale(value, field.scales) if is_counted_so else 1.0
    return replace(value, readings=readings, scale=scale, is_a_ratio=is_a_ratio)


def _in_a_field(value: Value, field: Field, label: _Label) -> Value:
    unit = value.unit or field.unit or label.unit
    if value.looks_like_a_year and field.label and value.text == field.text and not value.short_form:
        value = replace(value, is_a_measure=is_money(unit) or not _ABOUT_TIME.search(field.label))
    if unit and is_money(unit) and unit.factor < 1 and not value.unit:
        return replace(value, number=value.number / 100, step=0.01, unit=field.currency or Unit("money"))
    scales = (*field.scales, *label.scales) if _takes_a_scale(value) else ()
    is_a_ratio = unit is None and abs(value.number) <= 1.5 and ("." in value.text or bool(_A_SHARE.search(field.label)))
    if not (unit or scales or is_a_ratio or field.currency or field.in_cents):
        return value
    is_scaled = not (value.is_year or _NOT_SCALED.search(field.label)) and (unit is None or is_money(unit))
    return replace(
        value,
        unit=unit or field.currency,
        readings=(*value.readings, *(value.number * scale for scale in (*scales, *[100] * is_a_ratio))),
        in_cents=field.in_cents and not unit,
        scale=_stated_scale(value, label.scales or (scales if is_scaled else ())),
        is_a_ratio=is_a_ratio,
    )


def _takes_a_scale(value: Value) -> bool:
    return value.step <= 1 and (value.unit is None or is_money(value.unit))


def _stated_scale(value: Value, scales: tuple[float, ...]) -> float:
    stated = {scale for scale in scales if scale > 1 and abs(value.number) * scale < _LARGEST_AMOUNT}
    return stated.pop() if len(stated) == 1 and _takes_a_scale(value) else 1.0
