"""Words of a claim, and what its evidence has in their place."""

from typing import NamedTuple

from sourcedesk.core.sources.index import Occurrence
from sourcedesk.core.values.value import Value

FAINT, LIKELY, PLAIN = 2.0, 3.0, 4.0


class Difference(NamedTuple):
    said: Value | None
    """None where it is the claim as a whole."""
    place: Occurrence
    instead: str | None
    """The words that would agree, where they are known."""
    plainness: float
    """About one for each sign that this place is what the claim speaks of."""
    chance: float | None = None
    """That `instead` is what was meant, where that has been weighed."""
