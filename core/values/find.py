"""All the values in a text, none overlapping another."""

import re
from collections.abc import Callable, Iterator

from sourcedesk.core.text.memory import remembered
from sourcedesk.core.text.words import FUNCTION_WORDS, word_set
from sourcedesk.core.values.calendar import MONTHS, find_dates
from sourcedesk.core.values.clock import find_times, with_moments
from sourcedesk.core.values.fractions import find_fractions, find_ordinals
from sourcedesk.core.values.frequencies import find_frequencies
from sourcedesk.core.values.numbers import find_numbers
from sourcedesk.core.values.periods import find_periods
from sourcedesk.core.values.units import unit_named
from sourcedesk.core.values.value import Value

URL = r"https?://[^\s<>\"'`)\]]{1,2000}(?<![.,;:!?*])"
_SHORTEST_ENCODED = 200
_ADDRESS = re.compile(
    rf"{URL}|(?<![\w.+-])[\w.+-]{{1,64}}@[\w-]{{1,63}}(?:\.[\w-]{{1,63}}){{1,5}}|\b10\.\d{{4,5}}/[\w./-]{{1,80}}\w"
    rf"|(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{{{_SHORTEST_ENCODED},}}={{0,2}}"  # Encoded data is one value.
)
_DIGIT = re.compile(r"\d")
_TOKEN = re.compile(r"(?<![A-Za-z0-9])[A-Za-z0-9]{1,128}(?:(?:[-_]|(?<=\d)\.(?=\d))[A-Za-z0-9]{1,128}){0,12}")
_NUMBER_WITH_WORDS = re.compile(
    r"(?:[a-z]{3,}-|[A-Z][a-z]{2,}-)?[\d.]+(?:[A-Za-z]{1,5}|e-\d+)?(?:-[\d.]+[A-Za-z]{0,5})?(?:-[A-Za-z][a-z]+)*"
)
_CODE_LIKE = re.compile(
    r"(?:[A-Za-z]+-)?\d+\.\d+\.\d+.*|[1-5]xx|\d{3}-\d{3,4}-\d{4}|\d+(?:-|(?![KMBLG]$|[KMGT]B$))[A-Z]{1,2}"
    r"|\d{1,2}[A-Z]{4,5}"
)
_BARE_NUMBER = re.compile(r"-?\d{1,24}(?:\.\d{1,18})?")
_JOINED_UNIT = re.compile(r"[\d.]+([A-Za-z]{2,})")
_SIZE = re.compile(r"[1-9][\d.]*(?:x[\d.]+){1,2}(?:px|cm|mm)?")
_FIXED_SPACE = re.compile(r"(?<!\d)[\xa0\u202f\u2009]|[\xa0\u202f\u2009](?!\d{3}(?!\d))")
_PLAIN = str.maketrans("\u2010\u2011", "--")
_NAME = re.compile(r"\b[A-Z][^\W\d_]{1,40}")
_SENTENCE_START = re.compile(r"(?:^|[:;.!?|—–\-(\"“]) {0,6}$")
_LABEL = re.compile(r" {0,4}(?:(?:[A-Z][\w'’/-]{0,30}|and|of|for|the) {1,3}){0,4}[A-Z][\w'’/-]{0,30} {0,3}:")
_TITLE = re.compile(r"\b(?:Dr|Mr|Mrs|Ms|Prof)\.? $")
_NOT_NAMES = FUNCTION_WORDS | word_set(
    "dr mr mrs ms prof id pm ok monday tuesday wednesday thursday friday saturday sunday"
)
_NOT_NAMES |= {month.lower() for month in MONTHS}


@remembered
def find_values(text: str) -> tuple[Value, ...]:
    """Numbers, dates, times and identifiers, in order. Where two readings overlap, the more specific one wins."""
    text = with_plain_marks(text)
    taken = bytearray(len(text))
    values: list[Value] = []
    for find in _finders_for(text):
        for value in find(_without(values, text) if find is find_numbers else text):
            if not any(taken[value.start : value.end]):
                taken[value.start : value.end] = b"\1" * (value.end - value.start)
                values.append(value)
    return with_moments(sorted(values, key=lambda value: value.start), text)


def with_plain_marks(text: str) -> str:
    """Hyphens and spaces that only forbid a line break, as ordinary ones. Offsets still hold."""
    return text if text.isascii() else _FIXED_SPACE.sub(" ", text.translate(_PLAIN))


def _without(values: list[Value], text: str) -> str:
    """Saves reading the digits of dates, times and codes again as numbers."""
    letters = list(text)
    for value in values:
        letters[value.start : value.end] = "_" * (value.end - value.start)
    return "".join(letters)


def _finders_for(text: str) -> tuple[Callable[[str], Iterator[Value]], ...]:
    if _BARE_NUMBER.fullmatch(text):  # As most fields of a large table are.
        return (find_numbers,)
    specific = (_find_addresses, find_dates, find_times, find_periods, find_frequencies, _find_codes)
    return (*specific, find_fractions, find_ordinals, find_numbers)


def identifies(value: Value) -> bool:
    """A code, or a number too long to be a quantity without separators."""
    return value.kind == "identifier" or (value.text.isdigit() and len(value.text) >= 6)


def _find_addresses(text: str) -> Iterator[Value]:
    may_have_one = "/" in text or "@" in text or len(text) >= _SHORTEST_ENCODED
    for match in _ADDRESS.finditer(text) if may_have_one else ():
        yield Value("identifier", match.start(), match.end(), match.group())


def _find_codes(text: str) -> Iterator[Value]:
    for match in _TOKEN.finditer(text) if _DIGIT.search(text) else ():
        token = match.group()
        if not token.isalpha() and any(map(str.isdigit, token)) and not _is_a_quantity(token):
            yield Value("identifier", match.start(), match.end(), token)


def _is_a_quantity(token: str) -> bool:
    if _SIZE.fullmatch(token):
        return True
    if (joined := _JOINED_UNIT.fullmatch(token)) and unit_named(joined[1]) and token.count(".") < 2:
        return True
    return bool(_NUMBER_WITH_WORDS.fullmatch(token)) and not _CODE_LIKE.fullmatch(token)


def find_names(text: str) -> tuple[Value, ...]:
    """Capitalised words that do not merely open a sentence or a field, or stand in a label."""
    label = _LABEL.match(text)
    return tuple(
        Value("name", match.start(), match.end(), match.group())
        for match in _NAME.finditer(text)
        if match.group().lower() not in _NOT_NAMES
        and (is_titled(text, match.start()) or not _is_capitalised_anyway(text, match.start(), label))
    )


def _is_capitalised_anyway(text: str, start: int, label: re.Match[str] | None) -> bool:
    return bool(label and start < label.end()) or bool(_SENTENCE_START.search(text[max(0, start - 7) : start]))


def is_titled(text: str, start: int) -> bool:
    """Whether the word here follows `Dr.` or the like, and so is surely a person's name."""
    return bool(_TITLE.search(text[max(0, start - 7) : start]))
