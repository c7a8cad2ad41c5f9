"""Weighted counts, and the intervals that they support."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv

Floats = NDArray[np.float64]


class Estimate(NamedTuple):
    """A share with its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.1%} ({self.low:.1%} to {self.high:.1%})"


def effective_count(weights: Floats) -> float:
    """Kish's count of equal, independent observations that are worth as much as these."""
    return float(weights.sum() ** 2 / (weights @ weights)) if weights.any() else 0.0


def upper_bound(share: float, count: float, confidence: float) -> float:
    """The one-sided Clopper-Pearson bound on a share that was seen in `count` observations."""
    hits = share * count
    return 1.0 if hits >= count else float(betaincinv(hits + 1, count - hits, confidence))


def estimate(share: float, count: float) -> Estimate:
    return Estimate(share, 1 - upper_bound(1 - share, count, 0.975), upper_bound(share, count, 0.975))
