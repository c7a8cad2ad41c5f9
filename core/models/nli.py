"""A local NLI model as the judge of support."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from sourcedesk.core.errors import ModelError
from sourcedesk.core.models.adapter import merge_adapter, read_adapter
from sourcedesk.core.models.hardware import choose_device, choose_dtype, uses_integers
from sourcedesk.core.models.kernels.check import checked
from sourcedesk.core.models.kernels.deberta import PackedDeberta, can_pack_deberta
from sourcedesk.core.models.kernels.packing import batches
from sourcedesk.core.models.kernels.quantised import sample_run
from sourcedesk.core.models.kernels.typical import TYPICAL_PAIRS
from sourcedesk.core.models.protocols import Pair, Scores
from sourcedesk.core.options import VerifierOptions
from sourcedesk.core.text.words import encodable

MOST_TOKENS = 512


def label_order(config: Any) -> list[int | None]:
    """Where the model has entailment, neutral and contradiction. The order differs between models."""
    labels = {name.lower(): index for name, index in config.label2id.items()}
    if "entailment" not in labels:
        raise ModelError(f"The NLI model has no `entailment` label, only {', '.join(labels)}.")
    return [labels["entailment"], labels.get("neutral", labels.get("not_entailment")), labels.get("contradiction")]


def encode_pairs(tokenizer: Any, pairs: Sequence[Pair]) -> Any:
    """Excerpts are sized to fit. One in a script of many tokens a word loses its end, never its claim."""
    premises, hypotheses = (list(map(encodable, side)) for side in zip(*pairs, strict=True))
    return tokenizer(premises, hypotheses, truncation="longest_first", max_length=MOST_TOKENS)


def scores_of(logits: torch.Tensor) -> Scores:
    """From logits in the order of an adapter's outputs, of which a stock model has the first three."""
    return Scores(*logits[:3].softmax(-1).tolist(), *logits[3:].sigmoid().tolist())


class NliJudge:
    def __init__(self, folder: Path, adapter: Path | None, options: VerifierOptions) -> None:
        self._device = choose_device(options)
        dtype = choose_dtype(options, self._device)
        self._tokenizer = AutoTokenizer.from_pretrained(folder)
        model = self._stock_model(folder, adapter)
        self._order = None if adapter else label_order(model.config)
        self._packed = None
        if options.shortcuts and can_pack_deberta(model.config):
            self._packed = self._pack(model, dtype, uses_integers(options, self._device))
            if self._packed is None:
                # Packing takes the model apart.
                model = self._stock_model(folder, adapter)
        # Stock code keeps its sums in the type of its weights, so it is rounded only when that is asked for.
        self._model = None if self._packed else model.to(torch.float32 if options.precision == "auto" else dtype)

    def _stock_model(self, folder: Path, adapter: Path | None) -> Any:
        model = AutoModelForSequenceClassification.from_pretrained(folder, dtype=torch.float32, use_safetensors=True)
        if adapter:
            merge_adapter(model, read_adapter(adapter))
        return model.eval().to(self._device)

    def _pack(self, model: Any, dtype: torch.dtype, in_integers: bool) -> PackedDeberta | None:
        encoded = encode_pairs(self._tokenizer, TYPICAL_PAIRS)
        tokens = list(encoded["input_ids"])
        # The one stock run serves both quantisation and the check.
        samples, logits = sample_run(model, self._tokenizer.pad(encoded, return_tensors="pt").to(self._device))
        return checked(
            "NLI",
            lambda: PackedDeberta(model, dtype, samples if in_integers else None),
            lambda packed: packed.logits(tokens),
            logits,
        )

    @torch.inference_mode()
    def judge(self, pairs: Sequence[Pair]) -> list[Scores]:
        if not pairs:
            return []
        encoded = encode_pairs(self._tokenizer, pairs)
        if self._packed:
            logits = [row for batch in batches(encoded["input_ids"]) for row in self._packed.logits(batch)]
        else:
            # One at a time, since padding would make a pair's scores depend on its batch.
            logits = [
                self._stock_logits({name: column[at] for name, column in encoded.items()}) for at in range(len(pairs))
            ]
        return [scores_of(self._ordered(row.float().cpu())) for row in logits]

    def _stock_logits(self, inputs: dict[str, list[int]]) -> torch.Tensor:
        assert self._model is not None
        logits: torch.Tensor = self._model(
            **{k: torch.tensor([ids], device=self._device) for k, ids in inputs.items()}
        ).logits[0]
        return logits

    def _ordered(self, logits: torch.Tensor) -> torch.Tensor:
        return (
            torch.tensor([-torch.inf if at is None else logits[at].item() for at in self._order])
            if self._order
            else logits
        )
