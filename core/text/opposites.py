"""Words that turn a statement round."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sourcedesk.core.text.words import cased_like

_PAIRS = (
    "higher:lower highest:lowest above:below rose:fell increased:decreased earlier:later earliest:latest "
    "largest:smallest cheapest:most_expensive cheaper:more_expensive approved:denied enabled:disabled "
    "more_than:less_than at_least:at_most succeeded:failed confirmed:cancelled pending:completed healthy:unhealthy "
    "delivered:pending refunded:charged added:removed before:after within:outside under:over included:excluded "
    "yes:no up:down increase:decrease in_stock:out_of_stock available:unavailable eligible:ineligible valid:invalid "
    "active:inactive positive:negative normal:abnormal longer:shorter"
)
_OPPOSITE = {
    one.replace("_", " "): other.replace("_", " ")
    for pair in _PAIRS.split()
    for one, other in (pair.split(":"), pair.split(":")[::-1])
}
_OPPOSITE |= {"included": "not included", "expired": "active", "cannot": "can", "can't": "can", "won't": "will"}
_REVERSIBLE = re.compile(
    rf"\b(?:{'|'.join(sorted(_OPPOSITE, key=len, reverse=True))})\b(?<!^yes)(?!(?<=\bno) \w)", re.IGNORECASE
)
_NOT = re.compile(r"\b(is|are|was|were|has|have|had|would|could)(?: not(?: yet)?|n't)\b|\bnot (?:yet )?([a-z]+)", re.I)


class Reversal(NamedTuple):
    start: int
    end: int
    words: str


def opposites_in(text: str) -> Iterator[Reversal]:
    """Each word that has an opposite, and each denial, with what would say the reverse."""
    text = text.replace("’", "'")
    for word in _REVERSIBLE.finditer(text):
        yield Reversal(*word.span(), cased_like(_OPPOSITE[word[0].lower()], word[0]))
    for denial in _NOT.finditer(text):
        yield Reversal(*denial.span(), denial[1] or cased_like(denial[2], denial[0]))
