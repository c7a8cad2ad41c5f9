"""Numbers in digits or words, with their sign, scale, unit and hedge."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from sourcedesk.core.text.words import any_of
from sourcedesk.core.values.currencies import BEFORE_AN_AMOUNT
from sourcedesk.core.values.spelled import CARDINAL, read_cardinal
from sourcedesk.core.values.units import HOUR, MINUTE, SCALES, SECOND, UNITS, is_money, unit_after
from sourcedesk.core.values.value import Hedge, Unit, Value

_MINUS = "-−–—‒﹣－"
_PARTS = {"½": 0.5, "¼": 0.25, "¾": 0.75, "and a half": 0.5, "and a quarter": 0.25}
_NUMBER = re.compile(
    rf"""
    (?=[\d½¼¾.+$€£¥₹₩₪₺₫₦₱฿₽{re.escape(_MINUS)}]|\b\w)
    (?P<sign>(?<![\w%)\]+*-])[+{re.escape(_MINUS)}](?=(?:{BEFORE_AN_AMOUNT}[ ]?)?\.?\d)
      | \b(?:minus|negative)[ ])?
    (?P<currency>{BEFORE_AN_AMOUNT})?(?(currency)[ \xa0]?(?P<late_sign>[{re.escape(_MINUS)}]|\((?=[\d,.]+\)))?)
    (?:(?<!\d)(?P<digits>
        \d{{1,3}}(?:\.\d{{3}}){{1,6}},\d{{1,2}}(?!\.?\d) | \d{{1,3}}(?:\.\d{{3}}){{2,6}}(?!\d)
        | [1-9]\d{{0,2}}(?:,\d\d){{0,4}}(?:[,'\u202f\u2009\xa0]\d{{3}}){{1,6}}(?!\d)(?:\.\d{{1,12}})?
        | (?<![\d,])(?:\d{{1,4}},\d{{1,2}}|0,\d{{3}})(?![\d,]|\.\d)
        | \d{{1,24}}(?:\.\d{{1,18}})?(?:e[-+]?\d\d?\b)? | (?<![\w.])\.\d{{1,12}} | (?=[½¼¾]))
      (?P<ordinal>(?:st|nd|rd|th)\b)?
     | \b(?P<words>{CARDINAL})\b)
    (?:[ ]?(?P<part>[½¼¾]|and[ ]a[ ](?:half|quarter)\b))?
    (?(late_sign)(?P<bracket>\))?)
    (?:[ \xa0-]?(?P<scale>(?a:hundred|thousand|million|billion|trillion|dozen|lakh|lac|crore|bn|mn|tn))s?\b
      | (?(currency)(?:[ ](?!\w+[-&'’]))?)(?P<letter>[kmb]|(?(currency)(?:mm|t|cr)|(?!)))\b)?
    """,
    re.VERBOSE | re.IGNORECASE,
)
# "$200 minus $50" and "tested negative 3 times" have no sign.
_BEFORE_A_SIGN_WORD = re.compile(r"(?:\b(?:is|was|were|are|of|to|at|a)|:) $", re.IGNORECASE)
_SECONDS = re.compile(r" ?s\b(?![.'’]\w)")
_ABOUT = r"about around roughly approximately approx\. nearly almost close_to some circa just_over just_under"
_ABOVE = "over above more_than greater_than higher_than longer_than at_least exceeds? exceeded exceeding"
_BELOW = "under below less_than fewer_than lower_than shorter_than at_most no_more_than"
_HEDGE_WORDS: dict[Hedge, tuple[str, str]] = {
    "about": (_ABOUT, "[~≈]"),
    "above": (_ABOVE, "(?:>=?|≥)"),
    "below": (_BELOW, "(?:<=?|≤)"),
}
_HEDGE = re.compile(
    "|".join(
        rf"(?P<{hedge}>\b{any_of(words)}(?: the| a| an)? |{signs} ?)$" for hedge, (words, signs) in _HEDGE_WORDS.items()
    ),
    re.IGNORECASE,
)
_EVERY = re.compile(r"\b(?:every|each|q) (?:\d+(?:[–-]| to ))?$", re.IGNORECASE)
_AND_MORE = re.compile(r"\+(?! ?[\d$€£])")
_THE = re.compile(r"\b(?:the|these|those) $", re.IGNORECASE)
_RANGE_JOINS = frozenset({"-", "–", " – ", " - ", " to ", " and ", " or "})


def find_numbers(text: str) -> Iterator[Value]:
    matches = list(_NUMBER.finditer(text))
    values = [_value_of(match) for match in matches]
    for at, (first, second) in enumerate(pairwise(matches)):
        if text[first.end() : second.start()] in _RANGE_JOINS and _scale_of(first) == 1:
            values[at], values[at + 1] = _as_range(values[at], values[at + 1], _scale_of(second))
    for value in _with_durations_joined(values, text):
        # "one" is mostly a pronoun, "the two" means "both", and "1 USD =" only sets out a rate.
        means_both = value.text.lower() == "two" and _THE.search(text[max(0, value.start - 7) : value.start])
        is_a_rates_unit = value.number == 1 and value.unit and text.startswith((" =", " ≈"), value.end)
        if value.text.lower() != "one" and not means_both and not is_a_rates_unit:
            yield value


def _with_durations_joined(values: list[Value], text: str) -> list[Value]:
    """`2 hours 5 minutes` is one length of time."""
    joined: list[Value] = []
    for value in values:
        last = joined[-1] if joined else value
        is_the_rest = (last.unit, value.unit) in ((HOUR, MINUTE), (MINUTE, SECOND)) and value.number < 60
        if is_the_rest and text[last.end : value.start] in (" ", ", ", " and "):
            whole, number = text[last.start : value.end], 60 * last.number + value.number
            joined[-1] = replace(last, end=value.end, text=whole, number=number, unit=value.unit, step=value.step)
        else:
            joined.append(value)
    return joined


def _as_range(low: Value, high: Value, scale: float) -> tuple[Value, Value]:
    """In `3–5%` and `$2 to 3 million` the two ends share what only one of them writes."""
    if low.is_year or low.is_ordinal:
        return low, high
    scaled = (low.number * scale,) if scale > 1 else ()
    if is_money(low.unit):
        return replace(low, readings=scaled), replace(high, unit=high.unit or low.unit)
    return replace(low, unit=high.unit, readings=scaled), high


def _scale_of(match: re.Match[str]) -> float:
    if match["scale"]:
        return SCALES[match["scale"].lower()]
    letter = match["letter"] or ""
    if letter.lower() == "cr" and not match["currency"].startswith(("₹", "Rs", "INR")):
        return 1  # A credit, on a statement.
    # Without a currency, `5m` is metres or minutes and `12b` a seat.
    return SCALES[letter.lower()] if letter and (match["currency"] or letter in "kKM") else 1


def _value_of(match: re.Match[str]) -> Value:
    text, start = match.string, match.start()
    number, step = read_cardinal(match["words"]) if match["words"] else _read_digits(match["digits"] or "0")
    if match["part"]:
        number, step = number + _PARTS[match["part"].lower()], 0.01
    unit, end = _unit_of(match)
    sign, scale = match["sign"] or match["late_sign"] or "", _scale_of(match)
    if sign[:1].isalpha() and (_is_a_duration(unit) or not _BEFORE_A_SIGN_WORD.search(text, max(0, start - 6), start)):
        sign, start = "", match.end("sign")
    return Value(
        "number",
        start,
        end,
        text[start:end],
        number=number * scale * (-1 if sign and sign != "+" else 1),
        step=step if scale <= SCALES["hundred"] else step * scale,
        unit=unit,
        hedge="above" if _AND_MORE.match(text, end) else hedge_before(text, start),
        signed=bool(sign),
        spelled=bool(match["words"]),
        is_ordinal=bool(match["ordinal"]),
        recurs=_is_a_duration(unit) and bool(_EVERY.search(text, max(0, start - 16), start)),
    )


def _is_a_duration(unit: Unit | None) -> bool:
    return unit is not None and unit.dimension == "duration"


def _unit_of(match: re.Match[str]) -> tuple[Unit | None, int]:
    if match["ordinal"]:
        return None, match.end()
    unit, end = unit_after(match.string, match.end())
    if currency := match["currency"]:
        # In `$40 CAD` and `CAD $40` the code says which dollar.
        named = UNITS.get(currency.lower().rstrip(".")) or UNITS[currency[:3].lower()]
        return (unit, end) if unit and is_money(unit) and unit.factor == 1 else (named, match.end())
    seconds = _SECONDS.match(match.string, end) if match["digits"] and not unit else None
    is_a_decade = len(match.group()) == 4 and match.group().isdigit() and match.group().endswith("0")
    return (SECOND, seconds.end()) if seconds and not is_a_decade else (unit, end)


def hedge_before(text: str, start: int) -> Hedge:
    found = _HEDGE.search(text, max(0, start - 24), start) if not text[start - 1 : start].isalnum() else None
    return next(hedge for hedge in _HEDGE_WORDS if found[hedge]) if found else ""


def _read_digits(digits: str) -> tuple[float, float]:
    if digits.isdecimal():
        return float(digits), 1.0
    if re.search(r",\d\d?$|^0,", digits) or digits.count(".") > 1:
        digits = digits.replace(".", "").replace(",", ".")
    digits = re.sub(r"[,'\s]", "", digits)
    mantissa, _, exponent = digits.lower().partition("e")
    return float(digits), 10.0 ** (int(exponent or 0) - len(mantissa.partition(".")[2]))
