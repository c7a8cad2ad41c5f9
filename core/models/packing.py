"""Running an encoder on many texts with no padding, and with results that do not depend on the batch.

The texts' tokens lie end to end for the large matrix products. Attention runs on each text alone.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

import torch

_TOKENS_A_BATCH = 1024
# Few shapes mean few compiled kernels, which keeps memory flat. Smaller products would also round differently.
_ROW_MULTIPLE = 32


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

    def __init__(self, *layers: torch.nn.Linear, dtype: torch.dtype) -> None:
        weight = torch.cat([layer.weight.detach() for layer in layers]).to(dtype)
        self._bias = torch.cat([layer.bias.detach() for layer in layers]).to(dtype)
        self._is_packed = weight.device.type == "cpu" and _packs(dtype)
        self._weight = torch.ops.mkldnn._reorder_linear_weight(weight, _TOKENS_A_BATCH) if self._is_packed else weight

    def __call__(self, rows: torch.Tensor, gelu: bool = False) -> torch.Tensor:
        if self._is_packed:
            activation = ("gelu", [], "none") if gelu else ("none", [], "")
            packed: torch.Tensor = torch.ops.mkldnn._linear_pointwise(rows, self._weight, self._bias, *activation)
            return packed
        result = torch.nn.functional.linear(rows, self._weight, self._bias)
        return torch.nn.functional.gelu(result) if gelu else result


def _packs(dtype: torch.dtype) -> bool:
    if not torch.backends.mkldnn.is_available() or not torch.cpu._is_avx2_supported():
        return False
    return dtype == torch.float32 or bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())


class PackedLayer:
    """The weights of one BERT-style layer, and all that it does after attention."""

    def __init__(self, layer: torch.nn.Module, projections: Sequence[str], dtype: torch.dtype) -> None:
        def linear(*names: str) -> PackedLinear:
            return PackedLinear(
                *(module for module in map(layer.get_submodule, names) if isinstance(module, torch.nn.Linear)),
                dtype=dtype,
            )

        self.project = linear(*(f"attention.self.{name}" for name in projections))
        self._mix, self._widen, self._narrow = map(
            linear, ("attention.output.dense", "intermediate.dense", "output.dense")
        )
        self._norms = layer.get_submodule("attention.output.LayerNorm"), layer.get_submodule("output.LayerNorm")
        self._dtype = dtype

    def finish(self, hidden: torch.Tensor, attended: torch.Tensor) -> torch.Tensor:
        """`hidden` stays in float32, where rounding would otherwise build up from layer to layer."""
        hidden = self._norms[0](hidden.add_(self._mix(attended)))
        result: torch.Tensor = self._norms[1](hidden.add_(self._narrow(self._widen(hidden.to(self._dtype), gelu=True))))
        return result
