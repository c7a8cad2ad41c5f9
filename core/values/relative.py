"""Dates that a claim gives by their distance from the day of its trace."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from typing import Protocol

from dateutil.relativedelta import relativedelta

from sourcedesk.core.values.calendar import WEEKDAYS, day_of
from sourcedesk.core.values.spelled import CARDINAL, read_cardinal
from sourcedesk.core.values.value import Value

_NAMED_DAYS = {
    "the day after tomorrow": 2, "the day before yesterday": -2, "today": 0, "tonight": 0, "this morning": 0,
    "this afternoon": 0, "this evening": 0, "tomorrow": 1, "yesterday": -1, "last night": -1,
}  # fmt: skip
_RELATIVE = re.compile(
    rf"\b(?:(?P<named>{'|'.join(_NAMED_DAYS)})"
    rf"|(?P<in>in )?(?P<rough>(?:about|around|roughly|nearly|almost) )?(?P<count>\d{{1,3}}|{CARDINAL}|a) "
    r"(?P<unit>day|week|month|year)s?(?P<way> ago| from (?:now|today)| away)?(?(in)|(?(way)|(?!)))"
    rf"|(?<!the )(?P<which>next|this coming|this past|this|last) (?P<period>{'|'.join(WEEKDAYS)}|week|month))\b",
    re.IGNORECASE | re.ASCII,
)
_DAYS_EITHER_SIDE = {"day": 0, "week": 3, "month": 15, "year": 182}
_STATES_THE_DAY = re.compile(
    r"(?:\btoday(?:['’]s date)?|\bcurrent[ _](?:local[ _])?(?:date|time|day)\w*(?: and time)?|\bthe date|\bnow)"
    r"(?: today| now)?(?: is|:| =|,)[\s:*\"'(]{0,4}(?:[^.\n]{0,24} on )?$|\bit is (?:now|currently) $",
    re.IGNORECASE,
)
_CLOCK_FIELD = re.compile(
    r"(?:^| )(?:now|today(?:s date| date)?|(?:current|server|system) (?:date ?time|date|time\w*))$"
)
_READING_FIELD = re.compile(r"(?:^| )(?:as of(?: date)?|(?:checked|retrieved|fetched|queried|generated) (?:on|at))$")
_CLOCK_TOOL = re.compile(r"current.?(?:date|time)|(?:^|[_.-])(?:now|today|clock)$", re.IGNORECASE)


class _Piece(Protocol):
    text: str
    label: str
    start: int | None

    @property
    def values(self) -> tuple[Value, ...]: ...


class _Source(Protocol):
    tool: str

    @property
    def role(self) -> str: ...

    @property
    def pieces(self) -> Sequence[_Piece]: ...


def find_relative_dates(text: str, today: date) -> tuple[Value, ...]:
    """Each has every day that its words may mean, the likeliest first: "two weeks ago" is any of seven."""
    return tuple(
        Value("date", *match.span(), match.group(), dates=tuple((day.year, day.month, day.day) for day in days))
        for match in _RELATIVE.finditer(text)
        if (days := _days_meant(match, today))
    )


def _days_meant(match: re.Match[str], today: date) -> list[date]:
    if match["named"]:
        return [today + timedelta(_NAMED_DAYS[match["named"].lower()])]
    if match["which"]:
        return _days_of_period(match["which"].lower(), match["period"].title(), today)
    count = int(match["count"]) if match["count"].isdigit() else round(read_cardinal(match["count"])[0])
    if count > 999:
        return []
    unit, count = match["unit"].lower(), -count if (match["way"] or "").lower() == " ago" else count
    days, months = {"day": (count, 0), "week": (7 * count, 0), "month": (0, count), "year": (0, 12 * count)}[unit]
    centre = today + relativedelta(days=days, months=months)
    reach = _DAYS_EITHER_SIDE[unit] or (1 + abs(count) // 10 if match["rough"] else 0)
    return [centre + timedelta(gap) for gap in sorted(range(-reach, reach + 1), key=abs)]


def _days_of_period(which: str, period: str, today: date) -> list[date]:
    way = 1 if which in ("next", "this coming") else 0 if which == "this" else -1
    monday = today + timedelta(7 * way - today.weekday())
    if period == "Week":
        return [monday + timedelta(gap) for gap in (*range(7), -1)]
    if period == "Month":
        first = today + relativedelta(months=way, day=1)
        return [day for gap in range(31) if (day := first + timedelta(gap)).month == first.month]
    # "Next Friday" is the coming one to some people, and that of next week to others.
    weekday = WEEKDAYS.index(period)
    ahead = (weekday - today.weekday()) % 7
    nearest = today + timedelta(ahead - 7 if way < 0 else ahead or 7 * way)
    return [nearest] if " " in which else list(dict.fromkeys((nearest, monday + timedelta(weekday))))


def find_today(sources: Iterable[_Source]) -> date | None:
    """The day on which the trace ran. None where no source gives it, or those that rank alike disagree."""
    by_rank: dict[int, set[date]] = {}
    for source in sources:
        # A standing document was written on some other day.
        for rank, value in _mentions_of_today(source) if source.role != "knowledge" else ():
            if len(set(value.dates)) == 1 and (day := day_of(value.dates[0])):
                by_rank.setdefault(rank, set()).add(day)
    days = by_rank[min(by_rank)] if by_rank else set()
    return days.pop() if len(days) == 1 else None


def _mentions_of_today(source: _Source) -> Iterator[tuple[int, Value]]:
    """A clock or a prompt ranks above the day on which a record was read."""
    is_a_clock = bool(_CLOCK_TOOL.search(source.tool))
    for piece in source.pieces:
        for value in piece.values if piece.start is not None else ():
            if value.kind != "date":
                continue
            if is_a_clock or _CLOCK_FIELD.search(piece.label):
                yield 0, value
            elif _STATES_THE_DAY.search(piece.text, max(0, value.start - 60), value.start):
                yield (0 if source.role == "system" else 1), value
            elif _READING_FIELD.search(piece.label):
                yield 2, value
