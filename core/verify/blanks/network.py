"""A small network that scores each of several choices by a row of measures."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from scipy.special import softmax

from sourcedesk.core.calibration.model import SHIPPED

LAYERS = 3

Weights = Mapping[str, Any]


def scores(weights: Weights, name: str, measures: Any) -> Any:
    """For arrays, and in training for tensors."""
    for layer in range(LAYERS):
        measures = measures.clip(min=0) if layer else measures
        measures = measures @ weights[f"{name}.{layer}.weight"] + weights[f"{name}.{layer}.bias"]
    return measures[..., 0]


def chances(weights: Weights, name: str, measures: NDArray[np.float32]) -> list[float]:
    """Rounded, so that the order of a sum cannot decide a tie."""
    return [round(float(chance), 4) for chance in softmax(scores(weights, name, measures))]


@cache
def shipped_weights() -> Weights:
    return load_file(SHIPPED / "blanks.safetensors")
