"""Adapting the NLI model to a team's own labels, on a CPU if need be."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from sourcedesk.core.errors import InputError
from sourcedesk.core.knowledge import Knowledge
from sourcedesk.core.models.download import model_folder
from sourcedesk.core.models.finetune.examples import Example, ExampleMaker, examples_of, without_conflicts
from sourcedesk.core.models.finetune.twins import wrong_twins
from sourcedesk.core.models.loading import load_embedder, loading, prepare_torch
from sourcedesk.core.models.names import adapter_path, has_local_judge
from sourcedesk.core.options import VerifierOptions
from sourcedesk.core.trace import Trace


def find_examples(
    traces: Sequence[Trace],
    options: VerifierOptions,
    knowledge: Knowledge | None,
    on_progress: Callable[[int, int], None],
) -> list[Example]:
    if not has_local_judge(options):
        raise InputError(f"Only a local NLI model can be trained, and {options.nli_model} is not one.")
    maker = ExampleMaker(options, load_embedder(options))
    found: list[Example] = []
    for done, trace in enumerate(traces, start=1):
        # The verifier holds a trace that it refuses whatever the adapter says, so there is nothing to learn from it.
        with suppress(InputError):
            claims = maker.retrieve(trace, knowledge)
            found += examples_of(trace, claims)
            for twin in wrong_twins(trace, claims):
                found += examples_of(twin, maker.retrieve(twin, knowledge))
        on_progress(done, len(traces))
    examples = without_conflicts(found)
    if len({example.is_bad for example in examples}) < 2:
        raise InputError("Training needs labels on both good and bad claims.")
    return examples


def train_adapter(
    examples: Sequence[Example],
    options: VerifierOptions,
    out: Path,
    *,
    epochs: int,
    checkpoint: Path,
    on_progress: Callable[[int, int], None],
) -> None:
    """Continues from the options' adapter, gently and in the upper layers only, so that a few labels do not undo it."""
    start_from = adapter_path(options)
    with loading(options.nli_model):
        prepare_torch(options)
        from sourcedesk.core.models.adapter import write_adapter
        from sourcedesk.core.models.finetune.lora import AdapterTrainer, Recipe
        from sourcedesk.core.models.hardware import choose_device

        recipe = Recipe(epochs=epochs, learning_rate=2e-4 if start_from else 6e-4, batch_size=8, lowest_layer=6)
        trainer = AdapterTrainer(model_folder(options.nli_model, options), start_from, recipe, choose_device(options))
    trainer.fit(examples, on_progress, checkpoint)
    write_adapter(trainer.tensors(), out)
