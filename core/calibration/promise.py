"""The highest threshold that keeps a requested miss rate, allowing for how few labels it rests on.

The bad claims of one answer may all be missed together, and a spot check stands for many answers. So the labels are
counted in units of the largest sampling weight times the number of bad claims that share an answer with a typical
bad claim. With one bad claim an answer and equal weights that is their number, and both bounds below are exact.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from sourcedesk.core.calibration.arrays import Floats, upper_bound
from sourcedesk.core.errors import CalibrationError

ALWAYS_HELD = 2.0
NEVER_HELD = -1.0
"""Scores for what a rule decides, on either side of every threshold."""

HIGHEST_THRESHOLD = 0.9
"""However many misses are allowed, a claim that is this likely to be bad stays held."""


class UnsupportedRateError(CalibrationError):
    """The labels cannot support the requested miss rate."""


class Promise(BaseModel):
    model_config = ConfigDict(frozen=True)

    max_miss_rate: float = Field(gt=0, lt=1)
    confidence: float | None = Field(default=None, ge=0.5, lt=1)
    """None promises the rate on average (conformal risk control); a number, with that probability (binomial bound)."""

    def bound(self, missed: float, count: float) -> float:
        """The miss rate that can be promised after `missed` of `count` independent bad claims were missed."""
        if self.confidence is None or not count:
            return (missed + 1) / (count + 1)
        return upper_bound(missed / count, count, self.confidence)

    def kept_by(self, missed: float, count: float) -> bool:
        return self.bound(missed, count) <= self.max_miss_rate + 1e-12

    def __str__(self) -> str:
        how = "on average" if self.confidence is None else f"with {self.confidence * 100:g}% confidence"
        return f"at most {self.max_miss_rate * 100:.3g}% of bad claims missed, {how}"


@dataclass(frozen=True)
class BadClaims:
    """The held-out bad claims of a random sample of answers. One is missed when its score is under the threshold."""

    scores: Floats
    answers: NDArray[np.int_]
    """For each claim, its answer's position in `answer_weights`."""
    answer_weights: Floats
    """Of every sampled answer, whether or not it has a bad claim: the next miss may lie in the heaviest."""

    @cached_property
    def _units(self) -> Floats:
        weights = self.answer_weights[self.answers]
        if not len(weights):
            return weights
        together = float(np.average(np.bincount(self.answers)[self.answers], weights=weights))
        return weights / (together * float(self.answer_weights.max()))

    @property
    def effective_count(self) -> float:
        return float(self._units.sum())

    def _missed(self, threshold: float) -> float:
        return float(self._units[self.scores < threshold].sum())

    def lowest_rate(self, confidence: float | None = None) -> float:
        """The lowest miss rate that these labels can support."""
        return Promise(max_miss_rate=0.5, confidence=confidence).bound(self._missed(0), self.effective_count)

    def threshold(self, promise: Promise) -> float:
        if not promise.kept_by(self._missed(0), self.effective_count):
            raise UnsupportedRateError(self._refusal(promise))
        return self.nearest_threshold(promise)

    def nearest_threshold(self, promise: Promise) -> float:
        """The threshold for the promise, or else the one that holds every bad claim that a threshold can."""
        order = np.argsort(self.scores)
        scores, missed_before = self.scores[order], self._units[order].cumsum() - self._units[order]
        count = self.effective_count
        threshold = None
        for score, missed in zip(scores[scores >= 0].tolist(), missed_before[scores >= 0].tolist(), strict=True):
            if threshold is not None and not promise.kept_by(missed, count):
                break
            threshold = score
        return min(threshold or 0.0, HIGHEST_THRESHOLD)

    def _refusal(self, promise: Promise) -> str:
        found, count, missed = len(self.scores), self.effective_count, self._missed(0)
        refusal = f"The labels cannot support a promise of {promise}."
        needed = _count_needed(promise, missed)
        if not found:
            return f"{refusal} They include no bad claim; at least {math.ceil(needed - 1e-6)} more are needed."
        growth = needed / count - 1
        message = (
            f"{refusal} They include {found} bad claims, worth {count:.0f} independent ones, which supports "
            f"{math.ceil(self.lowest_rate(promise.confidence) * 1000) / 10:g}% at best. At least "
            f"{max(1, math.ceil(found * growth - 1e-6))} more labelled bad claims are needed: about "
            f"{max(1, math.ceil(len(self.answer_weights) * growth - 1e-6))} more answers like these."
        )
        if passed := int((self.scores < 0).sum()):
            message += (
                f" {passed} of the {found} pass whatever the threshold, because no claim covers them or a rule"
                " passes them; every further one raises the number needed."
            )
        return message


def _count_needed(promise: Promise, missed: float) -> float:
    low, high = missed, missed + 1
    while not promise.kept_by(missed, high):
        low, high = high, high * 2
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (low, middle) if promise.kept_by(missed, middle) else (middle, high)
    return high
