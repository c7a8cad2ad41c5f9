"""Whether a code, a version or an address is the one that a claim gives."""

import re

from sourcedesk.core.values.units import DAY, HOUR, MINUTE, WEEK
from sourcedesk.core.values.value import Value

_INITIALS = {MINUTE: "m", HOUR: "h", DAY: "d", WEEK: "w"}
_PART = re.compile(r"[^\W\d_]+|\d+")
_DOTTED = re.compile(r"v?(\d+(?:\.\d+)+)", re.IGNORECASE)
_RUN = re.compile(r"\d+(?:\.\d+)?")
_DURATION = re.compile(r"(?:^|(?<=[wdh]))(\d+)([mhdw])(?![a-z])")
_LAST_FOUR = 4


def parts_of(value: Value) -> list[str]:
    """Its runs of letters and of digits."""
    return _PART.findall((value.short_form or value.text).casefold())


def same_identifier(found: Value, claimed: Value) -> bool:
    version = _DOTTED.fullmatch(claimed.text)
    if version and (other := _DOTTED.fullmatch(found.text)):
        # 1.2.13 is not 1.21.3, and 3.11.4 is a version 3.11.
        return f"{other[1]}.".startswith(f"{version[1]}.")
    if found.kind != "identifier":
        return False
    if found.key == claimed.key:
        return True
    # `R-88` is in `ticket_R-88`, but not in `R-881`.
    whole, part = "-".join(parts_of(found)), "-".join(parts_of(claimed))
    if f"-{part}-" in f"-{whole}-" and (len(claimed.key) > 3 or claimed.text in re.split("[-_]", found.text)):
        return True
    is_plural = re.search(r"\ds$", claimed.text) and claimed.key[:-1] == found.key
    # `A1c` is how `HbA1c` is said.
    prefix = found.text.removesuffix(claimed.text)
    return bool(
        is_plural or (claimed.text[0].isupper() and prefix != found.text and re.fullmatch("[A-Z][a-z]+", prefix))
    )


def numbers_in(found: Value) -> set[str]:
    """The numbers that are written in it, and the last four digits of a long one."""
    runs = _RUN.findall(found.short_form or found.text)
    return {*runs, *(run[-_LAST_FOUR:] for run in runs if len(run) > 2 * _LAST_FOUR)}


def has_number(found: Value, claimed: Value) -> bool:
    if claimed.unit is None:
        return claimed.text in numbers_in(found)
    # `33w4d` gives each unit by its initial.
    return (f"{claimed.number:g}", _INITIALS.get(claimed.unit)) in _DURATION.findall(found.text)
