"""A source's value written the way the answer wrote the wrong one: 545000 for "$525K" is "$545K"."""

import math
import re
from dataclasses import replace

from sourcedesk.core.text.words import cased_like
from sourcedesk.core.values.calendar import MONTHS, WEEKDAYS, day_of
from sourcedesk.core.values.currencies import sign_of
from sourcedesk.core.values.find import find_values
from sourcedesk.core.values.match import bears_out
from sourcedesk.core.values.schedules import is_a_schedule, schedule_like
from sourcedesk.core.values.spelled import NUMBER_WORDS
from sourcedesk.core.values.units import SCALES, UNITS, comparable, is_money
from sourcedesk.core.values.value import Unit, Value

_NUMBER = re.compile(
    r"(?P<sign>[-−–+]?)(?P<currency>(?:[$€£¥₹]|[A-Z]{3}) ?)?(?P<late_sign>[-−]?)"
    r"(?P<figure>[\d.,'\u202f\u2009\xa0]*\d|[A-Za-z]+(?:[- ](?:one|two|three|four|five|six|seven|eight|nine)\b)?)"
    r"(?P<ordinal>st\b|nd\b|rd\b|th\b)?"
    r"(?P<scale> ?(?i:hundred|thousand|lakh|million|crore|billion|trillion|bn|mn|tn)\b|[kKmMbB]\b)?"
    r"(?P<rest>.*)"
)
_LAST_WORD = re.compile(r"[^\s\xa0-]+$")
_DATE_PART = re.compile(r"\d+(?:st|nd|rd|th)?|[A-Za-z]{3,}\.?")
_TIME = re.compile(
    r"(?P<hour>\d+)(?:(?P<mark>[:.])\d\d?)?(?P<seconds>:\d\d\S*)?(?:(?P<gap> ?)(?P<half>[AaPp])(?P<m>\.?[Mm]))?"
)
_FEW_WORDS = re.compile(r"[^\W\d_]+(?:[ _'’-][^\W\d_]+){0,3}")
_FURTHEST_CONVERSION = 20
_SPELLED = {number: word for word, number in NUMBER_WORDS.items()}


def written_like(claimed: Value, found: Value) -> str | None:
    """None where `found` cannot stand in the place of `claimed`."""
    if claimed.kind == "date" and found.kind == "date":
        return _date(claimed, found)
    if claimed.kind == "time" and found.kind == "time":
        return _time(claimed, found)
    if claimed.kind == "number" and found.kind == "number":
        if is_a_schedule(claimed):
            return schedule_like(claimed, found)
        is_alike = claimed.unit and found.unit and comparable(claimed.unit, found.unit)
        forms = (_number(claimed, found), found.text if is_alike else None)
        return next((words for words in forms if words and _reads_back(words, claimed, found)), None)
    if claimed.is_year and found.kind == "date":
        return str(found.dates[0][0] or "") or None
    if claimed.kind == "name":
        return _words(claimed.text, found.text)
    return found.text if claimed.kind == found.kind == "identifier" else None


def _reads_back(words: str, claimed: Value, found: Value) -> bool:
    """A form that was not foreseen must not turn into another figure, as "95 hour 30 minutes" would."""
    read = next((value for value in find_values(words) if value.text == words), None)
    if read is None or bool(read.unit) != bool(claimed.unit):
        return claimed.unit is None and words.isalpha()
    return bears_out(replace(found, number=abs(found.number)), replace(read, number=abs(read.number)))


def _words(old: str, new: str) -> str | None:
    """A status or a name as a person writes it: "in transit" for `IN_TRANSIT`. None for a flag, a code or a text."""
    if not _FEW_WORDS.fullmatch(new) or new.lower() in ("true", "false", "null", "none", "unknown"):
        return None
    if "_" in old:
        return new
    words = new.replace("_", " ")
    is_a_constant = new.islower() or (new.isupper() and (len(new) > 4 or old.islower()))
    return cased_like(words.lower(), old) if is_a_constant else words


def _number(claimed: Value, found: Value) -> str | None:
    match = _NUMBER.fullmatch(claimed.text)
    if match is None:
        return None
    parts = match.groupdict(default="")
    number = _nearest_reading(claimed, found)
    if words := _with_another_unit(claimed, found):
        return words
    if claimed.unit and found.unit and not _is_same_unit(claimed.unit, found.unit):
        converted = number * found.unit.factor / claimed.unit.factor
        keeps_its_unit = comparable(claimed.unit, found.unit) and _is_round(converted, claimed.step)
        keeps_its_unit &= converted < _FURTHEST_CONVERSION * abs(claimed.number)
        if keeps_its_unit and not math.isclose(abs(number), abs(claimed.number)):
            number = converted
        elif not _put_unit(parts, found.unit, found.text):
            return None
    scale = SCALES.get(parts["scale"].strip().lower(), 1)
    if abs(claimed.number) < scale * 0.01:  # The `m` of "5m" was metres.
        scale = 1
    elif abs(number) < scale * 0.1 or abs(number) >= scale * 1000 > 1000:
        scale, parts["scale"], parts["figure"] = 1, "", "0" if scale > 1 else parts["figure"]
    rounds = scale > 1 or claimed.hedge == "about"
    figure = _figure(abs(number) / scale, claimed, parts["figure"], rounds)
    if parts["ordinal"]:
        parts["ordinal"] = _ordinal_suffix(int(number))
    for sign in ("sign", "late_sign"):
        if parts[sign] and (parts[sign] == "+") == (number < 0):
            parts[sign] = "-" if number < 0 else ""
    if number == -claimed.number < 0:
        parts["sign"] = "-"
    parts["rest"] = _agreeing(parts["rest"], abs(number))
    return "".join((parts | {"figure": figure}).values())


def _with_another_unit(claimed: Value, found: Value) -> str | None:
    """Where the figure is right, only its unit changes: "two days" to "two weeks" or "two business days"."""
    old = re.fullmatch(r"(\S+ )[a-z ]+", claimed.text)
    if not (old and claimed.unit and found.unit and claimed.unit.dimension == "duration"):
        return None
    if claimed.number == found.number and (new := re.fullmatch(r"\S+ ([a-z]+ days?)", found.text)):
        return old[1] + new[1]
    for name in ("hour", "day", "week"):
        unit = UNITS[name]
        if comparable(unit, found.unit) and math.isclose(
            claimed.number * unit.factor, found.number * found.unit.factor
        ):
            return old[1] + name + "s" * (claimed.number != 1)
    return None


def _nearest_reading(claimed: Value, found: Value) -> float:
    """A field may hold a ratio, cents, or thousands. The answer's own figure shows which is meant."""

    def distance(number: float) -> float:
        return abs(math.log((abs(number) + 1e-9) / (abs(claimed.number) + 1e-9)))

    return min((found.number, *found.readings), key=distance)


def _is_same_unit(one: Unit, other: Unit) -> bool:
    return comparable(one, other) and one.factor == other.factor


def _is_round(number: float, step: float) -> bool:
    return number >= step and math.isclose(number / step, round(number / step))


def _put_unit(parts: dict[str, str], unit: Unit, as_in_source: str) -> bool:
    spellings = [spelling for spelling, known in UNITS.items() if known == unit]
    if parts["currency"] or is_money(unit):
        symbol = sign_of(unit)
        if parts["currency"] and symbol and is_money(unit):
            parts["currency"] = symbol
            return True
        return False
    old = _LAST_WORD.search(parts["rest"])
    if old is None or not spellings:
        return False
    in_source = re.search(r"[^\d\s\xa0.,-]+$", as_in_source)
    spelling = in_source[0] if in_source and in_source[0].lower() in spellings else spellings[0]
    if unit.dimension == "duration" or (len(old[0]) > 4 and len(spelling) < 4):
        spelling = max(spellings, key=lambda candidate: (not candidate.endswith("s"), len(candidate)))
    gap = parts["rest"][: old.start()]
    parts["rest"] = ("" if spelling == "%" else gap or " " * spelling[0].isalpha() * (old[0] == "%")) + spelling
    return True


def _agreeing(unit_words: str, number: float) -> str:
    """ "1 day", "2 days" and "a 2-day pass"."""
    word = _LAST_WORD.search(unit_words)
    singular = word[0].removesuffix("s") if word else ""
    if word is None or not (singular in ("day", "point") or (len(singular) > 3 and f"{singular}s" in UNITS)):
        return unit_words
    if singular in ("percent", "mmol", "mmhg", "inche", "inch", "foot", "feet"):
        return unit_words
    is_plural = number != 1 and not unit_words.startswith("-")
    return unit_words[: word.start()] + singular + "s" * is_plural


def _figure(number: float, claimed: Value, old: str, rounds: bool) -> str:
    if claimed.spelled and number in _SPELLED:
        return cased_like(_SPELLED[int(number)], old)
    decimal_comma = bool(re.search(r",\d\d?$", old)) or old.count(".") > 1
    places = len(old.partition("," if decimal_comma else ".")[2])
    exact_places = len(f"{number:.6f}".rstrip("0").partition(".")[2])
    if not rounds or number < 10 ** (1 - places):
        places = max(places, min(exact_places, 2) if rounds else exact_places)
    if places == 1 and is_money(claimed.unit) and not rounds:
        places = 2
    separator = re.search(r"\d([,.'\u202f\u2009\xa0])\d{3}(?!\d)", old if decimal_comma else old.partition(".")[0])
    is_grouped = separator or (abs(claimed.number) < 1000 and claimed.unit is not None) or claimed.step > 1
    group = (separator[1] if separator else "." if decimal_comma else ",") if is_grouped else ""
    figure = f"{number:,.{places}f}".translate({ord(","): group, ord("."): "," if decimal_comma else "."})
    return figure.zfill(len(old)) if old.startswith("0") and old.isdigit() and len(old) > 1 else figure


def _ordinal_suffix(number: int) -> str:
    return "th" if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")


def _date(claimed: Value, found: Value) -> str | None:
    if len(found.dates) > 1 and found.dates[0] != found.dates[1]:
        return None
    (old_year, old_month, old_day), (year, month, day) = claimed.dates[0], found.dates[0]
    weekday = WEEKDAYS[claimed.weekday][:3] if claimed.weekday is not None else None
    known = day_of((year or old_year, month, day))
    if weekday and not known:
        return None
    tokens = [token for token in _DATE_PART.findall(claimed.text) if token[:3] != weekday]
    has_month_name = any(token[0].isalpha() for token in tokens)
    if (old_day and not day) or (len(tokens) == 1 and not has_month_name and month != old_month):
        return None
    numbers = [] if has_month_name or len(tokens) == 1 else [month]
    if not has_month_name and len(tokens) > 1 and len(tokens[0]) < 4:
        # 03/04/2025 does not show which part is the month, so the month is spelled out.
        if len(claimed.dates) > 1:
            return f"{MONTHS[month - 1]} {day}, {year or old_year}"
        numbers = [month, day] if int(tokens[0]) == old_month else [day, month]
    remaining = iter([*numbers, day] if len(numbers) < 2 else [*numbers, (year or old_year) % 100])

    def rewritten(token: re.Match[str]) -> str:
        if known and token[0][:3] == weekday:
            return WEEKDAYS[known.weekday()][: None if token[0] in WEEKDAYS else 3]
        if token[0][0].isalpha():
            name = MONTHS[month - 1]
            is_short = token[0].title() not in MONTHS and len(name) > 3
            return cased_like(name[:3] + "." * token[0].endswith(".") if is_short else name, token[0])
        digits = token[0].rstrip("stndrh")
        if len(digits) == 4:
            return str(year or old_year)
        number = next(remaining)
        is_padded = digits.startswith("0") or (not has_month_name and len(tokens) > 1 and len(digits) == 2)
        return str(number).zfill(2 * is_padded) + (_ordinal_suffix(number) if digits != token[0] else "")

    return _DATE_PART.sub(rewritten, claimed.text)


def _time(claimed: Value, found: Value) -> str:
    hour, minute = divmod(int(found.number), 60)
    old = _TIME.fullmatch(claimed.text)
    if old is None or found.readings:
        return found.text
    minutes = f"{old['mark'] or ':'}{minute:02}" if old["mark"] or minute else ""
    width = 2 if old["hour"].startswith("0") or not (old["half"] or claimed.readings) else 1
    if not old["half"] and not claimed.readings:
        return found.text if old["seconds"] else f"{hour:0{width}}{minutes}"
    half = "p" if hour >= 12 else "a"
    suffix = old["gap"] + (half.upper() if old["half"].isupper() else half) + old["m"] if old["half"] else ""
    return f"{(hour - 1) % 12 + 1:0{width}}{minutes}{suffix}"
