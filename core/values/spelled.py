"""Whole numbers in words."""

import re

from sourcedesk.core.text.words import any_of
from sourcedesk.core.values.units import SCALES

_DIGITS = "one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: n for n, word in enumerate(f"zero {_DIGITS} {_TEENS}".split())} | {
    word: 20 + 10 * n for n, word in enumerate(_TENS.split())
}
_ORDINAL_DIGITS = "first second third fourth fifth sixth seventh eighth ninth"
_ORDINAL_TEENS = "tenth eleventh twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth"
_ORDINALS = {word: n for n, word in enumerate(f"{_ORDINAL_DIGITS} {_ORDINAL_TEENS}".split(), 1)} | {
    f"{word[:-1]}ieth": NUMBER_WORDS[word] for word in _TENS.split()
}

_LARGE = any_of("thousand lakh million crore billion trillion")
_BELOW_100 = rf"(?:{any_of(_TENS)}(?:[- ]{any_of(_DIGITS)})?|{any_of(f'{_DIGITS} {_TEENS}')})\b"
_A = rf"a(?=[ ](?:hundred|dozen|{_LARGE})\b)"
# In "two hundred and three hundred" the second figure is a number of its own.
_BELOW_1000 = rf"(?:{_BELOW_100}|{_A})(?:[- ]hundred\b(?:[- ](?:and[- ])?(?>{_BELOW_100})(?![- ]hundred))?)?"
_AFTER_LARGE = rf"[ ]{_LARGE}(?:,?[ ]|[ ]and[ ])(?!a[ ]){_BELOW_1000}"
_DECIMALS = rf"[ ]point(?:[ ]{any_of(f'zero {_DIGITS}')}\b){{1,4}}"
CARDINAL = rf"(?:{_BELOW_1000}(?:(?:{_AFTER_LARGE}){{1,4}}(?:[ ]{_LARGE})?)?|zero)(?:{_DECIMALS})?"
"""A pattern. The scale word of a round figure such as "two million" is left to follow it, as it follows digits."""
ORDINAL = rf"(?:{any_of(_TENS)}[- ]{any_of(_ORDINAL_DIGITS)}|{any_of(' '.join(_ORDINALS))})"


def read_cardinal(words: str) -> tuple[float, float]:
    """The number, and the place of its last digit."""
    whole, _, decimals = words.casefold().partition(" point ")
    total, group = 0.0, 0.0
    for word in re.findall(r"\w+", whole):
        if word == "hundred":
            group *= 100
        elif word in SCALES:
            total, group = total + group * SCALES[word], 0
        else:
            group += NUMBER_WORDS.get(word, word == "a")
    digits = "".join(str(NUMBER_WORDS.get(word, 0)) for word in decimals.split())
    return total + group + float(f"0.{digits}0"), 10.0 ** -len(digits)


def read_ordinal(words: str) -> int:
    return sum(_ORDINALS.get(word) or NUMBER_WORDS.get(word, 0) for word in re.split("[- ]", words.casefold()))
