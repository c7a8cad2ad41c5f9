"""Time zones, by the names and offsets that follow a time."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

from sourcedesk.core.values.value import Zone

UTC = Zone("UTC", (0,))
_REGIONS = {
    # A region's name in winter, in summer and all year, with its hours ahead of UTC in winter.
    "America/New_York": ("EST", "EDT", "ET,Eastern", -5),
    "America/Chicago": ("CST", "CDT", "CT,Central", -6),
    "America/Denver": ("MST", "MDT", "MT,Mountain", -7),
    "America/Los_Angeles": ("PST", "PDT", "PT,Pacific", -8),
    "America/Anchorage": ("AKST", "AKDT", "Alaska time", -9),
    "Europe/London": ("", "BST", "UK time,London time", 0),
    "Europe/Paris": ("CET", "CEST", "Central European,Paris time,Berlin time", 1),
    "Europe/Athens": ("EET", "EEST", "Eastern European", 2),
    "Australia/Sydney": ("AEST", "AEDT", "AET,Sydney time", 10),
    "Pacific/Auckland": ("NZST", "NZDT", "NZT", 12),
}
_FIXED = {
    "UTC": 0, "GMT": 0, "Z": 0, "HST": -10, "BRT": -3, "WAT": 1, "SAST": 2, "MSK": 3, "EAT": 3, "GST": 4, "PKT": 5,
    "SGT": 8, "HKT": 8, "AWST": 8, "JST": 9, "KST": 9, "ACST": 9.5, "Tokyo time": 9, "India time": 5.5,
}  # fmt: skip
_ZONES = {name: Zone(name, (round(60 * hours),)) for name, hours in _FIXED.items()}
for _region, (_winter, _summer, _all_year, _hours) in _REGIONS.items():
    _ZONES |= {name: Zone(name, (60 * _hours, 60 * _hours + 60), _region) for name in (*_all_year.split(","), _region)}
    _ZONES[_summer] = Zone(_summer, (60 * _hours + 60,))
    _ZONES |= {_winter: Zone(_winter, (60 * _hours,), _region)} if _winter else {}
_ZONES |= {"Z": UTC, "IST": Zone("IST", (330, 60, 120))}

_OFFSET = r"(?P<sign>[-+−])(?P<hours>1[0-4]|0?\d)(?::?(?P<minutes>00|30|45))?(?![\d:])"
_NAMED = "|".join(sorted(_ZONES, key=len, reverse=True))
_ZONE = re.compile(
    rf"\.? ?(?P<bracket>\()?(?:(?:UTC|GMT) ?{_OFFSET}|(?P<name>{_NAMED})\b(?! [A-SU-Z][a-z]))(?(bracket)\))"
)
_BARE_OFFSET = re.compile(rf" ?(?=[-+]\d\d){_OFFSET}")


def zone_after(text: str, start: int, in_a_stamp: bool) -> tuple[Zone | None, int]:
    """The zone of the time that ends at `start`, and where it ends. Outside a stamp, `-05:00` may end a range."""
    match = _ZONE.match(text, start) or (_BARE_OFFSET.match(text, start) if in_a_stamp else None)
    if match is None:
        return None, start
    if not match["sign"]:
        return _ZONES[match["name"]], match.end()
    hours, minutes, sign = int(match["hours"]), int(match["minutes"] or 0), 1 if match["sign"] == "+" else -1
    name = f"UTC{sign * hours:+}" + (f":{minutes}" if minutes else "")
    return Zone(name, (sign * (60 * hours + minutes),)) if hours or minutes else UTC, match.end()


def offsets_of(zone: Zone, moment: datetime | None) -> tuple[int, ...]:
    """People write EST all year, so in summer that is either its own offset or that of the region's clocks."""
    offset = ZoneInfo(zone.region).utcoffset(moment) if zone.region and moment else None
    if offset is None:
        return zone.offsets
    on_the_day = round(offset.total_seconds() / 60)
    return (on_the_day,) if len(zone.offsets) > 1 else tuple(dict.fromkeys((*zone.offsets, on_the_day)))
