"""A source's value in plain words, where the way it is written hides what it means."""

from datetime import datetime

from sourcedesk.core.values.calendar import MONTHS, WEEKDAYS, day_of
from sourcedesk.core.values.clock import MINUTES_A_DAY, gaps_between, minutes_of, shifted
from sourcedesk.core.values.convert import conversions
from sourcedesk.core.values.currencies import sign_of
from sourcedesk.core.values.units import PERCENT, POINTS, SCALES, UNITS, is_money
from sourcedesk.core.values.value import Unit, Value, Zone

_SCALE_WORDS = ("trillion", "billion", "million", "thousand")
_INDIAN_SCALE_WORDS = ("crore", "lakh")
_PERIODS = ("hour", "day", "week", "month", "year")
_TIMES = {1: "once", 2: "twice", 3: "three times", 4: "four times"}
_ORDINALS = {"1": "first", "2": "second", "3": "third", "4": "fourth"}
_WRITTEN = (
    "%", "°C", "°F", "mcg", "mg", "g", "kg", "lb", "oz", "mL", "km", "cm", "mm", "ft", "km/h", "mph", "ms", "KB", "MB",
    "GB", "TB", "KiB", "MiB", "GiB", "TiB", "Mbps", "Gbps", "kW", "MW", "kWh", "MWh", "basis points",
    "percentage points", "seconds", "minutes", "hours", "days", "weeks", "months", "years", "miles", "metres", "inches",
    "litres", "bytes", "watts", "milliwatts",
)  # fmt: skip
_NAMES = {UNITS[name.lower()]: name for name in _WRITTEN}


def in_words(value: Value, like: Value | None = None) -> str | None:
    """None where its own text is plain enough.

    `like` is a claim's value. It lends its unit, scale word or zone, and never its number.
    """
    zone = like.zone if like else None
    if value.kind == "date":
        words = _date(value, zone)
    elif value.kind == "time":
        words = _time(value, zone)
    elif value.short_form:
        words = _period(value)
    elif value.kind == "number":
        words = _number(value, like if like and like.kind == "number" else None)
    else:
        return None
    return None if not words or words.lower() == value.text.lower() else words


def _date(value: Value, zone: Zone | None) -> str | None:
    if len(set(value.dates)) != 1:
        return None
    year, month, day = value.dates[0]
    moment: datetime | None = next(iter(shifted(value, zone)), None)
    if moment:
        year, month, day = moment.year, moment.month, moment.day
    known = day_of((year, month, day))
    if not value.text[0].isdigit() and not moment and (value.weekday is not None or not known):
        return None
    words = f"{MONTHS[month - 1]} {day or ''}".strip() + (f"{',' * bool(day)} {year}" if year else "")
    words = f"{WEEKDAYS[known.weekday()]}, {words}" if known else words
    if value.is_unix_time:
        return f"{words}, {_time(value, zone)}"
    return f"{words} in {zone.name}" if moment and zone and (year, month, day) != value.dates[0] else words


def _time(value: Value, zone: Zone | None) -> str | None:
    if value.readings:
        return None
    (minutes,), shown = minutes_of(value), value.zone
    if zone and value.zone and zone != value.zone:
        minutes, shown = (minutes + gaps_between(value.zone, zone, value.moment)[0]) % MINUTES_A_DAY, zone
    elif "m" in value.text.lower().replace("gmt", "") and not value.is_unix_time:
        return None
    hour, minute = divmod(int(minutes), 60)
    rest = f":{minute:02}:{value.seconds:02}" if value.seconds else f":{minute:02}" if minute else ""
    return f"{hour % 12 or 12}{rest} {'am' if hour < 12 else 'pm'}" + (f" {shown.name}" if shown else "")


def _period(value: Value) -> str | None:
    if value.kind == "number":
        return f"fiscal {value.short_form}" if value.text.startswith("FY") and not value.readings else None
    ordinal = _ORDINALS.get(value.short_form[1:]) if value.short_form[0] in "QH" else None
    return ordinal and f"{ordinal} {'quarter' if value.short_form[0] == 'Q' else 'half'}"


def _number(value: Value, like: Value | None) -> str | None:
    unit, wanted = value.unit, like.unit if like else None
    if unit and (unit.dimension == "frequency" or value.recurs):
        return _how_often(value.number, unit, wanted)
    if value.is_a_ratio and wanted in (PERCENT, POINTS):
        return f"{_figure(100 * value.number)}%"
    if value.in_cents or (is_money(unit) and value.step == 0.01 and value.text.lstrip("-").isdigit()):
        return _with_unit(f"{value.number / (100 if value.in_cents else 1):,.2f}", unit)
    is_another_unit = wanted != unit and wanted in _NAMES and (unit, wanted) != (PERCENT, POINTS)
    if unit and wanted and is_another_unit and (numbers := conversions(value.number, unit, wanted)):
        # 768 MiB is plainer as 768 MB than as 805.3 MB, and 2048 MB as 2 GB.
        return _with_unit(min(map(_figure, numbers), key=len), wanted)
    scale_word = _scale_word(like) if like else None
    if value.scale > 1 or (scale_word and abs(value.number) >= 1000 and not value.is_year):
        return _with_unit(_scaled(value.number * value.scale, scale_word), unit)
    if value.text.endswith(")") or (value.spelled and value.number > 12 and not value.is_ordinal and unit != PERCENT):
        return _with_unit(_figure(value.number), unit)
    return None


def _how_often(number: float, unit: Unit, wanted: Unit | None) -> str | None:
    if wanted and wanted.dimension in ("frequency", "duration") and wanted.dimension != unit.dimension:
        converted = next(iter(conversions(number, unit, wanted)), 0)
        if converted >= 1 and abs(converted - round(converted)) < 1e-9:
            number, unit = round(converted), wanted
    if unit.dimension == "duration":
        return f"every {_figure(number)} {_NAMES[unit]}" if unit in _NAMES else None
    period = min(_PERIODS, key=lambda name: abs(UNITS[name].factor * unit.factor - 1))
    return f"{_TIMES.get(int(number), f'{number:g} times')} {'an' if period == 'hour' else 'a'} {period}"


def _scale_word(like: Value) -> str | None:
    text = like.text.lower()
    words = (*_SCALE_WORDS, *_INDIAN_SCALE_WORDS)
    named = next((word for word in words if word in text), None)
    letters = text.lstrip("$€£¥₹0123456789.,+-− ") if like.has_a_scale_word else ""
    return named or next((word for word in words if SCALES[word] == SCALES.get(letters)), None)


def _scaled(number: float, word: str | None) -> str:
    if word is None or abs(number) < SCALES[word] / 100:
        word = next((word for word in _SCALE_WORDS[:-1] if abs(number) >= SCALES[word]), None)
    return f"{_figure(number / SCALES[word], places=3)} {word}" if word else _figure(number)


def _figure(number: float, places: int = 2) -> str:
    return f"{number:.3g}" if 0 < abs(number) < 0.1 else f"{number:,.{places}f}".rstrip("0").rstrip(".")


def _with_unit(figure: str, unit: Unit | None) -> str:
    if unit and is_money(unit):
        return f"{'-' * figure.startswith('-')}{sign_of(unit) or ''}{figure.lstrip('-')}"
    name = _NAMES.get(unit, "") if unit else ""
    return f"{figure}{' ' * (name != '%')}{name}".strip()
