"""A value found in text."""

from collections.abc import Hashable
from dataclasses import dataclass, fields
from datetime import datetime
from operator import attrgetter
from typing import Literal, NamedTuple

Kind = Literal["number", "date", "time", "identifier", "name"]
Hedge = Literal["", "about", "above", "below"]


class Unit(NamedTuple):
    dimension: str
    factor: float = 1.0
    """Its size in the dimension's base unit."""


class Zone(NamedTuple):
    name: str
    offsets: tuple[int, ...]
    """Minutes ahead of UTC. Several where the name leaves it open, as `ET` and `IST` do."""
    region: str = ""
    """Its IANA name, which says what offset applies on a given day."""


@dataclass(frozen=True, slots=True)
class Value:
    kind: Kind
    start: int
    end: int
    text: str
    number: float = 0.0
    """A number with its sign and scale applied, or a time's minutes since midnight."""
    step: float = 1.0
    """The place of the last digit written: 0.1 for `2.4`, 100,000 for `3.9 million`."""
    unit: Unit | None = None
    hedge: Hedge = ""
    signed: bool = False
    spelled: bool = False
    readings: tuple[float, ...] = ()
    """What else the number or time may mean: cents as dollars, a ratio as a percentage, 9:00 as 21:00."""
    in_cents: bool = False
    """Its source counts money in cents, so as an amount it can only be one of its readings."""
    scale: float = 1.0
    """What its record says that amounts are counted in: 1e3 for "in thousands"."""
    is_a_measure: bool = False
    """Its field is not about time, so 1950 there is no year."""
    dates: tuple[tuple[int, int, int], ...] = ()
    """Year, month and day, with 0 for a part not given; two where 01/02 may be read either way."""
    weekday: int | None = None
    """The day of the week that is written with a date, from 0 for Monday."""
    seconds: int | None = None
    """Those of a time that gives them."""
    zone: Zone | None = None
    """That of a time, and of the date beside it."""
    moment: datetime | None = None
    """For a date and a time that stand together, both of them, on the clock of their zone."""
    is_ordinal: bool = False
    recurs: bool = False
    """A length of time between repeats, as in "every 8 hours"."""
    is_a_ratio: bool = False
    """It may be a share of 1, so 0.18 can be 18%."""
    is_a_difference: bool = False
    """Its source gives it as a gap between two figures, so 5% can be 5 percentage points."""
    direction: int = 0
    """What its source's words make of it: -1 for a loss or a fall, 1 for a gain or for a field that has a sign."""
    short_form: str = ""
    """The one way of writing a period that has many: `Q3` for "third quarter", `2026` for `FY26`."""

    @property
    def unplaced(self) -> Hashable:
        """Equal for values that differ only in where they stand."""
        return _UNPLACED(self)

    @property
    def key(self) -> str:
        """An identifier without case or punctuation."""
        text = (self.short_form or self.text).casefold().removeprefix("https://").removeprefix("http://")
        return "".join(filter(str.isalnum, text.removeprefix("www.")))

    @property
    def is_count(self) -> bool:
        """A small whole number with no unit, which often counts things that the source only lists."""
        return self.kind == "number" and self.unit is None and self.step == 1 and 0 <= self.number <= 12

    @property
    def has_a_scale_word(self) -> bool:
        return self.step > 1 and self.text[-1].isalpha()

    @property
    def is_unix_time(self) -> bool:
        """A date that is a time of day and a number as well."""
        return self.kind == "date" and self.number > 0

    @property
    def is_year(self) -> bool:
        return self.looks_like_a_year and not self.is_a_measure

    @property
    def looks_like_a_year(self) -> bool:
        return self.kind == "number" and (self.short_form or self.text).isdigit() and 1800 <= self.number <= 2100


_UNPLACED = attrgetter(*(field.name for field in fields(Value) if field.name not in ("start", "end")))
