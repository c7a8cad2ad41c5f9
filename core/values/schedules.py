"""Writing how often something happens, in the style of the words that it replaces."""

from sourcedesk.core.text.words import cased_like
from sourcedesk.core.values.frequencies import is_a_dosing_code, times_per
from sourcedesk.core.values.spelled import NUMBER_WORDS
from sourcedesk.core.values.units import UNITS
from sourcedesk.core.values.value import Value

_ADVERBS = {"hour": "hourly", "day": "daily", "week": "weekly", "month": "monthly", "year": "yearly"}
_TIMES = {number: f"{word} times" for word, number in NUMBER_WORDS.items()} | {1: "once", 2: "twice"}


def is_a_schedule(value: Value) -> bool:
    """Such as "twice a day", `TID` or `q8h`. In "every 8 hours" the value is only the length of time."""
    return is_a_dosing_code(value) or (value.unit is not None and value.unit.dimension == "frequency")


def schedule_like(claimed: Value, found: Value) -> str | None:
    """A dosing code is written only where the answer has one."""
    if is_a_dosing_code(claimed) and is_a_dosing_code(found):
        return found.text
    if not (found.unit and float(found.number).is_integer()) or found.readings:
        return None
    count = int(found.number)
    for period, adverb in _ADVERBS.items():
        if found.recurs and found.unit == UNITS[period]:
            return _cased(f"every {period}" if count == 1 else f"every {count} {period}s", claimed)
        if found.unit == times_per(UNITS[period]) and count in _TIMES:
            each = adverb if claimed.text.endswith("ly") else f"{'an' if period == 'hour' else 'a'} {period}"
            return _cased(f"{_TIMES[count]} {each}", claimed)
    return None


def _cased(words: str, claimed: Value) -> str:
    return words if is_a_dosing_code(claimed) else cased_like(words, claimed.text)
