"""Fitting low-rank changes to an NLI model (LoRA, Hu et al. 2021)."""

import math
import random
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch.nn import functional
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from sourcedesk.core.errors import ModelError
from sourcedesk.core.models.adapter import OUTPUTS, read_adapter
from sourcedesk.core.models.finetune.checkpoint import Checkpoint
from sourcedesk.core.models.finetune.deberta import deberta_logits
from sourcedesk.core.models.finetune.examples import Example
from sourcedesk.core.models.hardware import fastest_dtype
from sourcedesk.core.models.kernels.deberta import can_pack_deberta
from sourcedesk.core.models.kernels.packing import PackedLinear
from sourcedesk.core.models.nli import encode_pairs, label_order
from sourcedesk.core.models.protocols import Pair

_ADAPTED = re.compile(
    r"layer\.(\d+)\.(?:attention\.self\.(?:query|key|value)(?:_proj)?|(?:attention\.)?output\.dense|intermediate\.dense)$"
)
_SMOOTHING = 0.02
_TOKENS_A_PART = 1280
_STEPS_A_CHECKPOINT = 10


@dataclass(frozen=True)
class Recipe:
    epochs: int = 3
    learning_rate: float = 8e-4
    batch_size: int = 48
    rank: int = 32
    lowest_layer: int = 0
    """Layers below it are not trained, which saves their backward pass."""
    seed: int = 0


class _Frozen(torch.autograd.Function):
    """A linear layer that is not trained, so that its weights can be laid out once for each direction."""

    @staticmethod
    def forward(context: Any, rows: torch.Tensor, ahead: PackedLinear, back: PackedLinear) -> torch.Tensor:
        context.back = back
        return ahead(rows)

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        return context.back(gradients[0].contiguous()), None, None


class _LowRank(torch.nn.Module):
    def __init__(self, base: torch.nn.Linear, rank: int, dtype: torch.dtype) -> None:
        super().__init__()
        self._dtype = dtype
        self._ahead = PackedLinear(base.weight, base.bias, dtype)
        self._back = PackedLinear(base.weight.T.contiguous(), torch.zeros_like(base.weight[0]), dtype)
        self.down = torch.nn.Parameter(torch.randn(rank, base.in_features) / math.sqrt(base.in_features))
        self.up = torch.nn.Parameter(torch.zeros(base.out_features, rank))

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        flat = rows.flatten(0, -2).to(self._dtype).contiguous()
        result: torch.Tensor = _Frozen.apply(flat, self._ahead, self._back)  # type: ignore[no-untyped-call]
        if len(self.down):
            result.addmm_(flat @ self.down.T.to(self._dtype), self.up.T.to(self._dtype))
        return result.view(*rows.shape[:-1], -1)


class AdapterTrainer:
    def __init__(self, folder: Path, start_from: Path | None, recipe: Recipe, device: torch.device) -> None:
        torch.manual_seed(recipe.seed)
        self._recipe, self._device, self._dtype = recipe, device, fastest_dtype(device)
        self._tokenizer = AutoTokenizer.from_pretrained(folder)
        self._model: Any = AutoModelForSequenceClassification.from_pretrained(
            folder, dtype=torch.float32, use_safetensors=True
        )
        self._model.requires_grad_(False)
        self._add_classifier()
        self._model.to(device)
        self._add_low_rank(read_adapter(start_from) if start_from else {})
        self._model.to(device)

    def _add_classifier(self) -> None:
        stock = getattr(self._model, "classifier", None)
        if not isinstance(stock, torch.nn.Linear):
            raise ModelError("Adapters can be trained for DeBERTa and BERT models only.")
        classifier = torch.nn.Linear(stock.in_features, len(OUTPUTS))
        with torch.no_grad():
            classifier.bias.fill_(-2.0)
            for row, stock_row in enumerate(label_order(self._model.config)):
                if stock_row is not None:
                    classifier.weight[row], classifier.bias[row] = stock.weight[stock_row], stock.bias[stock_row]
        self._model.classifier = classifier

    def _add_low_rank(self, start: dict[str, torch.Tensor]) -> None:
        for name, module in list(self._model.named_modules()):
            if adapted := _ADAPTED.search(name):
                is_trained = int(adapted[1]) >= self._recipe.lowest_layer
                rank = len(start.get(f"{name}.down", range(self._recipe.rank if is_trained else 0)))
                change = _LowRank(module, rank, self._dtype)
                change.down.requires_grad = change.up.requires_grad = is_trained
                self._model.set_submodule(name, change)
        self._model.load_state_dict(start, strict=False)

    def tensors(self) -> dict[str, torch.Tensor]:
        state = self._model.state_dict()
        ours = (name for name in state if name.endswith((".down", ".up")) or name.startswith("classifier."))
        return {name: state[name] for name in ours if state[name].numel()}

    def fit(
        self,
        examples: Sequence[Example],
        on_progress: Callable[[int, int], None] | None = None,
        checkpoint: Path | None = None,
    ) -> None:
        """With `checkpoint`, a run on the same examples and recipe goes on from where the last one stopped."""
        recipe, shuffler = self._recipe, random.Random(self._recipe.seed)
        lengths = {e: max(map(len, encode_pairs(self._tokenizer, e.pairs)["input_ids"])) for e in examples}
        batches = [
            batch for _ in range(recipe.epochs) for batch in _batches(examples, lengths, recipe.batch_size, shuffler)
        ]
        parameters = [parameter for parameter in self._model.parameters() if parameter.requires_grad]
        optimizer = torch.optim.AdamW(parameters, lr=recipe.learning_rate, weight_decay=0.01)
        warm_up = max(1, len(batches) // 20)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / warm_up, 1 - step / len(batches))
        )
        self._model.train()
        saved = Checkpoint(checkpoint, (recipe, examples), parameters, optimizer, schedule)
        start = saved.restore()
        for done, batch in enumerate(batches[start:], start=start + 1):
            for part in batch:
                loss = _loss(self.logits([pair for example in part for pair in example.pairs]), part)
                torch.autograd.backward(loss * len(part) / sum(map(len, batch)))
            torch.nn.utils.clip_grad_norm_(parameters, 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            if done % _STEPS_A_CHECKPOINT == 0:
                saved.save(done)
            if on_progress:
                on_progress(done, len(batches))
        self._model.eval()

    def logits(self, pairs: Sequence[Pair]) -> torch.Tensor:
        inputs = self._tokenizer.pad(encode_pairs(self._tokenizer, pairs), pad_to_multiple_of=4, return_tensors="pt")
        inputs = inputs.to(self._device)
        if can_pack_deberta(self._model.config):
            return deberta_logits(self._model, inputs)
        with torch.autocast(self._device.type, self._dtype, enabled=self._dtype != torch.float32):
            logits: torch.Tensor = self._model(**inputs).logits
        return logits.float()


def _batches(
    examples: Sequence[Example], lengths: Mapping[Example, int], size: int, shuffler: random.Random
) -> Iterator[list[list[Example]]]:
    """A batch is run in parts. Each has texts of one length, which saves padding, and the parts meet at random."""
    parts: list[list[Example]] = [[]]
    for example in sorted(shuffler.sample(list(examples), len(examples)), key=lengths.__getitem__):
        pairs = sum(len(other.pairs) for other in (*parts[-1], example))
        if parts[-1] and (pairs * lengths[example] > _TOKENS_A_PART or len(parts[-1]) >= size / 2):
            parts.append([])
        parts[-1].append(example)
    batch: list[list[Example]] = []
    for part in shuffler.sample(parts, len(parts)):
        if sum(map(len, batch)) >= size:
            yield batch
            batch = []
        batch.append(part)
    yield batch


def _loss(logits: torch.Tensor, batch: Sequence[Example]) -> torch.Tensor:
    entailment = iter(logits[:, :3].detach().softmax(-1)[:, 0].tolist())
    chosen, first = [], 0
    for example in batch:
        scores = [next(entailment) for _ in example.pairs]
        chosen.append(first + scores.index(max(scores) if example.relation == "entailment" else min(scores)))
        first += len(scores)
    logits = logits[chosen]
    relation = torch.tensor([OUTPUTS.index(example.relation) for example in batch], device=logits.device)
    flags = torch.tensor(
        [[-1.0 if flag is None else flag for flag in (e.miscredit, e.no_claim)] for e in batch],
        device=logits.device,
        dtype=logits.dtype,
    )
    weights = torch.tensor([example.weight for example in batch], device=logits.device)
    # Whether a claim is supported matters most; labels tell neutral from contradiction less reliably.
    support = _binary(logits[:, 0] - logits[:, 1:3].logsumexp(-1), (relation == 0).float())
    which_fault = _binary(logits[:, 2] - logits[:, 1], (relation == 2).float()) * (relation > 0)
    others = _binary(logits[:, 3:], flags.clamp(min=0)) * (flags >= 0)
    return (weights * (support + 0.3 * which_fault + others[:, 0] + 0.4 * others[:, 1])).mean()


def _binary(logits: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
    return functional.binary_cross_entropy_with_logits(
        logits, truth * (1 - _SMOOTHING) + _SMOOTHING / 2, reduction="none"
    )
