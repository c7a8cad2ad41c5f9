"""A value found in text."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Kind = Literal["number", "date", "time", "identifier", "name"]
Hedge = Literal["", "about", "above", "below"]


class Unit(NamedTuple):
    dimension: str
    factor: float = 1.0
    """Its size in the dimension's base unit."""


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

    @property
    def key(self) -> str:
        """An identifier without case or punctuation."""
        return "".join(filter(str.isalnum, self.text.casefold().removeprefix("https://").removeprefix("http://")))

    @property
    def is_count(self) -> bool:
        """A small whole number with no unit, which often counts things that the source only lists."""
        return self.kind == "number" and self.unit is None and self.step == 1 and 0 <= self.number <= 12

    @property
    def has_a_scale_word(self) -> bool:
        return self.step > 1 and self.text[-1].isalpha()

    @property
    def is_ordinal(self) -> bool:
        return (
            self.kind == "number"
            and not self.spelled
            and self.text.endswith(("st", "nd", "rd", "th"))
            and not self.unit
        )

    @property
    def is_year(self) -> bool:
        return self.looks_like_a_year and not self.is_a_measure

    @property
    def looks_like_a_year(self) -> bool:
        return self.kind == "number" and self.text.isdigit() and 1800 <= self.number <= 2100
