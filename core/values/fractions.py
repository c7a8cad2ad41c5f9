"""Fractions and ordinals in words, where the words around them show that they are figures."""

import re
from collections.abc import Iterator

from sourcedesk.core.values.numbers import hedge_before
from sourcedesk.core.values.spelled import NUMBER_WORDS, ORDINAL, read_ordinal
from sourcedesk.core.values.units import PERCENT, SCALES, unit_after
from sourcedesk.core.values.value import Value

_FLAGS = re.IGNORECASE | re.ASCII
_PARTS = {"third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "tenth": 10}
_FRACTION = re.compile(
    rf"\b(?:(?P<count>a|one|two|three|four|nine)[- ](?P<part>{'|'.join(_PARTS)})s?|(?:one[- ])?half)\b"
    r"(?P<of_one>(?: of)? an?\b|-(?=hour|day|mile))?(?: (?P<scale>dozen|million|billion)\b)?",
    _FLAGS,
)
_NO_SHARE_BEFORE = re.compile(r"\b(?:first|second|last|past|next|latter|other|back|front|and|and a|the) $", _FLAGS)
_SHARE_AFTER = re.compile(r" (?:of (?!\d{4}\b|fiscal|FY)|the |their |its |your )", _FLAGS)
_DOSE_AFTER = re.compile(r" (?:tablet|pill|teaspoon|tablespoon|cup)\b", _FLAGS)
_RANK = re.compile(
    rf"\b(?:(?P<ranked>rank(?:s|ed)|placed|finished)|the|its|his|her|your|their|our) (?P<ordinal>{ORDINAL})\b"
    r"(?![- ]part(?:y|ies))",
    _FLAGS,
)
_ORDINAL = re.compile(rf"\b(?P<ordinal>{ORDINAL})\b", _FLAGS)
_SHARE_STEP = 5
"""A share in words is as exact as the nearest 5%."""


def find_fractions(text: str) -> Iterator[Value]:
    for match in _FRACTION.finditer(text):
        start, end = match.span()
        if _NO_SHARE_BEFORE.search(text, max(0, start - 8), start):
            continue
        part = NUMBER_WORDS.get(match["count"].lower(), 1) / _PARTS[match["part"].lower()] if match["part"] else 0.5
        unit, unit_end = unit_after(text, end)
        if match["of_one"] and (unit or match["scale"] or _DOSE_AFTER.match(text, end)):
            scale = SCALES[match["scale"].lower()] if match["scale"] else 1
            number, step, end = part * scale, 1 if 1 < scale < 100 else scale / 100, unit_end
        elif not match["of_one"] and _SHARE_AFTER.match(text, end):
            number, step, unit = 100 * part, _SHARE_STEP, PERCENT
        else:
            continue
        hedge = hedge_before(text, start)
        yield Value("number", start, end, text[start:end], number, step, unit, hedge, spelled=True)


def find_ordinals(text: str) -> Iterator[Value]:
    """ "The first" and "the second" mostly point at something just said, so they count only as ranks."""
    for match in _RANK.finditer(text):
        if (value := _ordinal(match)).number > 2 or match["ranked"]:
            yield value


def find_every_ordinal(text: str) -> Iterator[Value]:
    return map(_ordinal, _ORDINAL.finditer(text))


def _ordinal(match: re.Match[str]) -> Value:
    words = match["ordinal"]
    return Value("number", *match.span("ordinal"), words, read_ordinal(words), spelled=True, is_ordinal=True)
