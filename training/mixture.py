"""The examples that the shipped adapter is trained on, and how often it sees each."""

import random
from collections.abc import Sequence
from dataclasses import replace

from sourcedesk.core.models.finetune.examples import Example, ExampleMaker, examples_of, without_conflicts
from sourcedesk.core.trace import Trace
from training.corpus import is_a_clean_agent_answer
from training.miscopied import miscopied
from training.twins import twins_of

_MOST_BOOST = 2.5
# What is new to the earlier adapter, or like real traffic, is seen most. Faults are rare in the suites of prose.
_PASSES = {
    "long": (2.0, 1.6),
    "paraphrased": (1.3, 0.8),
    "short": (0.7, 0.45),
    "listings": (0.6, 0.6),
    "conflation": (1.5, 1.5),
    "airline": (2.0, 2.0),
    "records": (0.45, 1.3),
    "passages": (0.8, 1.5),
    "lookalike": (0.6, 1.0),
}
"""By suite, for good and for bad examples. Any other suite is seen once."""


def examples_from(traces: Sequence[Trace], maker: ExampleMaker) -> list[Example]:
    made = [example for trace in traces for example in examples_of(trace, maker.inquiries(trace))]
    twins = [*twins_of(made)]
    twins += [example for trace in filter(is_a_clean_agent_answer, traces) for example in miscopied(trace, maker)]
    return without_conflicts(made + twins)


def mixed(suite: str, examples: Sequence[Example]) -> list[Example]:
    chance, passes = random.Random(suite), _PASSES.get(suite, (1.0, 1.0))
    return _balanced([e for e in examples for _ in range(int(passes[e.is_bad] + chance.random()))])


def _balanced(examples: Sequence[Example]) -> list[Example]:
    """Where faults are rare they weigh more, or the model would learn that this kind of evidence is always right."""
    bad = sum(example.weight for example in examples if example.is_bad)
    good = sum(example.weight for example in examples if not example.is_bad)
    boost = min(max((good / max(bad, 1)) ** 0.5, 1), _MOST_BOOST)
    return [replace(example, weight=example.weight * boost) if example.is_bad else example for example in examples]
