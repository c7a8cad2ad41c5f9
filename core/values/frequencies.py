"""How often something happens, in words or dosing codes, and lengths of time that are given without a number."""

import re
from collections.abc import Iterator

from sourcedesk.core.values.numbers import hedge_before
from sourcedesk.core.values.spelled import NUMBER_WORDS
from sourcedesk.core.values.units import DAY, HOUR, MINUTE, MONTH, UNITS, WEEK, YEAR
from sourcedesk.core.values.value import Unit, Value

_FLAGS = re.IGNORECASE | re.ASCII
_ADVERBS = {"hourly": HOUR, "daily": DAY, "nightly": DAY, "weekly": WEEK, "monthly": MONTH}
_ADVERBS |= {"yearly": YEAR, "annually": YEAR}
_PERIODS = _ADVERBS | {"hour": HOUR, "day": DAY, "night": DAY, "week": WEEK, "month": MONTH, "year": YEAR}
_COUNTS = {"once": 1, "twice": 2, "thrice": 3}
_TIMES_A_DAY = {"qd": 1, "qday": 1, "qhs": 1, "qam": 1, "qpm": 1, "bid": 2, "tid": 3, "tds": 3, "qid": 4, "qds": 4}
_INITIALS = {"m": MINUTE, "h": HOUR, "d": DAY, "w": WEEK}
_IN_WORDS = re.compile(
    rf"(?<![\w.,])(?:(?P<word>once|twice|thrice)|(?P<count>\d{{1,2}}|{'|'.join(NUMBER_WORDS)})(?:[- ]times?| ?[x×]))"
    rf"(?:[- ](?:an?|per|each|every)[- ]| ?/ ?|[- ](?=[a-z]+ly\b))(?P<period>{'|'.join(_PERIODS)})\b",
    _FLAGS,
)
_CODE = re.compile(
    r"(?<![\w.-])(?:[bqt]\.[id]\.(?:[ds]\b\.?)?|q\.h\.s\b\.?|(?:" + "|".join(_TIMES_A_DAY) + r")\b)", _FLAGS
)
_INTERVAL = re.compile(
    r"(?<![\w-])q\.?(?:(?P<low>\d\d?)-)?(?P<count>\d\d?)\.? ?(?P<unit>h(?:rs?|ours?)?|d(?:ays?)?|w(?:ks?|eeks?)?|min)\b"
    r"|\b(?:qod|every other (?P<other>day|week|month))\b",
    _FLAGS,
)
_AFTER_A_DOSE = re.compile(
    r"(?:\d ?(?:mg|mcg|g|ml|units?|iu)|\b(?:tab\w*|cap\w*|puffs?|po|iv|orally|mouth)),? $", _FLAGS
)
_DOSED = re.compile(r"\b(?:daily|nightly|weekly)\b", _FLAGS)
_MAY_BE_A_FREQUENCY = re.compile(r"ce\b|ce-|time|ly\b|\d ?[x×]|\b(?:q|[bt]\.?[id])|other", _FLAGS)

_REPEATS = {
    (1, "hour"): "hourly,every hour",
    (8, "hour"): "with each meal,with every meal",
    (12, "hour"): "bd,morning and evening,morning and night,morning and at night",
    (1, "day"): "daily,a day,per day,/day,each day,every day,nightly,every night,every morning,each morning,"
    "every evening,at bedtime,at night,in the morning,od",
    (1, "week"): "weekly,a week,per week,every week,each week",
    (2, "week"): "fortnightly,biweekly",
    (1, "month"): "monthly,a month,per month,every month,each month",
    (3, "month"): "quarterly",
    (6, "month"): "semiannual",
    (1, "year"): "annual,annually,yearly,a year,per year,every year,each year",
}
_LENGTHS = {
    (1, "hour"): "an hour",
    (2, "week"): "fortnight",
    (1, "month"): "first month",
    (3, "month"): "quarter",
    (6, "month"): "half-year,half year",
    (1, "year"): "first year",
    (10, "year"): "decade",
}
_IMPLIED = {
    words: (number, UNITS[unit], table is _REPEATS)
    for table in (_REPEATS, _LENGTHS)
    for (number, unit), spellings in table.items()
    for words in spellings.split(",")
}
_IMPLIED_WORDS = re.compile(rf"\b(?:{'|'.join(sorted(_IMPLIED, key=len, reverse=True))})\b", _FLAGS)


def times_per(period: Unit) -> Unit:
    return Unit("frequency", 1 / period.factor)


def find_frequencies(text: str) -> Iterator[Value]:
    if not _MAY_BE_A_FREQUENCY.search(text):
        return
    for match in _IN_WORDS.finditer(text):
        word = (match["word"] or match["count"]).lower()
        count = int(word) if word.isdigit() else (_COUNTS | NUMBER_WORDS)[word]
        yield _value(match, count, times_per(_PERIODS[match["period"].lower()]))
    for match in _CODE.finditer(text):
        code = match.group()
        # A bid is mostly an offer.
        is_a_code = code.lower() != "bid" or code.isupper() or _follows_a_dose(match)
        if is_a_code and (times := _TIMES_A_DAY.get(code.lower().replace(".", ""))):
            yield _value(match, times, times_per(DAY))
    for match in _INTERVAL.finditer(text):
        unit = _INITIALS[match["unit"][0].lower()] if match["unit"] else _PERIODS[(match["other"] or "day").lower()]
        readings = (float(match["low"]),) if match["low"] else ()
        count = int(match["count"] or 2)
        yield Value("number", *match.span(), match.group(), count, unit=unit, readings=readings, recurs=True)
    for match in filter(_follows_a_dose, _DOSED.finditer(text)):
        yield _value(match, 1, times_per(_ADVERBS[match.group().lower()]))


def find_implied_durations(text: str) -> Iterator[Value]:
    """Lengths of time that are given without a number, and so can bear one out."""
    for match in _IMPLIED_WORDS.finditer(text):
        number, unit, recurs = _IMPLIED[match.group().lower()]
        yield Value("number", *match.span(), match.group(), number, unit=unit, recurs=recurs)


def is_a_dosing_code(value: Value) -> bool:
    return bool(_CODE.fullmatch(value.text) or _INTERVAL.fullmatch(value.text)) and "every" not in value.text.lower()


def _follows_a_dose(match: re.Match[str]) -> bool:
    return bool(_AFTER_A_DOSE.search(match.string, max(0, match.start() - 12), match.start()))


def _value(match: re.Match[str], count: int, unit: Unit) -> Value:
    return Value(
        "number", *match.span(), match.group(), count, unit=unit, hedge=hedge_before(match.string, match.start())
    )
