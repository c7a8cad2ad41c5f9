"""Dates, however they are written."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from sourcedesk.core.values.spelled import ORDINAL, read_ordinal
from sourcedesk.core.values.value import Value

MONTHS = (
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
)
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_WEEKDAY = "(?P<weekday>" + "|".join(f"{day}|{day[:3]}" for day in WEEKDAYS) + r"|Tues|Thurs?)\b\.?"
_WEEKDAY_BEFORE = re.compile(rf"\b{_WEEKDAY},? (?:the )?$")
_WEEKDAY_AFTER = re.compile(rf" \({_WEEKDAY}\)")
_MONTH = (
    "(?P<month>"
    + "|".join(f"(?:{m}|{m.upper()}|{m[:3]}\\.?|{m[:3].upper()})" for m in MONTHS)
    + r"|Sept\.?)(?![A-Za-z])"
)
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_LAST_DAY = (
    r"(?:(?:[–-]| ?– ?| to | and | or | through )(?P<last>[0-3]?\d)(?:st|nd|rd|th)?(?![\d%]|[.,:]\d| ?[ap]\.?m\b))?"
)
_YEAR = r"(?P<year>(?:1[5-9]|2[0-2])\d\d)(?!\d)"
"""De-identified clinical records are moved a century or two ahead."""
_DATES = tuple(
    re.compile(pattern)
    for pattern in (
        rf"(?<![\w-]){_YEAR}[-/](?P<month>[01]?\d)[-/](?P<day>[0-3]?\d)(?!\d)",
        rf"(?<![\w:$£€.,]){_DAY}{_LAST_DAY}(?: of | |-){_MONTH}(?! [0-3]?\d\b(?!:))(?:(?:,? |-){_YEAR})?",
        rf"\b{_MONTH} {_DAY}(?![\w%]|[.,:]\d){_LAST_DAY}(?:,? {_YEAR})?",
        rf"\b(?P<spelled>{ORDINAL}) of {_MONTH}(?:,? {_YEAR})?",
        rf"\b{_MONTH}(?:,? | of ){_YEAR}",
        r"(?<![\w/.-])(?P<either>[0-3]?\d)(?P<mark>[/.-])(?P<other>[0-3]?\d)(?P=mark)(?P<year>(?:19|2[0-2])\d\d)(?![\w/])",
        r"(?<![\w/.-])(?P<either>[0-3]?\d)/(?P<other>[0-3]?\d)/(?P<year>\d\d)(?![\w/])",
        rf"(?<![\w-]){_YEAR}-(?P<month>0[1-9]|1[0-2])(?![\w-])",
    )
)
_A_DAY = r"[0-3]?\d(?:st|nd|rd|th)?"
_DAYS = rf"(?P<days>{_A_DAY}(?:, {_A_DAY}){{1,12}},? (?:and|or) {_A_DAY})"
_LISTS_OF_DAYS = (
    re.compile(rf"\b{_MONTH} {_DAYS}(?![\w%]|[.,:]\d| ?[ap]\.?m\b)(?:,? {_YEAR})?"),
    re.compile(rf"(?<![\w:$£€.,]){_DAYS}(?: of)? {_MONTH}(?:,? {_YEAR})?"),
)
_SHORT_DATE = re.compile(r"(?<![\w/.-])(?P<either>[0-3]?\d)/(?P<other>[0-3]?\d)(?![\w/]|\.\d)")
_SUFFIXES = ("st", "nd", "rd", "th")
_COUNTS_ON_A_DAY = re.compile(rf" (?:[a-z]+ )?on (?:the )?(?:{_MONTH}|\d)")
_MAY_BE_A_DATE = re.compile(rf"\d/\d|\d[-/.]\d\d?[-/.]\d|\d{{4}}-\d\d|{_MONTH}")


def find_dates(text: str) -> Iterator[Value]:
    if not _MAY_BE_A_DATE.search(text):
        return
    for pattern in _LISTS_OF_DAYS:
        for match in pattern.finditer(text):
            yield from _listed_dates(match)
    for pattern in _DATES:
        for match in pattern.finditer(text):
            yield from (_with_weekday(value, text) for value in _dates_of(match))
    with_weekdays = (_with_weekday(value, text) for value in find_short_dates(text))
    yield from (value for value in with_weekdays if value.weekday is not None)


def day_of(parts: tuple[int, int, int]) -> date | None:
    """None where a part is missing, or there is no such day."""
    try:
        return date(*parts)
    except ValueError:
        return None


def _with_weekday(value: Value, text: str) -> Value:
    before = _WEEKDAY_BEFORE.search(text, max(0, value.start - 16), value.start)
    match = before or _WEEKDAY_AFTER.match(text, value.end)
    if match is None or not value.dates[0][2]:
        return value
    start, end = min(value.start, match.start()), max(value.end, match.end())
    weekday = [day[:3] for day in WEEKDAYS].index(match["weekday"][:3])
    return replace(value, start=start, end=end, text=text[start:end], weekday=weekday)


def _listed_dates(match: re.Match[str]) -> Iterator[Value]:
    """`May 3, 5 and 9`. The first and the last take in the month and the year beside them."""
    year, month = int(match["year"] or 0), _month_number(match["month"])
    days = list(re.compile(_A_DAY).finditer(match.string, *match.span("days")))
    for day in days:
        start, end = match.start() if day is days[0] else day.start(), match.end() if day is days[-1] else day.end()
        number = int(day.group().rstrip("stndrh"))
        yield Value("date", start, end, match.string[start:end], dates=((year, month, number),))


def _month_number(name: str) -> int:
    return int(name) if name.isdigit() else [month[:3] for month in MONTHS].index(name[:3].title()) + 1


def _is_a_day_too(match: re.Match[str]) -> bool:
    """Not so the 5 of "9 visits on May 28th and 5 on May 29th"."""
    is_joined_by_and = match.string.endswith(" and ", 0, match.start("last"))
    is_a_count = _COUNTS_ON_A_DAY.match(match.string, match.end("last"))
    return match.end("last") < match.end("month") or not (is_joined_by_and and is_a_count)


def find_short_dates(text: str) -> Iterator[Value]:
    """`6/21`, which may as well be a fraction or a score."""
    for match in _SHORT_DATE.finditer(text) if "/" in text else ():
        yield from _dates_of(match)


def _dates_of(match: re.Match[str]) -> Iterator[Value]:
    parts = match.groupdict()
    year = int(parts.get("year") or 0)
    if len(parts.get("year") or "") == 2:
        year += 2000 if year < 50 else 1900
    if parts.get("either"):
        either, other = int(parts["either"]), int(parts["other"])
        readings = [(year, either, other), (year, other, either)]
    else:
        day = read_ordinal(parts["spelled"]) if parts.get("spelled") else int(parts.get("day") or 0)
        readings = [(year, _month_number(parts["month"]), day)]
    dates = tuple(reading for reading in readings if 1 <= reading[1] <= 12 and reading[2] <= 31)
    if not dates:
        return
    start, end, text = match.start(), match.end(), match.string
    if parts.get("last") and not _is_a_day_too(match):
        end = match.end("day") + 2 * text.startswith(_SUFFIXES, match.end("day"))
        yield Value("date", start, end, text[start:end], dates=dates)
    elif parts.get("last"):
        cut = match.start("last")
        yield Value("date", start, match.end("day"), text[start : match.end("day")], dates=dates)
        yield Value("date", cut, end, text[cut:end], dates=((year, dates[0][1], int(parts["last"])),))
    else:
        yield Value("date", start, end, match.group(), dates=dates)
