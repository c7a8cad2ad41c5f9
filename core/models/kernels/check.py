"""The kernels use private parts of PyTorch and transformers, so each must first agree with the stock model."""

import logging
from collections.abc import Callable
from typing import TypeVar

import torch

log = logging.getLogger(__name__)

Kernel = TypeVar("Kernel")

# A share of the outputs' size. Rounding to 8 bits costs the default judge under 0.01; a broken kernel, far more.
_LARGEST_ERROR = 0.1


def checked(
    name: str, build: Callable[[], Kernel], run: Callable[[Kernel], torch.Tensor], expected: torch.Tensor
) -> Kernel | None:
    """The kernel, or None where it cannot be built or `run` does not give what the stock model gave."""
    try:
        kernel = build()
        with torch.inference_mode():
            error = float((run(kernel).float().cpu() - expected.cpu()).norm() / expected.norm().cpu())
        if error <= _LARGEST_ERROR:
            return kernel
        cause = f"its outputs are off by {error:.0%}"
    except Exception as failure:  # A private operator that has changed may raise anything.
        cause = f"{type(failure).__name__}: {failure!s:.200}"
    log.warning("The %s kernel failed its self-check (%s), so the slower stock model runs.", name, cause)
    return None
