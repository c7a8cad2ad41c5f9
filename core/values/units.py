"""The units that answers and tool outputs use. Only these are read, since most words after a number are not units."""

from sourcedesk.core.values.value import Unit

PERCENT = Unit("percent")
MINUTE, DAY = Unit("duration", 60), Unit("duration", 86_400)
MONTH, YEAR = Unit("duration", 30.4375 * DAY.factor), Unit("duration", 365.25 * DAY.factor)

_SPELLINGS: dict[Unit, str] = {
    PERCENT: "%,percent,per cent,pct,percentage point,percentage points,pp",
    Unit("percent", 0.01): "bps,bp,basis point,basis points",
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
    Unit("speed", 1): "km/h,kph",
    Unit("speed", 1.609344): "mph",
    Unit("duration", 1e-3): "ms,millisecond",
    Unit("duration", 1): "sec,second",
    MINUTE: "min,minute",
    Unit("duration", 3600): "h,hr,hour",
    DAY: "day",
    Unit("duration", 7 * DAY.factor): "wk,week",
    MONTH: "mo,month",
    YEAR: "yr,year",
    Unit("data", 1e3): "kb,kib,kilobyte",
    Unit("data", 1e6): "mb,mib,megabyte",
    Unit("data", 1e9): "gb,gib,gigabyte",
    Unit("data", 1e12): "tb,tib,terabyte",
    Unit("bitrate", 1e3): "kbps",
    Unit("bitrate", 1e6): "mbps",
    Unit("bitrate", 1e9): "gbps",
    Unit("energy", 1e3): "kwh",
    Unit("energy", 1e6): "mwh",
    Unit("energy", 1e9): "gwh",
    Unit("power", 1): "watt",
    Unit("power", 1e3): "kw,kilowatt",
    Unit("power", 1e6): "mw,megawatt",
    Unit("pressure", 1): "mmhg",
    Unit("pressure", 51.7149): "psi",
    Unit("pressure", 7.50062): "kpa",
    Unit("celsius"): "°c,° c,degrees celsius,degrees c,celsius",
    Unit("fahrenheit"): "°f,° f,degrees fahrenheit,degrees f,fahrenheit",
    Unit("money"): "cad,aud,nzd,sgd",
    Unit("money", 0.01): "cent,pence,¢",
    Unit("money:$"): "$,usd,dollar",
    Unit("money:€"): "€,eur,euro",
    Unit("money:£"): "£,gbp",
    Unit("money:¥"): "¥,jpy,yen,cny,yuan",
    Unit("money:₹"): "₹,inr,rupee",
    Unit("money:chf"): "chf",
}
UNITS = {
    spelling + plural: unit
    for unit, spellings in _SPELLINGS.items()
    for spelling in spellings.split(",")
    for plural in (("", "s") if spelling.isalpha() and (len(spelling) > 2 or spelling in {"hr", "yr"}) else ("",))
}
SCALES = {"hundred": 1e2, "k": 1e3, "thousand": 1e3, "m": 1e6, "mn": 1e6, "million": 1e6}
SCALES |= {"b": 1e9, "bn": 1e9, "billion": 1e9, "tn": 1e12, "trillion": 1e12}


def is_money(unit: Unit | None) -> bool:
    return unit is not None and unit.dimension.startswith("money")


def comparable(one: Unit, other: Unit) -> bool:
    """Money of no stated currency compares with any; two currencies do not."""
    either_is_any_money = "money" in (one.dimension, other.dimension)
    return one.dimension == other.dimension or (either_is_any_money and is_money(one) and is_money(other))


def unit_in_label(label: str) -> Unit | None:
    """The unit that a field's name gives, as in `weight kg` or `copay cents 30d`."""
    words = label.lower().replace("mm hg", "mmhg").replace("(", " ").replace(")", " ").split()
    if "per" in words:
        # What follows is the unit of something else, except in `cost per run cents`.
        after = words[words.index("per") + 2 :]
        words = words[: words.index("per")] + [word for word in after if is_money(UNITS.get(word))]
    if len(words) > 1 and words[-1] in ("l", "dl", "ml") and words[-2] in UNITS:
        return UNITS[words[-2]]
    # `min`, `second`, `day` and `year` in a name mostly mean something else than a length of time.
    misleading = {"min", "second", "day", "week", "month", "year", "hour", "l", "h", "g", "bp", "mo", "mi"}
    words = ["cents" if word == "minor" and len(words) > 1 else word for word in words]
    found = [UNITS[word] for word in words if word in UNITS and word not in misleading]
    return min(found, key=lambda unit: unit.factor >= 1) if found else None
