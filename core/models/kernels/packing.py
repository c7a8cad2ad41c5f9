"""Running an encoder on many texts with no padding, and with results that do not depend on the batch.

The texts' tokens lie end to end for the large matrix products. Attention runs on each text alone.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any

import torch

from sourcedesk.core.models.kernels.quantised import Int8Linear, Samples, has_cpu_kernels

_TOKENS_A_BATCH = 1024
# Few shapes mean few compiled kernels, which keeps memory flat. Smaller products would also round differently.
_ROW_MULTIPLE = 32
# Where there is no bfloat16 to spare a layer from int8, these halve the error of the scores. More gain little.
_FLOAT_CHANNELS = 16


def batches(sequences: Sequence[list[int]]) -> Iterator[list[list[int]]]:
    batch: list[list[int]] = []
    for sequence in sequences:
        if batch and sum(map(len, batch)) + len(sequence) > _TOKENS_A_BATCH:
            yield batch
            batch = []
        batch.append(sequence)
    if batch:
        yield batch


def padded(items: list[int], device: torch.device) -> torch.Tensor:
    return torch.tensor(items + [0] * (-len(items) % _ROW_MULTIPLE), device=device)


def bounds(batch: Sequence[list[int]]) -> list[tuple[int, int]]:
    return list(pairwise(accumulate(map(len, batch), initial=0)))


class PackedLinear:
    """A linear layer whose weights are laid out once for the CPU's matrix kernels, not on every call."""

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor, dtype: torch.dtype) -> None:
        weight, self._bias = weight.to(dtype), bias.to(dtype)
        self._is_packed = has_cpu_kernels(weight.device) and (
            dtype == torch.float32 or bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())
        )
        self._weight = torch.ops.mkldnn._reorder_linear_weight(weight, _TOKENS_A_BATCH) if self._is_packed else weight

    def __call__(self, rows: torch.Tensor, gelu: bool = False) -> torch.Tensor:
        rows = rows.to(self._bias.dtype)
        if self._is_packed:
            activation: tuple[str, list[float], str] = ("gelu", [], "none") if gelu else ("none", [], "")
            packed: torch.Tensor = torch.ops.mkldnn._linear_pointwise(rows, self._weight, self._bias, *activation)
            return packed
        result = torch.nn.functional.linear(rows, self._weight, self._bias)
        return torch.nn.functional.gelu(result) if gelu else result


class PackedLayer:
    """The weights of one BERT-style layer, and all that it does after attention."""

    def __init__(
        self, layer: Any, projections: Sequence[str], dtype: torch.dtype, samples: Samples | None = None
    ) -> None:
        """With `samples`, its linear layers compute in integers."""

        def linear(*names: str, samples: Samples | None = samples) -> PackedLinear | Int8Linear:
            parts = [layer.get_submodule(name) for name in names]
            weight, bias = (torch.cat([getattr(part, kind).detach() for part in parts]) for kind in ("weight", "bias"))
            if not samples:
                return PackedLinear(weight, bias, dtype)
            return Int8Linear(weight, bias, samples[parts[0]], dtype, _FLOAT_CHANNELS if dtype == torch.float32 else 0)

        self.project = linear(*(f"attention.self.{name}" for name in projections))
        self._mix, self._widen = linear("attention.output.dense"), linear("intermediate.dense")
        # Half of all rounding error arises here, and bfloat16 is hardly slower than making so many integers.
        self._narrow = linear("output.dense", samples=None if dtype == torch.bfloat16 else samples)
        self._norms = layer.get_submodule("attention.output.LayerNorm"), layer.get_submodule("output.LayerNorm")

    def finish(self, hidden: torch.Tensor, attended: torch.Tensor) -> torch.Tensor:
        """`hidden` stays in float32, where rounding would otherwise build up from layer to layer."""
        hidden = self._norms[0](hidden.add_(self._mix(attended)))
        result: torch.Tensor = self._norms[1](hidden.add_(self._narrow(self._widen(hidden, gelu=True))))
        return result
