"""Compare recipes on short runs from the stock model: python -m training.compare BENCHMARKS WORK

Each is scored by the judge alone, on the first pair of the same held-out recorded claims.
"""

import argparse
import json
import random
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.tables import print_table
from sourcedesk import VerifierOptions
from sourcedesk.core.calibration.figures import auroc
from sourcedesk.core.knowledge import Knowledge
from sourcedesk.core.models.finetune.examples import Example, ExampleMaker, Retrieved
from sourcedesk.core.models.loading import load_embedder, load_judge
from sourcedesk.core.models.protocols import Pair
from sourcedesk.core.trace import Trace
from sourcedesk.core.verify.claim_check import pair_for
from training.adapting import FIRST, Corpus, first_examples, train
from training.corpus import AGENTS, is_held_out, read_corpus
from training.mixture import claims_under
from training.recordings import with_edits_marked

_LARGE_MODEL = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
_SPANS_OF_EACH_SORT = 350
_UNSURE = (0.2, 0.8)
_WEIGHT_OF_THE_LARGE = 0.25


class Run(NamedTuple):
    examples: int = 1000
    rank: int = FIRST.rank
    is_mixed: bool = False
    """It draws on every suite and on the written cases, and not on recorded answers alone."""
    is_wide: bool = False


_RUNS = {
    "250 recorded examples": Run(examples=250),
    "1,000 recorded examples": Run(),
    "… drawn from the whole mixture": Run(is_mixed=True),
    "… with the wider premise": Run(is_wide=True),
    "… at rank 8 instead of 32": Run(rank=8),
    "3,000 recorded examples": Run(examples=3000),
}


class _WideMaker(ExampleMaker):
    def retrieve(self, trace: Trace, knowledge: Knowledge | None = None) -> list[Retrieved]:
        return [replace(one, first=one.retriever.widened(one.first)) for one in super().retrieve(trace, knowledge)]


class _Comparison:
    def __init__(self, corpus: Corpus, options: VerifierOptions, work: Path) -> None:
        self._corpus, self._options, self._work = corpus, options, work
        embedder = load_embedder(options)
        self._makers = {False: ExampleMaker(options, embedder), True: _WideMaker(options, embedder)}
        self.held_out = cache(self._held_out)

    def _held_out(self, is_wide: bool) -> list[tuple[Pair, bool]]:
        """As many bad spans as good ones, each of one claim."""
        traces = [trace for trace in with_edits_marked(list(self._corpus[AGENTS])) if is_held_out(AGENTS, trace)]
        spans = [(trace, label) for trace in traces for label in trace.labels if len(trace.labels) <= 40]
        random.Random(0).shuffle(spans)
        bad = [span for span in spans if span[1].label in ("contradicted", "unsupported")]
        good = [span for span in spans if span[1].label == "supported"]
        pairs = []
        for trace, label in bad[:_SPANS_OF_EACH_SORT] + good[:_SPANS_OF_EACH_SORT]:
            claims = claims_under(label, self._makers[is_wide].retrieve(trace.model_copy(update={"labels": (label,)})))
            pairs += [
                (pair_for(one.query, one.first), label.label != "supported") for one in claims if len(claims) == 1
            ]
        return pairs

    def of_model(self, name: str, **changes: str) -> np.ndarray:
        return self._support(name, False, lambda: self._options.model_copy(update=changes))

    def of_run(self, run: Run) -> np.ndarray:
        name = "-".join(map(str, run))

        def trained() -> VerifierOptions:
            recipe = replace(FIRST, rank=run.rank, batch_size=10)
            adapter = train(self._examples(run), None, recipe, self._options, self._work / f"{name}.safetensors")
            return self._options.model_copy(update={"adapter": str(adapter)})

        return self._support(name, run.is_wide, trained)

    def _examples(self, run: Run) -> list[Example]:
        corpus = self._corpus if run.is_mixed else {AGENTS: self._corpus[AGENTS]}
        work = self._work / "wide" if run.is_wide else self._work
        work.mkdir(exist_ok=True)
        return random.Random(0).sample(first_examples(corpus, self._makers[run.is_wide], work), run.examples)

    def _support(self, name: str, is_wide: bool, options: Callable[[], VerifierOptions]) -> np.ndarray:
        kept = self._work / f"{name}.scores.json"
        if not kept.exists():
            scores = load_judge(options()).judge([pair for pair, _ in self.held_out(is_wide)])
            kept.write_text(json.dumps([one.entailment for one in scores]))
        return np.array(json.loads(kept.read_text()))


def _as_second_stage(support: np.ndarray, large: np.ndarray) -> np.ndarray:
    is_unsure = (_UNSURE[0] < support) & (support < _UNSURE[1])
    return np.where(is_unsure, support + _WEIGHT_OF_THE_LARGE * (large - support), support)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmarks", type=Path)
    parser.add_argument("work", type=Path, help="keeps each finished step, and may be that of training.ship")
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    options = VerifierOptions(threads=arguments.threads)
    comparison = _Comparison(read_corpus(arguments.benchmarks), options, arguments.work)
    shipped, large = (
        comparison.of_model("shipped"),
        comparison.of_model("large", nli_model=_LARGE_MODEL, adapter="none"),
    )
    supports = {
        "The stock model": comparison.of_model("stock", adapter="none"),
        **{name: comparison.of_run(run) for name, run in _RUNS.items()},
        "The shipped adapter": shipped,
        "… with the large model on its unsure claims": _as_second_stage(shipped, large),
        "The large stock model": large,
    }
    is_bad = np.array([is_bad for _, is_bad in comparison.held_out(False)])
    rows = ([name, f"{auroc(-support, is_bad, np.ones(len(is_bad))):.3f}"] for name, support in supports.items())
    print_table(["Judge", "AUROC"], rows)
    print(f"On {len(is_bad)} claims, of which {is_bad.sum()} are bad.")


if __name__ == "__main__":
    main()
