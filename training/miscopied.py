"""True answers with figures changed, kept where the value checks let the change through.

A wrong figure may stand elsewhere in the evidence, or be the sum of two others. Only the model can then refuse it.
"""

import random
from collections.abc import Iterator, Sequence

from sourcedesk.core.models.finetune.examples import Example, ExampleMaker
from sourcedesk.core.sources import read_sources
from sourcedesk.core.trace import Trace
from sourcedesk.core.values.find import find_values
from sourcedesk.core.values.value import Value

_TURNS = 2
_SHARE_BORROWED = 0.4


def miscopied(trace: Trace, maker: ExampleMaker) -> Iterator[Example]:
    elsewhere = [value for source in read_sources(trace) for piece in source.pieces[:60] for value in piece.values]
    for turn in range(_TURNS):
        chance, answer, changed = random.Random(f"{trace.id}/{turn}"), trace.answer, []
        # A sum is often of the figures around it, so those stay true.
        for label in trace.labels[turn % 2 :: 2]:
            figures = [value for value in find_values(answer[label.start : label.end]) if _is_exact(value)]
            if label.label == "supported" and figures:
                figure = chance.choice(figures)
                start = label.start + figure.start
                answer = answer[:start] + _wrong(figure, elsewhere, chance) + answer[start + len(figure.text) :]
                changed.append(label.model_copy(update={"start": start, "end": start + len(figure.text)}))
        for inquiry in maker.inquiries(trace.model_copy(update={"answer": answer, "labels": tuple(changed)})):
            for reading in [reading for reading in inquiry.readings if not reading.is_ruled_out][:1]:
                yield Example((reading.pair,), "contradiction", no_claim=False, weight=0.7)


def _is_exact(value: Value) -> bool:
    return value.kind == "number" and not (value.hedge or value.spelled or value.is_year) and value.number != 0


def _wrong(figure: Value, elsewhere: Sequence[Value], chance: random.Random) -> str:
    """Of the same length, so that the labels keep their places: another figure's digits, or one digit changed."""
    digits = _digits(figure)
    others = sorted({_digits(other) for other in elsewhere if _is_exact(other) and other.step == figure.step})
    borrowed = [other for other in others if len(other) == len(digits) and other[:2] != digits[:2] and other[0] != "0"]
    if borrowed and chance.random() < _SHARE_BORROWED:
        wrong = chance.choice(borrowed)
    else:
        at = chance.choice([at for at, digit in enumerate(digits) if digit != "0"][:2])
        near = [digit for digit in range(1, 10) if 0 < abs(digit - int(digits[at])) < 4]
        wrong = f"{digits[:at]}{chance.choice(near)}{digits[at + 1 :]}"
    fill = iter(wrong)
    return "".join(next(fill) if character.isdigit() else character for character in figure.text)


def _digits(value: Value) -> str:
    return "".join(filter(str.isdigit, value.text))
