"""Train the two networks that find a wrong value's correction: python -m training.blanks BENCHMARKS"""

import argparse
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.numpy import save_file
from torch.nn.utils.rnn import pad_sequence

from benchmarks.repair import differences
from sourcedesk import VerifierOptions
from sourcedesk.core.calibration.model import SHIPPED
from sourcedesk.core.errors import SourcedeskError
from sourcedesk.core.models.loading import load_embedder
from sourcedesk.core.models.protocols import Embedder
from sourcedesk.core.repair.edits import Change, moved_span
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.trace import MUST_HOLD, Label, Trace
from sourcedesk.core.values.find import find_values
from sourcedesk.core.values.match import bears_out
from sourcedesk.core.verify.blanks.blank import blanks_of
from sourcedesk.core.verify.blanks.corrections import CHOOSING, FILLING, Correction, corrections_of, measures_of
from sourcedesk.core.verify.blanks.network import LAYERS, Weights, scores
from sourcedesk.core.verify.blanks.signs import signs_of
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.retrieval.relevance import Relevance
from sourcedesk.core.verify.trace_check import prepare
from training.corpus import is_held_out, read_corpus

_MOST_CLAIMS = 30
_WIDTHS = {FILLING: 64, CHOOSING: 24}
_EPOCHS, _BATCH, _RATE, _DECAY = 14, 64, 4e-3, 0.3


class Example(NamedTuple):
    measures: NDArray[np.float32]
    right: list[bool]
    """For each row but the last, which is the right one where no other is."""


def train_blanks(corpus: Mapping[str, Sequence[Trace]], embedder: Embedder) -> Weights:
    traces = {t.name: t for suite, traces in corpus.items() for t in traces if not is_held_out(suite, t)}
    originals = {
        name: traces.get(re.sub(r"/\d+$", "/0", re.sub("-(?:fault|swap|credit)$", "", name))) for name in traces
    }
    unedited = [trace for name, trace in traces.items() if originals[name] is trace]
    weights = fit(FILLING, [example for trace in unedited for example in fillings(trace, embedder)])
    pairs = ((trace, originals[name]) for name, trace in traces.items())
    edited = ((trace, original) for trace, original in pairs if original and original is not trace)
    return {**weights, **fit(CHOOSING, [example for pair in edited for example in choices(*pair, embedder, weights)])}


def fillings(trace: Trace, embedder: Embedder) -> Iterator[Example]:
    """Every value of a right claim shows what belongs in its blank."""
    for query in _queries(trace, [label for label in trace.labels if label.label == "supported"], embedder):
        relevance = Relevance(query)
        for blank in blanks_of(relevance):
            # An option that was only found by the value itself would give the answer away.
            right = blank.agrees[: blank.unprompted]
            if right and any(right) == any(blank.agrees):
                yield Example(signs_of(relevance, blank)[[*range(blank.unprompted), -1]], right)


def choices(planted: Trace, original: Trace, embedder: Embedder, weights: Weights) -> Iterator[Example]:
    """Each planted fault, and the same claim as it was."""
    faults = [label for label in planted.labels if label.label in MUST_HOLD - {"wrong_source"}]
    undoing, planting = differences(planted.answer, original.answer), differences(original.answer, planted.answer)
    twins = [x for x in original.labels if x.label == "supported" and any(_touches(x, c) for c in planting)]
    for trace, labels, changes in ((planted, faults, undoing), (original, twins if faults else [], [])):
        for query in _queries(trace, labels, embedder):
            if corrections := corrections_of(query, weights):
                yield Example(measures_of(corrections), [_is_among(c, changes, original.answer) for c in corrections])


def _touches(label: Label, change: Change) -> bool:
    return label.start <= change.end and change.start <= label.end


def _is_among(correction: Correction, changes: Sequence[Change], original: str) -> bool:
    said, found = correction.said, correction.place.value
    if not any(change.start < said.end and said.start < change.end for change in changes):
        return False
    right = original[slice(*moved_span(said.start, said.end, changes))]
    if said.kind == "name":
        return bool(terms_of(found.text) & terms_of(right) - terms_of(said.text))
    values = find_values(re.sub(r"(?i)\b(?:no|non\w+|free)\b", "0", right))
    return any(bears_out(found, value) for value in values) or right in (found.text, found.key)


def _queries(trace: Trace, labels: Sequence[Label], embedder: Embedder) -> list[Query]:
    try:
        every = prepare(trace, VerifierOptions()).queries if labels else []
    except SourcedeskError:
        return []
    queries = [q for q in every if any(x.start < q.claim.end and q.claim.start < x.end for x in labels)][:_MOST_CLAIMS]
    texts = list(dict.fromkeys(text for query in queries for text in query.credit.texts()))
    vectors = dict(zip(texts, embedder.embed(texts), strict=True)) if texts else {}
    for query in queries:
        query.credit.resolve(vectors)
    return queries


def fit(name: str, examples: Sequence[Example]) -> Weights:
    torch.manual_seed(0)
    sizes = (examples[0].measures.shape[1], *[_WIDTHS[name]] * (LAYERS - 1), 1)
    weights = {}
    for layer, (inputs, outputs) in enumerate(pairwise(sizes)):
        weights[f"{name}.{layer}.weight"] = (torch.randn(inputs, outputs) / (3 * inputs) ** 0.5).requires_grad_()
        weights[f"{name}.{layer}.bias"] = torch.zeros(outputs, requires_grad=True)
    by_size = sorted(examples, key=lambda example: len(example.right))
    batches = [_padded(by_size[at : at + _BATCH]) for at in range(0, len(by_size), _BATCH)]
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, total_steps=_EPOCHS * len(batches))
    for _ in range(_EPOCHS):
        for measures, is_right, is_padding in (batches[at] for at in torch.randperm(len(batches))):
            logs = scores(weights, name, measures).masked_fill(is_padding, -1e4).log_softmax(-1)
            optimiser.zero_grad()
            (-logs.masked_fill(~is_right, -1e4).logsumexp(-1).mean()).backward()
            optimiser.step()
            schedule.step()
    return {key: tensor.detach().numpy() for key, tensor in weights.items()}


def _padded(examples: Sequence[Example]) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    right = [torch.tensor([*example.right, not any(example.right)]) for example in examples]
    return (
        pad_sequence([torch.from_numpy(example.measures) for example in examples], batch_first=True),
        pad_sequence(right, batch_first=True),
        ~pad_sequence([torch.ones_like(row) for row in right], batch_first=True),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmarks", type=Path)
    parser.add_argument("--out", type=Path, default=SHIPPED)
    arguments = parser.parse_args()
    weights = train_blanks(read_corpus(arguments.benchmarks), load_embedder(VerifierOptions()))
    save_file(dict(weights), arguments.out / "blanks.safetensors")


if __name__ == "__main__":
    main()
