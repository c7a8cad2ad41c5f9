"""The examples that the shipped adapter is trained on. Time is short on a CPU, so easy ones are sampled."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from sourcedesk.core.calibration.matching import overlap
from sourcedesk.core.models.finetune.edits import edited_copy
from sourcedesk.core.models.finetune.examples import (
    Example,
    ExampleMaker,
    Retrieved,
    examples_of,
    examples_under,
    without_conflicts,
)
from sourcedesk.core.trace import MUST_HOLD, Label, Trace
from sourcedesk.core.verify.rules import find_faults
from training.corpus import case_of, draw
from training.recordings import with_edits_marked

_SHARE_OF_CASES = {"long": 0.5, "paraphrased": 0.35, "short": 0.25, "expertqa": 0.6, "lookalike": 0.7}
"""Any other suite is used whole."""
_GOOD_KEPT = {"records": 0.55, "passages": 0.8}
"""Faults are rare in the suites of prose."""
_SEEN_TWICE = ("plain", "filings", "trials")
_KEPT = {"derived": 0.65, "chat": 0.5, "hard": 0.45, "easy": 0.1, "held by a rule": 0.35}
_CREDITED = ((0.0, 0.55), (0.1, 1.0), (0.0, 0.55))
_EDITED = ((0.0, 0.6), (0.6, 1.0), (0.0, 0.8))
"""By turn, the draws of the answers that get copies with a credit, and with edits made by code."""
_USUAL_LABELS = 16
_MOST_BOOST = 2.0


def examples_from(suite: str, traces: Sequence[Trace], maker: ExampleMaker, turn: int) -> list[Example]:
    """A later turn takes cases that the first left out."""
    chance, share = random.Random(suite + "+" * turn), _SHARE_OF_CASES.get(suite, 1.0)
    used = (trace for trace in traces if abs(bool(turn) - draw(trace, "used")) <= share)
    made = without_conflicts([example for trace in used for example in examples_of(trace, maker.retrieve(trace))])
    kept = [example for example in made if example.is_bad or chance.random() < _GOOD_KEPT.get(suite, 1.0)]
    return _balanced(kept * (2 if suite in _SEEN_TWICE else 1))


def examples_from_recordings(traces: list[Trace], maker: ExampleMaker, turn: int) -> list[Example]:
    """Each turn samples and edits afresh."""
    cases = groupby(with_edits_marked(traces), key=case_of)
    made = [example for _, case in cases for example in _of_one_answer(list(case), maker, turn)]
    return _balanced(without_conflicts(made))


def _of_one_answer(case: Sequence[Trace], maker: ExampleMaker, turn: int) -> Iterator[Example]:
    original, *copies = case
    chance = random.Random(original.name + "+" * turn)
    claims = maker.retrieve(original)
    planted = [copy for copy in copies if copy.name.endswith("-fault")]
    # Each planted fault comes with its true twin, so that nothing but the evidence tells them apart.
    twins = {label for copy in planted for label in original.labels if _text(original, label) not in copy.answer}
    if _is_drawn(original, "edited", _EDITED[turn]):
        sound = [label for label in original.labels if label.label == "supported" and label not in twins]
        copy, edited = edited_copy(
            original, [claim for label in sound for claim in claims_under(label, claims)], chance
        )
        planted.append(copy)
        twins |= {label for label in sound if claims_under(label, edited)}
    for label in original.labels:
        under = claims_under(label, claims)
        share = _share_kept(label, under) * min(1.0, _USUAL_LABELS / len(original.labels))
        if label in twins or label.label in MUST_HOLD or chance.random() < share:
            yield from _weighted(label, under)
    for copy in planted:
        changed = maker.retrieve(copy)
        for label in copy.labels:
            if not _is_ruled_out(under := claims_under(label, changed)) or chance.random() < _KEPT["held by a rule"]:
                yield from examples_under(label, under)
    for copy in copies if _is_drawn(original, "credited", _CREDITED[turn]) else ():
        if copy not in planted:
            yield from examples_of(copy, maker.retrieve(copy))


def _is_drawn(trace: Trace, purpose: str, draws: tuple[float, float]) -> bool:
    return draws[0] <= draw(trace, purpose) < draws[1]


def _weighted(label: Label, claims: Sequence[Retrieved]) -> Iterator[Example]:
    """An agent's own mistakes are few, and matter most."""
    weight = 1.5 if label.kind == "natural" else 1.0
    return (replace(example, weight=example.weight * weight) for example in examples_under(label, claims))


def _text(trace: Trace, label: Label) -> str:
    return trace.answer[label.start : label.end]


def claims_under(label: Label, claims: Sequence[Retrieved]) -> list[Retrieved]:
    return [claim for claim in claims if overlap(claim.query.claim, label) > 0]


def _is_ruled_out(claims: Sequence[Retrieved]) -> bool:
    return any(fault.is_decisive for claim in claims for fault in find_faults(claim.query, claim.first).values())


def _share_kept(label: Label, claims: Sequence[Retrieved]) -> float:
    if label.kind in _KEPT:
        return _KEPT[label.kind]
    is_plain = all(
        c.query.share(c.query.keys_in(c.first.covering)) > 0.7 and not find_faults(c.query, c.first) for c in claims
    )
    return _KEPT["easy" if is_plain else "hard"]


def _balanced(examples: Sequence[Example]) -> list[Example]:
    """Where faults are rare they weigh more, or the model would learn that this kind of evidence is always right."""
    bad = sum(example.weight for example in examples if example.is_bad)
    good = sum(example.weight for example in examples if not example.is_bad)
    boost = min(max((good / max(bad, 1)) ** 0.5, 1), _MOST_BOOST)
    return [replace(example, weight=example.weight * boost) if example.is_bad else example for example in examples]
