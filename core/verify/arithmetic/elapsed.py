"""Recomputing the time between two dates or times, and a date or time from a start and a duration."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import chain, combinations, product

from dateutil.relativedelta import relativedelta

from sourcedesk.core.text import cues
from sourcedesk.core.values.match import bears_out, equals
from sourcedesk.core.values.units import DAY, MINUTE, MONTH, YEAR
from sourcedesk.core.values.value import Value
from sourcedesk.core.verify.arithmetic.search import Derivation, Operand

_MOST_OPERANDS = 6
_MINUTES_A_DAY = 1440
_A_LEAP_YEAR = 2000


def derive_elapsed(claimed: Value, statement: str, pool: Sequence[Operand]) -> Derivation | None:
    moments = [[o for o in pool if o.value.kind == kind][:_MOST_OPERANDS] for kind in ("date", "time")]
    if claimed.kind == "number":
        is_a_duration = claimed.unit.dimension == "duration" if claimed.unit else cues.counts_days(statement)
        gaps = chain(_gaps_between_stamps(claimed, moments[0]), *(_gaps(claimed, alike) for alike in moments))
        found: Iterator[Derivation] = gaps if is_a_duration else iter(())
    else:
        durations = [o for o in pool if o.value.unit and o.value.unit.dimension == "duration"][:_MOST_OPERANDS]
        found = _shifts(claimed, moments[claimed.kind == "time"], durations if cues.sets_a_time(statement) else [])
    return next(found, None)


def _day(value: Value, year: int = _A_LEAP_YEAR) -> date | None:
    own_year, month, day = value.dates[0]
    try:
        return date(own_year or year, month, day or 1)
    except ValueError:
        return None


def _gaps(claimed: Value, moments: Sequence[Operand]) -> Iterator[Derivation]:
    for one, other in combinations(moments, 2):
        if one.value.kind == "time":
            minutes = abs(one.value.number - other.value.number)
            matches = claimed.unit is not None and any(
                equals(claimed, m, MINUTE) for m in (minutes, _MINUTES_A_DAY - minutes)
            )
        else:
            year = one.value.dates[0][0] or other.value.dates[0][0] or _A_LEAP_YEAR
            first, second = _day(one.value, year), _day(other.value, year)
            days = abs((first - second).days) if first and second else 0
            is_an_age = claimed.unit == YEAR and int(days / 365.25) == claimed.number
            matches = days > 0 and (equals(claimed, days, DAY) or is_an_age)
        if matches:
            yield Derivation(f"{one} to {other} = {claimed.text}", (one, other), chance=0.02 * len(moments))


def _gaps_between_stamps(claimed: Value, dates: Sequence[Operand]) -> Iterator[Derivation]:
    """Hours or minutes between moments on different days."""
    if claimed.unit and claimed.unit.factor < DAY.factor:
        stamps = [(operand, *stamp) for operand in dates if (stamp := _stamp(operand))]
        for (one, start, start_text), (other, end, end_text) in combinations(stamps, 2):
            if equals(claimed, abs(end - start), MINUTE):
                yield Derivation(f"{start_text} to {end_text} = {claimed.text}", (one, other), 0.02 * len(stamps))


def _stamp(operand: Operand) -> tuple[float, str] | None:
    """In minutes and in words, where a time stands right after the date."""
    day, values = _day(operand.value), operand.piece.values if operand.piece else ()
    time = next((v for v in values if v.kind == "time" and 0 <= v.start - operand.value.end <= len(" at ")), None)
    return (day.toordinal() * _MINUTES_A_DAY + time.number, f"{operand} {time.text}") if day and time else None


def _shifts(claimed: Value, starts: Sequence[Operand], durations: Sequence[Operand]) -> Iterator[Derivation]:
    for start, duration, (sign, symbol) in product(starts, durations, ((1, "+"), (-1, "−"))):
        if (end := _shifted(start.value, duration.value, sign)) and bears_out(end, claimed):
            chance = 0.005 * len(starts) * len(durations)
            yield Derivation(f"{start} {symbol} {duration.value.text} = {claimed.text}", (start, duration), chance)


def _shifted(start: Value, duration: Value, sign: int) -> Value | None:
    seconds = sign * duration.number * (duration.unit.factor if duration.unit else 0)
    if start.kind == "time":
        return (
            Value("time", 0, 0, "", number=(start.number + seconds / 60) % _MINUTES_A_DAY)
            if abs(seconds) < DAY.factor
            else None
        )
    day = _day(start)
    if day is None or not DAY.factor <= abs(seconds) <= 100 * YEAR.factor:
        return None
    by_months = duration.unit in (MONTH, YEAR)
    end = day + (relativedelta(months=round(seconds / MONTH.factor)) if by_months else timedelta(seconds=seconds))
    return Value("date", 0, 0, "", dates=((end.year if start.dates[0][0] else 0, end.month, end.day),))
