"""Currencies by their ISO 4217 codes, and the signs and words that may mean several of them."""

import re

from sourcedesk.core.text.words import word_set
from sourcedesk.core.values.value import Unit

_ISO_4217 = word_set(
    "aed afn all amd ang aoa ars aud awg azn bam bbd bdt bgn bhd bif bmd bnd bob brl bsd btn bwp byn bzd cad cdf chf "
    "clp cny cop crc cup cve czk djf dkk dop dzd egp ern etb eur fjd fkp gbp gel ghs gip gmd gnf gtq gyd hkd hnl htg "
    "huf idr ils inr iqd irr isk jmd jod jpy kes kgs khr kmf kpw krw kwd kyd kzt lak lbp lkr lrd lsl lyd mad mdl mga "
    "mkd mmk mnt mop mru mur mvr mwk mxn myr mzn nad ngn nio nok npr nzd omr pab pen pgk php pkr pln pyg qar ron rsd "
    "rub rwf sar sbd scr sdg sek sgd shp sle sos srd ssp stn svc syp szl thb tjs tmt tnd top try ttd twd tzs uah ugx "
    "usd uyu uzs ves vnd vuv wst xaf xcd xof xpf yer zar zmw zwg"
)
_IN_WIDE_USE = word_set(
    "aed ars aud bdt brl cad chf clp cny czk dkk egp eur gbp hkd huf idr ils inr isk jpy kes krw kwd lkr mxn myr ngn "
    "nok nzd pkr pln qar sek sgd thb twd uah usd vnd zar"
)
WORDS_AND_CODES = _ISO_4217 - _IN_WIDE_USE
"""Such as `try`, `cup` and `irr`. They are currencies only in capitals, or in a field that holds a currency."""
_NEVER_BEFORE_AN_AMOUNT = word_set("all amd cup top sos crc svc ssp irr mdl cve bob pen mad scr sdg bsd")
_DOLLARS = "usd cad aud nzd sgd hkd twd bbd bmd bnd bsd bzd fjd gyd jmd kyd lrd nad sbd srd ttd xcd"
_PESOS = "mxn ars clp cop cup dop uyu"
_FAMILIES = {
    "$": word_set(f"{_DOLLARS} {_PESOS}"),
    "¥": word_set("jpy cny"),
    "rupee": word_set("inr pkr lkr npr mur scr"),
    "peso": word_set(f"{_PESOS} php"),
    "kr": word_set("sek nok dkk isk"),
}
_SPELLINGS = {
    "$": "$,dollar,dollars",
    "¥": "¥",
    "rupee": "rs,rupee,rupees",
    "peso": "peso,pesos",
    "kr": "kr,kronor,kroner",
    "usd": "us$,us dollar,us dollars",
    "cad": "c$,ca$,can$,canadian dollar,canadian dollars",
    "aud": "a$,au$,australian dollar,australian dollars",
    "nzd": "nz$,new zealand dollars",
    "sgd": "s$,singapore dollars",
    "hkd": "hk$,hong kong dollars",
    "twd": "nt$",
    "mxn": "mx$,mexican pesos",
    "brl": "r$,reais",
    "eur": "€,euro,euros",
    "gbp": "£,pounds sterling,british pounds",
    "inr": "₹,indian rupees",
    "jpy": "yen,japanese yen",
    "cny": "yuan,rmb,renminbi,chinese yuan",
    "chf": "swiss francs",
    "krw": "₩",
    "ils": "₪,shekels",
    "try": "₺",
    "vnd": "₫",
    "ngn": "₦,naira",
    "php": "₱",
    "thb": "฿,baht",
    "rub": "₽,roubles,rubles",
    "pln": "zł,zloty",
    "zar": "rand",
}
CODES = {code: Unit(f"money:{code}") for code in sorted(_ISO_4217)}
SIGNS = {spelling: Unit(f"money:{name}") for name, each in _SPELLINGS.items() for spelling in each.split(",")}
_CODE = "|".join(sorted(code.upper() for code in _ISO_4217 - _NEVER_BEFORE_AN_AMOUNT))
_LETTERED = "|".join(re.escape(sign.upper()) for sign in SIGNS if len(sign) > 1 and sign.endswith("$"))
BEFORE_AN_AMOUNT = rf"(?-i:[$€£¥₹₩₪₺₫₦₱฿₽]|\b(?:{_LETTERED}|Rs\b\.?|RMB\b|(?=[A-Z]{{3}}\b)(?:{_CODE})(?:[ ]?\$)?))"
"""A pattern for a currency that is written before its amount."""


def may_be_the_same(one: Unit, other: Unit) -> bool:
    """`$` fits any dollar, and money of no stated currency fits all."""
    first, second = (unit.dimension.partition(":")[2] for unit in (one, other))
    return not (first and second) or bool(_FAMILIES.get(first, {first}) & _FAMILIES.get(second, {second}))


def sign_of(unit: Unit) -> str | None:
    """What to write before an amount in this currency."""
    signs = (sign.upper() for sign, known in SIGNS.items() if known == unit and not sign[-1].isalpha())
    return "$" if unit == CODES["usd"] else next(signs, None)
