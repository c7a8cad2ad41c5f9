"""Numbers in digits or words, with their sign, scale, unit and hedge."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, zip_longest

from sourcedesk.core.text.words import any_of
from sourcedesk.core.values.units import SCALES, UNITS, is_money
from sourcedesk.core.values.value import Hedge, Unit, Value

_SMALL = (
    "zero one two three four five six seven eight nine ten "
    "eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: n for n, word in enumerate(_SMALL.split())} | {
    word: 20 + 10 * n for n, word in enumerate(_TENS.split())
}
_UNIT = "|".join(map(re.escape, sorted(UNITS, key=len, reverse=True)))
_NUMBER = re.compile(
    rf"""
    (?P<sign>(?<![\w%)\]+-])[-−–+](?=[$€£¥₹]?\d))?
    (?P<currency>[$€£¥₹]|\b(?-i:USD|EUR|GBP|CHF|JPY|INR|CAD|AUD)\b)?(?(currency)[ ]?(?P<late_sign>[-−])?)
    (?:(?<!\d)(?P<digits>
        \d{{1,3}}(?:\.\d{{3}}){{1,6}},\d{{1,2}}(?!\d) | \d{{1,3}}(?:\.\d{{3}}){{2,6}}(?!\d)
        | [1-9]\d{{0,2}}(?:,\d\d){{0,4}}(?:[,'\u202f\u2009\xa0]\d{{3}}){{1,6}}(?!\d)(?:\.\d{{1,12}})?
        | (?<![\d,])\d{{1,4}},\d{{1,2}}(?![\d,])
        | \d{{1,24}}(?:\.\d{{1,18}})?(?:e[-+]?\d\d?\b)? | (?<![\w.])\.\d{{1,12}})
      (?:st\b|nd\b|rd\b|th\b)?
     | \b(?P<words>{any_of(_TENS)}(?:[- ]{any_of(" ".join(_SMALL.split()[1:10]))})?|{any_of(_SMALL)})\b)
    (?:[ -]?(?P<scale>hundred|thousand|million|billion|trillion|bn|mn|tn)\b|(?P<letter>[kmb])\b)?
    (?:[ \xa0-]?(?:business[ ]|working[ ]|calendar[ ]|more[ ])?(?P<unit>{_UNIT})(?!\w))?
    """,
    re.VERBOSE | re.IGNORECASE,
)
_ABOUT = r"about around roughly approximately approx\. nearly almost close_to some circa just_over just_under"
_ABOVE = "over above more_than greater_than higher_than longer_than at_least exceeds? exceeded exceeding"
_BELOW = "under below less_than fewer_than lower_than shorter_than at_most"
_HEDGE_WORDS: dict[Hedge, tuple[str, str]] = {
    "about": (_ABOUT, "[~≈]"),
    "above": (_ABOVE, "(?:>=?|≥)"),
    "below": (_BELOW, "(?:<=?|≤)"),
}
_HEDGES = {
    hedge: re.compile(rf"(?:\b{any_of(words)}(?: the| a| an)? |{signs} ?)$", re.IGNORECASE)
    for hedge, (words, signs) in _HEDGE_WORDS.items()
}
_IMPLIED_DURATIONS = {
    "hourly": (1, "hour"), "an hour": (1, "hour"), "half an hour": (30, "minute"), "daily": (1, "day"),
    "a day": (1, "day"), "weekly": (1, "week"), "a week": (1, "week"), "fortnight": (2, "week"),
    "fortnightly": (2, "week"), "monthly": (1, "month"), "a month": (1, "month"), "quarter": (3, "month"),
    "quarterly": (3, "month"), "twice a year": (6, "month"), "half-year": (6, "month"), "annual": (1, "year"),
    "annually": (1, "year"), "yearly": (1, "year"), "a year": (1, "year"), "decade": (10, "year"),
    "twice yearly": (6, "month"), "half year": (6, "month"), "semiannual": (6, "month"), "first year": (1, "year"),
    "per year": (1, "year"), "every other week": (2, "week"), "biweekly": (2, "week"), "first month": (1, "month"),
}  # fmt: skip
_IMPLIED = re.compile(rf"\b(?:{'|'.join(sorted(_IMPLIED_DURATIONS, key=len, reverse=True))})\b", re.IGNORECASE)
_AND_MORE = re.compile(r"\+(?! ?[\d$€£])")
_THE = re.compile(r"\b(?:the|these|those) $", re.IGNORECASE)
_RANGE_JOINS = frozenset({"-", "–", " – ", " - ", " to ", " and ", " or "})


def find_numbers(text: str) -> Iterator[Value]:
    matches = list(_NUMBER.finditer(text))
    values = [_value_of(match) for match in matches]
    for at, (first, second) in enumerate(pairwise(matches)):
        if text[first.end() : second.start()] in _RANGE_JOINS and not (first["unit"] or _scale_of(first) > 1):
            values[at], values[at + 1] = _as_range(values[at], values[at + 1], _scale_of(second))
    for value in _with_durations_joined(values, text):
        # "one" is mostly a pronoun, "the two" means "both", and "1 USD =" only sets out a rate.
        means_both = value.text.lower() == "two" and _THE.search(text[max(0, value.start - 7) : value.start])
        is_a_rates_unit = value.number == 1 and value.unit and text.startswith((" =", " ≈"), value.end)
        if value.text.lower() != "one" and not means_both and not is_a_rates_unit:
            yield value


def find_implied_durations(text: str) -> Iterator[Value]:
    """Lengths of time that are given without a number, and so can bear one out."""
    for match in _IMPLIED.finditer(text):
        number, unit = _IMPLIED_DURATIONS[match.group().lower()]
        yield Value("number", match.start(), match.end(), match.group(), number=number, unit=UNITS[unit])


def _with_durations_joined(values: list[Value], text: str) -> Iterator[Value]:
    """`2 hours 5 minutes` is one length of time."""
    minutes = None
    for value, following in zip_longest(values, values[1:]):
        if value is minutes:
            continue
        is_joined = following and text[value.end : following.start] in (" ", ", ", " and ") and following.number < 60
        if is_joined and (value.unit, following.unit) == (UNITS["hour"], UNITS["minute"]):
            minutes, number = following, 60 * value.number + following.number
            yield replace(
                value, end=minutes.end, text=text[value.start : minutes.end], number=number, unit=minutes.unit
            )
        else:
            yield value


def _as_range(low: Value, high: Value, scale: float) -> tuple[Value, Value]:
    """In `3–5%` and `$2 to 3 million` the two ends share what only one of them writes."""
    if low.is_year:
        return low, high
    scaled = (low.number * scale,) if scale > 1 else ()
    if is_money(low.unit):
        return replace(low, readings=scaled), replace(high, unit=high.unit or low.unit)
    return replace(low, unit=high.unit, readings=scaled), high


def _scale_of(match: re.Match[str]) -> float:
    if match["scale"]:
        return SCALES[match["scale"].lower()]
    letter = match["letter"] or ""
    # Without a currency, `5m` is metres or minutes and `12b` a seat.
    return SCALES[letter.lower()] if letter and (match["currency"] or letter in "kKM") else 1


def _value_of(match: re.Match[str]) -> Value:
    if match["words"]:
        number, step = float(sum(NUMBER_WORDS.get(w, 0) for w in re.split("[- ]", match["words"].lower()))), 1.0
    else:
        number, step = _read_digits(match["digits"])
    sign, scale = match["sign"] or match["late_sign"], _scale_of(match)
    unit: Unit | None = UNITS.get((match["currency"] or match["unit"] or "").lower())
    before = match.string[max(0, match.start() - 24) : match.start()]
    unhedged: Hedge = "above" if _AND_MORE.match(match.string, match.end()) else ""
    return Value(
        "number",
        match.start(),
        match.end(),
        match.group(),
        number=number * scale * (-1 if sign and sign != "+" else 1),
        step=step * scale,
        unit=unit,
        hedge=next((hedge for hedge, pattern in _HEDGES.items() if pattern.search(before)), unhedged),
        signed=bool(sign),
        spelled=bool(match["words"]),
    )


def _read_digits(digits: str) -> tuple[float, float]:
    if re.search(r",\d\d?$", digits) or digits.count(".") > 1:
        digits = digits.replace(".", "").replace(",", ".")
    digits = re.sub(r"[,'\s]", "", digits)
    mantissa, _, exponent = digits.lower().partition("e")
    return float(digits), 10.0 ** (int(exponent or 0) - len(mantissa.partition(".")[2]))
