"""Linear layers in 8-bit integers, which a CPU multiplies at least twice as fast as floats.

Stock dynamic quantisation gives a whole batch one scale, and a few huge channels then flatten the rest. Here each
channel is centred, part of its range is moved into the weights (SmoothQuant, Xiao et al. 2023), and each token has a
scale of its own, so that no result depends on its batch. The widest channels may stay in floats (LLM.int8, Dettmers et
al. 2022), which leaves finer steps for all the others.
"""

from collections.abc import Mapping
from typing import Any

import torch

Samples = Mapping[torch.nn.Module, torch.Tensor]
"""For each linear layer, the inputs that it got on some typical text: one row a token."""

_TOP_WEIGHT = 127
# A CPU without VNNI adds pairs of products in 16 bits, which inputs of more than 7 bits would overflow.
_TOP_INPUT = 255 if torch.cpu.get_capabilities().get("avx512_vnni") else 127
_LEAST_GELU = -0.17


def has_cpu_kernels(device: torch.device) -> bool:
    """oneDNN's, which both packed and integer weights need."""
    has_avx2 = bool(torch.cpu.get_capabilities().get("avx2"))
    return device.type == "cpu" and has_avx2 and torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]


@torch.no_grad()
def sample_run(model: torch.nn.Module, batch: Mapping[str, Any]) -> tuple[Samples, torch.Tensor]:
    """What the stock model's layers are given on this batch, and its logits."""
    samples: dict[torch.nn.Module, torch.Tensor] = {}
    is_token = batch["attention_mask"].bool()

    def keep(layer: torch.nn.Module, inputs: tuple[torch.Tensor, ...]) -> None:
        if inputs[0].shape[:-1] == is_token.shape:
            samples.setdefault(layer, inputs[0][is_token])

    hooks = [layer.register_forward_pre_hook(keep) for layer in model.modules() if isinstance(layer, torch.nn.Linear)]
    logits = model(**batch).logits
    for hook in hooks:
        hook.remove()
    return samples, logits


class Int8Linear:
    def __init__(
        self, weight: torch.Tensor, bias: torch.Tensor, sample: torch.Tensor, dtype: torch.dtype, in_floats: int = 0
    ) -> None:
        """`dtype` is that of its results. `in_floats` is the number of channels that are not rounded."""
        # What follows GELU has a floor, so its integers need no sign.
        self._has_a_floor = bool(sample.min() >= _LEAST_GELU - 1e-3)
        origin = torch.full_like(sample[0], _LEAST_GELU) if self._has_a_floor else sample.mean(0)
        spread = _extent(sample - origin)
        smoothing = (spread.clamp(min=spread.median() / 2) / _extent(weight).clamp(min=1e-6)).sqrt()
        self._widest = (spread / smoothing).topk(in_floats).indices
        self._widest_weight = weight[:, self._widest].T.to(dtype).contiguous()
        weight = weight.index_fill(1, self._widest, 0)
        self._gain, self._shift = (part.index_fill(0, self._widest, 0) for part in (1 / smoothing, -origin / smoothing))
        smoothed = weight * smoothing
        self._steps = smoothed.abs().amax(1).clamp(min=1e-12) / _TOP_WEIGHT
        integers = smoothed.div_(self._steps[:, None]).round_()
        # The bias makes up for the centring, and for what the rounded weights do to an average input.
        mean = sample.mean(0)
        self._bias = (bias + weight @ mean - self._steps * (integers @ ((mean - origin) / smoothing))).to(dtype)
        self._weight = torch.ops.onednn.qlinear_prepack(integers.to(torch.int8), None)
        self._no_offsets = torch.zeros(len(weight), dtype=torch.long)
        self._zero = 0 if self._has_a_floor else _TOP_INPUT // 2
        # A whole row, since PyTorch vectorises only if at most one operand is constant along it.
        self._rounding = torch.full_like(origin, self._zero + 0.5)

    def __call__(self, rows: torch.Tensor, gelu: bool = False) -> torch.Tensor:
        widest = rows[:, self._widest].to(self._bias.dtype)
        rows = torch.addcmul(self._shift, rows, self._gain)
        largest = rows.amax(1, keepdim=True)
        step = largest / _TOP_INPUT if self._has_a_floor else largest.maximum(-rows.amin(1, keepdim=True)) / self._zero
        # Rounded before it is used, and upwards, so that no input overflows.
        step = (step.clamp_(min=1e-12) * (1 + torch.finfo(self._bias.dtype).eps)).to(self._bias.dtype)
        integers = torch.addcmul(self._rounding, rows, 1 / step.float(), out=rows).to(torch.uint8)
        result: torch.Tensor = torch.ops.onednn.qlinear_pointwise(
            integers, 1.0, self._zero, self._weight, self._steps, self._no_offsets, None,
            1.0, 0, self._bias.dtype, "none", [], "",
        )  # fmt: skip
        torch.addcmul(self._bias, result, step, out=result)
        if len(self._widest):
            result.addmm_(widest, self._widest_weight)
        if gelu:
            torch.ops.aten.gelu_(result)
        return result


def _extent(rows: torch.Tensor) -> torch.Tensor:
    """Of each column: between its typical size and its largest, which a small sample gives less reliably."""
    return rows.square().square_().mean(0) ** 0.25
