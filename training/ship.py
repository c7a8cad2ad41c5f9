"""Make the shipped adapter and calibration: python -m training.ship FIT_FOLDER"""

import argparse
import json
from pathlib import Path

from sourcedesk import Verifier, VerifierOptions
from sourcedesk.core.calibration.model import SHIPPED, Calibration
from sourcedesk.core.models.adapter import write_adapter
from sourcedesk.core.models.download import model_folder
from sourcedesk.core.models.finetune.examples import ExampleMaker
from sourcedesk.core.models.finetune.lora import AdapterTrainer, Recipe
from sourcedesk.core.models.hardware import choose_device
from sourcedesk.core.models.loading import load_embedder
from sourcedesk.core.models.names import adapter_path
from training.calibrating import fit_calibration
from training.corpus import read_corpus
from training.mixture import examples_from, mixed
from training.written import HELD_OUT, written_traces

_EARLIER = SHIPPED / "earlier" / "adapter-1.safetensors"


def make_adapter(fit: Path, options: VerifierOptions, epochs: int, out: Path) -> None:
    """Continues from the adapter in `options`."""
    maker = ExampleMaker(options, load_embedder(options))
    examples = [e for suite, traces in read_corpus(fit).items() for e in mixed(suite, examples_from(traces, maker))]
    print(f"Training on {len(examples):,} examples, {len(set(examples)):,} of them distinct.", flush=True)
    recipe = Recipe(epochs=epochs, learning_rate=5e-4, batch_size=28, lowest_layer=2)
    folder = model_folder(options.nli_model, options)
    trainer = AdapterTrainer(folder, adapter_path(options), recipe, choose_device(options))
    trainer.fit(examples, lambda done, steps: print(f"Step {done} of {steps}", end="\r", flush=True))
    write_adapter(trainer.tensors(), out)


def make_calibration(options: VerifierOptions) -> Calibration:
    verifier, traces = Verifier(options), list(written_traces(HELD_OUT))
    verifier.load()
    return fit_calibration(list(zip(traces, verifier.verify_many(traces), strict=True)), verifier.models)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fit", type=Path, nargs="?", help="the suites to train on; without it, only calibrate again")
    parser.add_argument("--out", type=Path, default=SHIPPED)
    parser.add_argument("--start-from", default=str(_EARLIER), help="an adapter, or `none` for the stock model")
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--models-folder", type=Path)
    arguments = parser.parse_args()
    adapter = arguments.out / "adapter.safetensors"
    if arguments.fit:
        options = VerifierOptions(adapter=arguments.start_from, models_folder=arguments.models_folder)
        make_adapter(arguments.fit, options, arguments.epochs, adapter)
    calibration = make_calibration(VerifierOptions(adapter=str(adapter), models_folder=arguments.models_folder))
    (arguments.out / "calibration.json").write_text(calibration.to_json())
    print(json.dumps(calibration.model_dump()["policies"]))


if __name__ == "__main__":
    main()
