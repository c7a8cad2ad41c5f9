"""Minimally wrong twins of true examples: one name exchanged, or one direction reversed."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from sourcedesk.core.models.finetune.examples import Example
from sourcedesk.core.models.protocols import Pair

_OPPOSITES = (
    "higher:lower highest:lowest above:below rose:fell risen:fallen increased:decreased increase:decrease "
    "earlier:later earliest:latest largest:smallest larger:smaller faster:slower cheaper:dearer maximum:minimum "
    "positive:negative approved:denied enabled:disabled improved:worsened gain:loss ahead:behind "
    "more_than:less_than at_least:at_most up_from:down_from is_not:is was_not:was are_not:are cannot:can isn't:is"
)
_OPPOSITE = {
    one.replace("_", " "): other.replace("_", " ")
    for pair in _OPPOSITES.split()
    for one, other in (pair.split(":"), pair.split(":")[::-1])
    if one not in ("is", "was", "are", "can")
}
_REVERSIBLE = re.compile(rf"\b(?:{'|'.join(sorted(_OPPOSITE, key=len, reverse=True))})\b")
_FIELD = re.compile(r"([a-z][a-z ]{2,30}): ([A-Z][a-z]{2,}(?: [A-Z][a-z]{2,})?|[a-z]{7,})(?=,| \||$)")
_NAMES_A_THING = re.compile(
    r"name|drug|medication|vendor|owner|assignee|author|city|customer|supplier|carrier|provider"
)
_SHARE_KEPT = 0.6


def twins_of(examples: Sequence[Example]) -> Iterator[Example]:
    chance = random.Random(0)
    true = [e.pairs[0] for e in examples if not e.is_bad and e.no_claim is False]
    by_field: dict[str, list[str]] = defaultdict(list)
    for pair in true:
        for field, text in _FIELD.findall(pair.premise):
            by_field[field.split()[-1]].append(text)
    for pair in true:
        wrong = [*_reversed(pair.hypothesis), *_renamed(pair, by_field, chance)]
        if wrong and chance.random() < _SHARE_KEPT:
            yield Example((Pair(pair.premise, chance.choice(wrong)),), "contradiction", no_claim=False, weight=0.6)


def _reversed(hypothesis: str) -> Iterator[str]:
    for word in _REVERSIBLE.finditer(hypothesis):
        yield hypothesis[: word.start()] + _OPPOSITE[word.group()] + hypothesis[word.end() :]


def _renamed(pair: Pair, by_field: dict[str, list[str]], chance: random.Random) -> Iterator[str]:
    for field, text in _FIELD.findall(pair.premise):
        if _NAMES_A_THING.search(field) and pair.hypothesis.count(text) == 1:
            other = chance.choice(by_field[field.split()[-1]])
            if other not in pair.premise and other not in pair.hypothesis:
                yield pair.hypothesis.replace(text, other)
