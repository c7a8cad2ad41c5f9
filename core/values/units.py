"""The units that answers and tool outputs use. Only these are read, since most words after a number are not units."""

import re
from functools import lru_cache

from sourcedesk.core.values.currencies import CODES, SIGNS, WORDS_AND_CODES, may_be_the_same
from sourcedesk.core.values.value import Unit

PERCENT, POINTS, BASIS_POINTS = Unit("percent"), Unit("points"), Unit("percent", 0.01)
SECOND, MINUTE, HOUR, DAY = (Unit("duration", seconds) for seconds in (1, 60, 3600, 86_400))
WEEK = Unit("duration", 7 * DAY.factor)
MONTH, YEAR = Unit("duration", 30.4375 * DAY.factor), Unit("duration", 365.25 * DAY.factor)

_SPELLINGS: dict[Unit, str] = {
    PERCENT: "%,percent,per cent,pct",
    POINTS: "percentage point,percentage points,percentage-point,percent points,% points,pp,ppt",
    BASIS_POINTS: "bps,bp,basis point,basis points,basis-point",
    Unit("mass", 1e-9): "ng,nanogram",
    Unit("mass", 1e-6): "mcg,µg,μg,ug,microgram",
    Unit("mass", 1e-3): "mg,milligram",
    Unit("mass", 1): "g,gram",
    Unit("mass", 1e3): "kg,kilo,kilogram",
    Unit("mass", 1e6): "tonne",
    Unit("mass", 453.592): "lb,lbs",
    Unit("mass", 28.3495): "oz,ounce",
    Unit("volume", 1e-3): "ml,millilitre,milliliter",
    Unit("volume", 0.1): "dl",
    Unit("volume", 1): "l,litre,liter",
    Unit("volume", 3.78541): "gal,gallon",
    Unit("amount", 1e-3): "mmol",
    Unit("amount", 1e-6): "µmol,μmol,umol",
    Unit("amount", 1e-9): "nmol",
    Unit("charge"): "meq",
    Unit("activity"): "iu",
    Unit("length", 1e-3): "mm,millimetre,millimeter",
    Unit("length", 1e-2): "cm,centimetre,centimeter",
    Unit("length", 1): "metre,meter",
    Unit("length", 1e3): "km,kilometre,kilometer",
    Unit("length", 0.0254): "inch,inches",
    Unit("length", 0.3048): "ft,foot,feet",
    Unit("length", 1609.344): "mi,mile",
    Unit("speed", 1): "km/h,kph,kmh",
    Unit("speed", 1.609344): "mph",
    Unit("speed", 3.6): "m/s",
    Unit("speed", 1.852): "knot",
    Unit("duration", 1e-9): "ns,nanosecond",
    Unit("duration", 1e-6): "µs,μs,microsecond",
    Unit("duration", 1e-3): "ms,msec,millisecond,milli",
    SECOND: "sec,second",
    MINUTE: "min,minute",
    HOUR: "h,hr,hour",
    DAY: "day",
    WEEK: "wk,week",
    MONTH: "mo,month",
    YEAR: "yr,year",
    Unit("data", 1): "byte",
    Unit("data", 1e3): "kb,kilobyte",
    Unit("data", 1e6): "mb,megabyte",
    Unit("data", 1e9): "gb,gigabyte",
    Unit("data", 1e12): "tb,terabyte",
    Unit("data", 1e15): "pb,petabyte",
    Unit("data", 2**10): "kib,kibibyte",
    Unit("data", 2**20): "mib,mebibyte",
    Unit("data", 2**30): "gib,gibibyte",
    Unit("data", 2**40): "tib,tebibyte",
    Unit("bitrate", 1e3): "kbps,kbit/s",
    Unit("bitrate", 1e6): "mbps,mbit/s,megabits per second",
    Unit("bitrate", 1e9): "gbps,gbit/s,gigabits per second",
    Unit("hertz", 1): "hz,hertz",
    Unit("hertz", 1e3): "khz",
    Unit("hertz", 1e6): "mhz",
    Unit("hertz", 1e9): "ghz",
    Unit("voltage", 1e-3): "mv,millivolt",
    Unit("voltage", 1): "volt",
    Unit("voltage", 1e3): "kv,kilovolt",
    Unit("current", 1e-3): "milliamp",
    Unit("current", 1): "amp,ampere",
    Unit("energy", 1): "wh",
    Unit("energy", 1e3): "kwh",
    Unit("energy", 1e6): "mwh",
    Unit("energy", 1e9): "gwh",
    Unit("power", 1e-3): "milliwatt",
    Unit("power", 1): "watt",
    Unit("power", 1e3): "kw,kilowatt",
    Unit("power", 1e6): "mw,megawatt",
    Unit("power", 1e9): "gw,gigawatt",
    Unit("pressure", 1): "mmhg,mm hg",
    Unit("pressure", 51.7149): "psi",
    Unit("pressure", 7.50062): "kpa",
    Unit("celsius"): "°c,° c,ºc,℃,degrees celsius,degrees c,celsius",
    Unit("fahrenheit"): "°f,° f,ºf,℉,degrees fahrenheit,degrees f,fahrenheit",
    Unit("money", 0.01): "cent,pence,paise,¢",
}
UNITS = (
    {
        spelling + plural: unit
        for unit, spellings in _SPELLINGS.items()
        for spelling in spellings.split(",")
        for plural in (("", "s") if spelling.isalpha() and (len(spelling) > 2 or spelling in {"hr", "yr"}) else ("",))
    }
    | SIGNS
    | CODES
)
"""By their spelling in lower case."""
_BY_CASE = {
    "mW": UNITS["milliwatt"], "W": UNITS["watt"], "mWh": Unit("energy", 1e-3), "mHz": Unit("hertz", 1e-3),
    "MV": Unit("voltage", 1e6), "V": UNITS["volt"], "mA": UNITS["milliamp"], "mPa": Unit("pressure", 7.50062e-6),
    "MPa": Unit("pressure", 7500.62), "mJ": Unit("energy", 1e-3 / 3600), "MJ": Unit("energy", 1e6 / 3600),
    "mM": UNITS["mmol"], "Ki": UNITS["kib"], "Mi": UNITS["mib"], "Gi": UNITS["gib"], "Ti": UNITS["tib"],
    "Kb/s": UNITS["kbps"], "kb/s": UNITS["kbps"], "Mb/s": UNITS["mbps"], "Gb/s": UNITS["gbps"],
    "KBps": Unit("bitrate", 8e3), "MBps": Unit("bitrate", 8e6), "GBps": Unit("bitrate", 8e9),
}  # fmt: skip
SCALES = {"hundred": 1e2, "k": 1e3, "thousand": 1e3, "m": 1e6, "mn": 1e6, "mm": 1e6, "million": 1e6}
SCALES |= {"b": 1e9, "bn": 1e9, "billion": 1e9, "t": 1e12, "tn": 1e12, "trillion": 1e12}
SCALES |= {"dozen": 12, "lakh": 1e5, "lac": 1e5, "crore": 1e7, "cr": 1e7}

_BEFORE_A_UNIT = re.compile(r"[ \xa0\u202f-]?(?:(?:business|working|calendar|more) )?", re.IGNORECASE)
_UP_TO_THREE_WORDS = re.compile(r"([^\W\d]{1,14}\b|[^\w\s])([ /-]?[^\W\d]{1,14}\b|\$)?([ /][^\W\d]{1,14}\b)?")
_PER_SECOND = re.compile(r"(?:/| per | )s(?:ec(?:ond)?)?\b")
_A_FIGURE = re.compile(r" {0,3}[$(]?\d")
_MISLEADING_IN_A_LABEL = WORDS_AND_CODES | {
    "min", "second", "day", "week", "month", "year", "hour", "l", "h", "g", "bp", "mo", "mi", "pp", "ppt", "ns", "amp",
    "pb", "gw", "kv", "mv", "wh", "kr", "rs", "rand",
}  # fmt: skip
_LABEL_ENDINGS = (
    (re.compile(r"\b(?:temp\w*|deg\w*|high|low|feels like|dew ?point)\b.* c$"), UNITS["celsius"]),
    (re.compile(r"\b(?:temp\w*|deg\w*|high|low|feels like|dew ?point)\b.* f$"), UNITS["fahrenheit"]),
    (re.compile(r"\b(?:duration|time|timeout|elapsed|latency|uptime|wait|ttl|interval) s$"), SECOND),
    (re.compile(r"\b(?:duration|elapsed|eta|delay) min$"), MINUTE),
    (re.compile(r"\b(?:weight|mass|protein|fat|carbs?|sugar|dose) g$"), UNITS["g"]),
    (re.compile(r"\b(?:distance|height|length|width|depth|elevation|altitude|radius) m$"), UNITS["metre"]),
    (re.compile(r"\b(?:distance|radius|range) mi$"), UNITS["mile"]),
    (re.compile(r"\b(?:memory|mem) mi$"), UNITS["mib"]),
    (re.compile(r"\b(?:change|diff\w*|delta|gap) (?:pp|ppt)$|\b(?:pct|percentage) points$"), POINTS),
)


def is_money(unit: Unit | None) -> bool:
    return unit is not None and unit.dimension.startswith("money")


def comparable(one: Unit, other: Unit) -> bool:
    """Money of no stated currency compares with any; two currencies do not."""
    if one.dimension == other.dimension or {one, other} == {POINTS, BASIS_POINTS}:
        return True
    return is_money(one) and is_money(other) and may_be_the_same(one, other)


def unit_named(spelling: str) -> Unit | None:
    """Case counts where it tells two units apart: `mW` and `MW`, `Mi` and `mi`."""
    return _BY_CASE.get(spelling) or UNITS.get(spelling.lower())


def unit_after(text: str, start: int) -> tuple[Unit | None, int]:
    """The unit of the number that ends at `start`, and where that unit ends."""
    gap = _BEFORE_A_UNIT.match(text, start)
    words = _UP_TO_THREE_WORDS.match(text, gap.end()) if gap else None
    for end in (words.end(3), words.end(2), words.end(1)) if words else ():
        spelling = text[words.start() : end] if words and end > 0 else ""
        unit = unit_named(spelling)
        if unit is None or (spelling.lower() in WORDS_AND_CODES and not spelling.isupper()):
            continue
        if is_money(unit) and unit.factor == 1 and _A_FIGURE.match(text, end):
            break  # It belongs to the next figure.
        rate = _PER_SECOND.match(text, end) if unit.dimension == "data" else None
        return (Unit("bitrate", 8 * unit.factor), rate.end()) if rate else (unit, end)
    return None, start


@lru_cache(maxsize=4096)
def unit_in_label(label: str) -> Unit | None:
    """The unit that a field's name gives, as in `weight kg` or `copay cents 30d`."""
    label = " ".join(re.sub(r"[()\[\],]", " ", label.lower().replace("mm hg", "mmhg")).split())
    if ending := next((unit for pattern, unit in _LABEL_ENDINGS if pattern.search(label)), None):
        return ending
    words = re.sub(r"\b([kmgt]i) b\b", r"\1b", label).replace("/", " per ").split()
    if len(words) > 2 and words[-2] == "per" and words[-1] in ("l", "dl", "ml"):
        del words[-2]
    if "per" in words:
        # What follows is the unit of something else, except in `cost per run cents`.
        after = words[words.index("per") + 2 :]
        words = words[: words.index("per")] + [word for word in after if is_money(UNITS.get(word))]
    if len(words) > 1 and words[-1] in ("l", "dl", "ml") and words[-2] in UNITS:
        return UNITS[words[-2]]
    words = ["cents" if word == "minor" and len(words) > 1 else word for word in words]
    found = [UNITS[word] for word in words if word in UNITS and word not in _MISLEADING_IN_A_LABEL]
    unit = min(found, key=lambda unit: unit.factor >= 1) if found else None
    is_a_rate = unit and unit.dimension == "data" and _PER_SECOND.search(label)
    return Unit("bitrate", 8 * unit.factor) if unit and is_a_rate else unit
