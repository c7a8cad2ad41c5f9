"""Training the shipped adapter, and one for each fold that has not seen it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch

from sourcedesk.core.models.adapter import write_adapter
from sourcedesk.core.trace import Trace
from sourcedesk.core.training.examples import Example, ExampleMaker, examples_of, without_conflicts
from sourcedesk.core.training.lora import AdapterTrainer, Recipe
from training.twins import twins_of

_MOST_BOOST = 2.5


def examples_from(traces: Sequence[Trace], maker: ExampleMaker) -> list[Example]:
    made = without_conflicts([example for trace in traces for example in examples_of(trace, maker.inquiries(trace))])
    return _balanced([*made, *twins_of(made)])


def _balanced(examples: Sequence[Example]) -> list[Example]:
    """Where faults are rare they weigh more, or the model would learn that this kind of evidence is always right."""
    bad = sum(example.weight for example in examples if example.is_bad)
    good = sum(example.weight for example in examples if not example.is_bad)
    boost = min(max((good / max(bad, 1)) ** 0.5, 1), _MOST_BOOST)
    return [replace(example, weight=example.weight * boost) if example.is_bad else example for example in examples]


def train(model: Path, folds: Sequence[Sequence[Example]], without: int | None, out: Path) -> None:
    trainer = AdapterTrainer(model, None, Recipe(), torch.device("cuda" if torch.cuda.is_available() else "cpu"))
    trainer.fit([example for fold, examples in enumerate(folds) if fold != without for example in examples])
    write_adapter(trainer.tensors(), out)
