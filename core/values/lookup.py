"""Finding the values that bear out a claim's value without comparing it with every one."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from datetime import timedelta

from sourcedesk.core.pacing import checkpoint
from sourcedesk.core.values.clock import MINUTES_A_DAY, gaps_between, minutes_of
from sourcedesk.core.values.convert import conversions
from sourcedesk.core.values.identifiers import numbers_in, parts_of
from sourcedesk.core.values.match import CALENDAR_SLACK, bears_out, tolerance
from sourcedesk.core.values.units import PERCENT
from sourcedesk.core.values.value import Unit, Value, Zone

_ROUNDING_ERROR = 1e-9


class ValueLookup:
    """Narrows the values down by keys and sizes, and leaves the decision to `bears_out`."""

    def __init__(self, values: Sequence[Value]) -> None:
        self._values = values
        self._by_key: dict[Hashable, list[int]] = defaultdict(list)
        self._sizes: dict[Unit | None, list[tuple[float, int]]] = defaultdict(list)
        self._zones: set[Zone] = set()
        for at, value in enumerate(values):
            checkpoint()
            for key in set(_keys(value)):
                self._by_key[key].append(at)
            if value.kind == "number":
                self._sizes[value.unit] += ((size, at) for size in _sizes(value))
            elif value.zone:
                self._zones.add(value.zone)
        for sizes in self._sizes.values():
            sizes.sort()

    def bearing_out(self, claimed: Value) -> list[int]:
        """The positions of those that do, in order."""
        candidates = {at for key in self._keys_for(claimed) for at in self._by_key.get(key, ())}
        candidates.update(self._near(claimed) if claimed.kind == "number" else ())
        return [at for at in sorted(candidates) if bears_out(self._values[at], claimed)]

    def _keys_for(self, claimed: Value) -> Iterator[Hashable]:
        if claimed.kind == "identifier":
            parts = parts_of(claimed)
            keys = [("part", part) for part in [part for part in parts if part.isdigit()] or parts]
            yield from sorted(keys, key=lambda key: len(self._by_key.get(key, ())))[:1]
            yield from (("key", claimed.key), ("key", claimed.key[:-1]), ("version", claimed.text.lstrip("vV")))
        elif claimed.kind == "date":
            yield from (("date", month, day) for _, month, day in claimed.dates)
        elif claimed.kind == "time":
            zones = self._zones if claimed.zone else ()
            # Whether clocks have been put forward depends on a day that is not known yet.
            gaps = {gap for zone in zones if claimed.zone for gap in gaps_between(zone, claimed.zone, None)}
            gaps = {0, *(gap + hours * 60 for gap in gaps for hours in range(-2, 3))}
            yield from (("time", (minutes - gap) % MINUTES_A_DAY) for minutes in minutes_of(claimed) for gap in gaps)
        elif claimed.unit:
            yield "digits", f"{claimed.number:g}"
        else:
            yield from (("digits", claimed.text), ("day" if claimed.is_ordinal else "whole", claimed.number))

    def _near(self, claimed: Value) -> Iterator[int]:
        for unit, sizes in self._sizes.items():
            for low, high in _ranges(claimed, unit):
                start, end = bisect_left(sizes, (low, -1)), bisect_right(sizes, (high, len(self._values)))
                yield from (at for _, at in sizes[start:end])


def _keys(value: Value) -> Iterator[Hashable]:
    if value.kind == "identifier":
        yield "key", value.key
        yield from (("part", part) for part in parts_of(value))
        yield from (("digits", digits) for digits in numbers_in(value))
    elif value.kind == "number" and value.step < 1:
        yield "version", value.text
    elif value.kind == "date":
        # In another zone it may be the day before or after.
        moments = [value.moment + timedelta(days) for days in (-1, 1)] if value.moment and value.zone else []
        for year, month, day in (*value.dates, *((moment.year, moment.month, moment.day) for moment in moments)):
            yield from (("date", month, day), ("date", month, 0), ("whole", year), ("day", day))
        yield "whole", value.number
    yield from (("time", minutes) for minutes in minutes_of(value))


def _sizes(value: Value) -> set[float]:
    sizes = {abs(number) for number in (value.number, *value.readings)}
    if value.is_a_ratio:
        sizes.add(abs(value.number) * 100)
    if value.unit == PERCENT:
        sizes.add(abs(value.number) / 100)
    return sizes


def _ranges(claimed: Value, unit: Unit | None) -> Iterator[tuple[float, float]]:
    """The sizes in `unit` that may round to what the claim says."""
    wanted = PERCENT if claimed.unit and claimed.unit.dimension == "points" and unit == PERCENT else claimed.unit
    is_converted = bool(wanted and unit and unit != wanted)
    for said in (claimed.number, *claimed.readings):
        slack = 2 * CALENDAR_SLACK if is_converted else _ROUNDING_ERROR
        allowed = tolerance(claimed) + slack * abs(said)
        for centre in {said, -said}:
            ends = [[centre - allowed], [centre + allowed]]
            if wanted and unit and is_converted:
                ends = [conversions(end, wanted, unit) for (end,) in ends]
            for one, other in zip(*ends, strict=False):
                low, high = sorted((abs(one), abs(other)))
                yield (0 if one * other < 0 else low), high
