"""Dates and times of day, however they are written."""

import re
from collections.abc import Iterator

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
_MONTH = (
    "(?P<month>"
    + "|".join(f"(?:{m}|{m.upper()}|{m[:3]}\\.?|{m[:3].upper()})" for m in MONTHS)
    + r"|Sept\.?)(?![A-Za-z])"
)
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_LAST_DAY = (
    r"(?:(?:[–-]| ?– ?| to | and | or | through )(?P<last>[0-3]?\d)(?:st|nd|rd|th)?(?![\d%]|[.,:]\d| ?[ap]\.?m\b))?"
)
_YEAR = r"(?P<year>(?:1[5-9]|20)\d\d)(?!\d)"
_DATES = tuple(
    re.compile(pattern)
    for pattern in (
        rf"(?<![\w-]){_YEAR}[-/](?P<month>[01]?\d)[-/](?P<day>[0-3]?\d)(?!\d)",
        rf"(?<![\w:$£€.,]){_DAY}{_LAST_DAY}(?: of | |-){_MONTH}(?! [0-3]?\d\b(?!:))(?:(?:,? |-){_YEAR})?",
        rf"\b{_MONTH} {_DAY}(?![\w%]|[.,:]\d){_LAST_DAY}(?:,? {_YEAR})?",
        rf"\b{_MONTH}(?:,? | of ){_YEAR}",
        r"(?<![\w/.-])(?P<either>[0-3]?\d)(?P<mark>[/.-])(?P<other>[0-3]?\d)(?P=mark)(?P<year>(?:19|20)\d\d)(?![\w/])",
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
_HALF = r" ?(?P<half>[AaPp])\.?[Mm]\b"
_TIMES = tuple(
    re.compile(pattern)
    for pattern in (
        r"(?<=\dT)(?P<hour>[01]\d|2[0-4]):(?P<minute>[0-5]\d)(?::\d\d(?:\.\d{1,9})?)?(?:Z|[+-]\d\d:?\d\d)?",
        rf"(?<![\d:.$])(?P<hour>[01]?\d)(?:[:.](?P<minute>[0-5]\d)(?::\d\d)?)?{_HALF}",
        rf"(?<![\w:.$-])(?P<hour>1?\d)(?::(?P<minute>[0-5]\d))?(?=(?: ?[–-] ?| to | and )1?\d(?::\d\d)?{_HALF})",
        r"(?<![\d:.])(?P<hour>[01]?\d|2[0-4]):(?P<minute>[0-5]\d|0)(?::\d\d(?:\.\d{1,9})?(?:Z|[+-]00:?00)?|Z)?(?!\d)",
        r"(?i)\b(?P<word>noon|midday|midnight)\b",
    )
)
_HALF_DAY = 720


def find_dates(text: str) -> Iterator[Value]:
    for pattern in _LISTS_OF_DAYS:
        for match in pattern.finditer(text):
            yield from _listed_dates(match)
    for pattern in _DATES:
        for match in pattern.finditer(text):
            yield from _dates_of(match)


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


def _dates_of(match: re.Match[str]) -> Iterator[Value]:
    parts = match.groupdict()
    year = int(parts["year"] or 0)
    if len(parts["year"] or "") == 2:
        year += 2000 if year < 50 else 1900
    if parts.get("either"):
        either, other = int(parts["either"]), int(parts["other"])
        readings = [(year, either, other), (year, other, either)]
    else:
        readings = [(year, _month_number(parts["month"]), int(parts.get("day") or 0))]
    dates = tuple(date for date in readings if 1 <= date[1] <= 12 and date[2] <= 31)
    if not dates:
        return
    start, end, text = match.start(), match.end(), match.string
    if parts.get("last"):
        cut = match.start("last")
        yield Value("date", start, match.end("day"), text[start : match.end("day")], dates=dates)
        yield Value("date", cut, end, text[cut:end], dates=((year, dates[0][1], int(parts["last"])),))
    else:
        yield Value("date", start, end, match.group(), dates=dates)


def find_times(text: str) -> Iterator[Value]:
    for pattern in _TIMES:
        for match in pattern.finditer(text):
            minutes, *others = _readings_of_time(match)
            yield Value("time", match.start(), match.end(), match.group(), number=minutes, readings=tuple(others))


def _readings_of_time(match: re.Match[str]) -> list[float]:
    parts = match.groupdict()
    if word := parts.get("word"):
        return [0 if word.lower() == "midnight" else _HALF_DAY]
    hour, minute = int(parts["hour"]), int(parts["minute"] or 0)
    if parts.get("half") and match.start("half") < match.end():
        return [hour % 12 * 60 + minute + (_HALF_DAY if parts["half"] in "Pp" else 0)]
    if parts.get("half"):
        return [hour % 12 * 60 + minute, hour % 12 * 60 + minute + _HALF_DAY]
    minutes = hour % 24 * 60 + minute
    on_a_twelve_hour_clock = 1 <= hour <= 9 and len(parts["hour"]) == 1 and len(parts["minute"]) == 2
    return [minutes, minutes + _HALF_DAY] if on_a_twelve_hour_clock else [minutes]
