"""Training the shipped adapter from the stock model, in three stages that each go on from their checkpoint."""

import pickle
import random
from collections.abc import Mapping, Sequence
from pathlib import Path

from benchmarks.files import read_lines
from sourcedesk import VerifierOptions
from sourcedesk.core.models.adapter import write_adapter
from sourcedesk.core.models.download import model_folder
from sourcedesk.core.models.finetune.examples import Example, ExampleMaker
from sourcedesk.core.models.finetune.lora import AdapterTrainer, Recipe
from sourcedesk.core.models.hardware import choose_device
from sourcedesk.core.trace import Trace
from training.corpus import AGENTS, case_of, draw, is_held_out
from training.mixture import examples_from, examples_from_recordings
from training.recordings import THIRD_STAGE, is_left_out

FIRST = Recipe(epochs=1, learning_rate=5e-4, batch_size=20, lowest_layer=3)
_SECOND = Recipe(epochs=1, learning_rate=3.5e-4, batch_size=20, lowest_layer=3)
_THIRD = Recipe(epochs=1, learning_rate=2e-4, batch_size=20, lowest_layer=3)
_SEEN_AGAIN = {"conflation": 0.8, "airline": 1.0, "plain": 0.5, "passages": 0.25, "records": 0.2}
_KEPT_FOR_THE_THIRD = {"prose": 0.6, "reasoned": 0.6}
_SEEN_LAST = {
    AGENTS: 0.08,
    "conflation": 0.25,
    "airline": 0.6,
    "passages": 0.15,
    "records": 0.08,
    "plain": 0.1,
    "filings": 0.1,
    "trials": 0.1,
    "feeds": 0.2,
    **_KEPT_FOR_THE_THIRD,
}
"""Shares of the cases."""
_MOST_IN_THE_THIRD = 5000

Corpus = Mapping[str, Sequence[Trace]]


def first_adapter(corpus: Corpus, maker: ExampleMaker, options: VerifierOptions, work: Path) -> Path:
    """From the stock model, without three origins of recorded answers."""
    return train(first_examples(corpus, maker, work), None, FIRST, options, work / "first.safetensors")


def first_examples(corpus: Corpus, maker: ExampleMaker, work: Path) -> list[Example]:
    early = _early(corpus)
    return [example for suite in early for example in _examples(suite, early, maker, work)]


def second_adapter(corpus: Corpus, maker: ExampleMaker, options: VerifierOptions, work: Path) -> Path:
    """From the first, on recorded answers of every origin, and on a sample of the rest lest that be forgotten."""
    chance, early = random.Random(0), _early(corpus)
    pools = [
        (_examples(AGENTS, early, maker, work, left_out=True), 1.0),
        (_examples(AGENTS, early, maker, work, left_out=True, turn=1), 0.8),
        (_examples(AGENTS, early, maker, work, turn=1), 0.7),
        *((_examples(suite, early, maker, work), _SEEN_AGAIN.get(suite, 0.12)) for suite in early if suite != AGENTS),
    ]
    examples = [example for pool, share in pools for example in pool if chance.random() < share]
    return train(examples, work / "first.safetensors", _SECOND, options, work / "second.safetensors")


def third_adapter(corpus: Corpus, maker: ExampleMaker, options: VerifierOptions, work: Path) -> Path:
    """From the second, on the answers and cases that it has not seen, and on a sample of the rest."""
    unseen = _third_stage_ids()
    late = {
        suite: [trace for trace in corpus[suite] if case_of(trace) in unseen or draw(trace, "last") < share]
        for suite, share in _SEEN_LAST.items()
    }
    examples = [example for suite in late for example in _examples(suite, late, maker, work, turn=2)]
    examples += _examples(AGENTS, late, maker, work, left_out=True, turn=2)
    examples = random.Random(0).sample(examples, min(len(examples), _MOST_IN_THE_THIRD))
    return train(examples, work / "second.safetensors", _THIRD, options, work / "third.safetensors")


def _early(corpus: Corpus) -> Corpus:
    later = _third_stage_ids()
    suites = (suite for suite in corpus if suite not in _KEPT_FOR_THE_THIRD)
    return {suite: [trace for trace in corpus[suite] if case_of(trace) not in later] for suite in suites}


def _third_stage_ids() -> set[str]:
    return {note["id"] for note in read_lines(THIRD_STAGE)}


def _examples(
    suite: str, corpus: Corpus, maker: ExampleMaker, work: Path, left_out: bool = False, turn: int = 0
) -> list[Example]:
    kept = work / f"{suite}{'-left-out' * left_out}{'-again' * turn}.pickle"
    if not kept.exists():
        traces = [trace for trace in corpus[suite] if not is_held_out(suite, trace)]
        if suite == AGENTS:
            made = examples_from_recordings([trace for trace in traces if is_left_out(trace) == left_out], maker, turn)
        else:
            made = examples_from(suite, traces, maker, turn)
        kept.write_bytes(pickle.dumps(made))
        print(f"{kept.stem}: {len(made):,} examples, {sum(example.is_bad for example in made):,} bad", flush=True)
    examples: list[Example] = pickle.loads(kept.read_bytes())
    return examples


def train(examples: list[Example], start: Path | None, recipe: Recipe, options: VerifierOptions, out: Path) -> Path:
    if not out.exists():
        print(f"Training {out.stem} on {len(examples):,} examples.", flush=True)
        trainer = AdapterTrainer(model_folder(options.nli_model, options), start, recipe, choose_device(options))
        trainer.fit(
            examples,
            lambda done, steps: print(f"Step {done} of {steps}", end="\r", flush=True),
            out.with_suffix(".checkpoint"),
        )
        write_adapter(trainer.tensors(), out)
    return out
