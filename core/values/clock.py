"""Times of day, with their seconds, their zone and the date beside them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise

from sourcedesk.core.values.calendar import day_of
from sourcedesk.core.values.value import Value, Zone
from sourcedesk.core.values.zones import UTC, offsets_of, zone_after

MINUTES_A_DAY = 1440
NO_TIME = "00:00:00"
"""What records write beside a date that has no time."""
_HALF_DAY = 720
_HALF = r"[ \xa0\u202f]?(?P<half>[AaPp])\.?[Mm]\b"
_SECONDS = r"(?::(?P<seconds>[0-5]\d)(?:[.,]\d{1,9})?)?"
_TIMES = tuple(
    re.compile(pattern)
    for pattern in (
        rf"(?<=\dT)(?P<hour>[01]\d|2[0-4]):(?P<minute>[0-5]\d){_SECONDS}",
        rf"(?<![\d:.$])(?P<hour>[01]?\d)(?:[:.](?P<minute>[0-5]\d){_SECONDS})?{_HALF}",
        rf"(?<![\w:.$-])(?P<hour>1?\d)(?::(?P<minute>[0-5]\d))?(?=(?: ?[–-] ?| to | and )1?\d(?::\d\d)?{_HALF})",
        rf"(?<![\d:.])(?P<hour>[01]?\d|2[0-4]):(?P<minute>[0-5]\d|0){_SECONDS}(?!\d)",
        r"(?i)\b(?P<word>noon|midday|midnight)\b",
    )
)
_MAY_BE_A_TIME = re.compile(r"\d:\d|\d\s?[ap]\.?m|noon|mid[dn]", re.IGNORECASE)
_BETWEEN_DATE_AND_TIME = re.compile(r"T|[\s,*(]{0,4}(?:(?:at|on|from|by|around|[@|–—-])[\s*]{1,3})?")
_BETWEEN_TWO_TIMES = re.compile(r"\.? ?(?:[–-]|to|and|until) ?")
_UNIX_TIME = re.compile(r"([1-3]\d{9})(?:\d{3}){0,3}(?:\.\d+)?")
_EPOCH = datetime(1970, 1, 1)  # noqa: DTZ001 (a value keeps its zone beside its moment)


def find_times(text: str) -> Iterator[Value]:
    for pattern in _TIMES if _MAY_BE_A_TIME.search(text) else ():
        for match in pattern.finditer(text):
            minutes, *others = _readings_of_time(match)
            seconds = match.groupdict().get("seconds")
            zone, end = zone_after(text, match.end(), in_a_stamp=pattern is _TIMES[0] or _ends_a_stamp(match))
            yield Value(
                "time",
                match.start(),
                end,
                text[match.start() : end],
                number=minutes,
                readings=tuple(others),
                seconds=int(seconds) if seconds else None,
                zone=zone,
            )


def _ends_a_stamp(match: re.Match[str]) -> bool:
    return bool(match.groupdict().get("seconds")) and match.string[match.start() - 2 : match.start() - 1].isdigit()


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


def with_moments(values: list[Value], text: str) -> tuple[Value, ...]:
    """Both ends of a range get its zone, and a date and the time beside it get each other's parts."""
    for at, (first, second) in enumerate(pairwise(values)):
        is_a_range = first.kind == second.kind == "time" and _BETWEEN_TWO_TIMES.fullmatch(text, first.end, second.start)
        if is_a_range and not first.zone:
            values[at] = replace(first, zone=second.zone)
    for at in range(len(values) - 1):
        first, second = values[at : at + 2]
        if {first.kind, second.kind} != {"date", "time"} or first.moment or (first.kind == "date" and first.zone):
            continue
        if _BETWEEN_DATE_AND_TIME.fullmatch(text, first.end, second.start):
            date, time = (first, second) if first.kind == "date" else (second, first)
            day = day_of(date.dates[0]) if len(set(date.dates)) == 1 and not time.readings else None
            moment = datetime.combine(day, _EPOCH.time()) + timedelta(minutes=time.number) if day else None
            values[at : at + 2] = (replace(value, zone=time.zone, moment=moment) for value in (first, second))
    return tuple(values)


def as_unix_time(value: Value) -> Value | None:
    """Seconds since 1970, or thousandths or finer parts of them, from 2001 on."""
    if not (match := _UNIX_TIME.fullmatch(value.text)):
        return None
    moment = _EPOCH + timedelta(seconds=int(match[1]))
    dates = ((moment.year, moment.month, moment.day),)
    return replace(value, kind="date", dates=dates, seconds=moment.second, zone=UTC, moment=moment)


def shifted(value: Value, zone: Zone | None) -> list[datetime]:
    """Its moment on the clocks of another zone. Empty where that is its own, or either is not known."""
    if not (value.moment and value.zone and zone) or zone == value.zone:
        return []
    return [value.moment + timedelta(minutes=gap) for gap in gaps_between(value.zone, zone, value.moment)]


def gaps_between(own: Zone, other: Zone, moment: datetime | None) -> list[int]:
    """The minutes to add to a time in its own zone to give the time in the other."""
    if own == other:
        return [0]
    if own.region and other.region and not moment and len(own.offsets) == len(other.offsets):
        return [other.offsets[0] - own.offsets[0]]  # Both change their clocks, or neither does.
    return [theirs - ours for ours in offsets_of(own, moment) for theirs in offsets_of(other, moment)]


def minutes_of(value: Value) -> tuple[float, ...]:
    """The minutes since midnight that it may mean, if it has a time of day."""
    if value.is_unix_time and value.moment:
        return (60 * value.moment.hour + value.moment.minute,)
    return (value.number, *value.readings) if value.kind == "time" else ()


def same_time(found: Value, claimed: Value) -> bool:
    """By the clock alone, unless both give their zone."""
    if claimed.seconds is not None and claimed.seconds != (found.seconds or 0):
        return False
    moment = found.moment or claimed.moment
    gaps = gaps_between(found.zone, claimed.zone, moment) if found.zone and claimed.zone else [0]
    return any((minutes + gap) % MINUTES_A_DAY in minutes_of(claimed) for minutes in minutes_of(found) for gap in gaps)
