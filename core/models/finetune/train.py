"""Adapting the NLI model to a team's own labels, on a CPU if need be."""

from collections.abc import Callable, Sequence
from pathlib import Path

from sourcedesk.core.errors import InputError
from sourcedesk.core.models.download import model_folder
from sourcedesk.core.models.finetune.examples import ExampleMaker, examples_of, without_conflicts
from sourcedesk.core.models.loading import load_embedder, loading, prepare_torch
from sourcedesk.core.models.names import adapter_path
from sourcedesk.core.options import VerifierOptions
from sourcedesk.core.trace import Trace


def train_adapter(
    traces: Sequence[Trace],
    options: VerifierOptions,
    out: Path,
    *,
    epochs: int = 2,
    on_progress: Callable[[int, int], None] | None = None,
) -> None:
    """Continues from the adapter in use, gently and in the upper layers only, so that a few labels do not undo it."""
    if options.nli_model.startswith(("python:", "endpoint:")):
        raise InputError(f"Only a local NLI model can be trained, and {options.nli_model} is not one.")
    maker = ExampleMaker(options, load_embedder(options))
    examples = without_conflicts([example for trace in traces for example in examples_of(trace, maker.retrieve(trace))])
    if len({example.is_bad for example in examples}) < 2:
        raise InputError("Training needs labels on both good and bad claims.")
    start_from = adapter_path(options)
    with loading(options.nli_model):
        prepare_torch(options)
        from sourcedesk.core.models.adapter import write_adapter
        from sourcedesk.core.models.finetune.lora import AdapterTrainer, Recipe
        from sourcedesk.core.models.hardware import choose_device

        recipe = Recipe(epochs=epochs, learning_rate=2e-4 if start_from else 6e-4, batch_size=8, lowest_layer=6)
        trainer = AdapterTrainer(model_folder(options.nli_model, options), start_from, recipe, choose_device(options))
    trainer.fit(examples, on_progress)
    write_adapter(trainer.tensors(), out)
