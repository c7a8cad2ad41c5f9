"""Weighted logistic regression that starts from a prior model and leaves it only as far as the labels insist."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from sourcedesk.core.calibration.arrays import Floats, effective_count

# Teams differ most in how often claims are bad and in how far the prior's ranking can be trusted. Those are two
# numbers, which few labels can settle, so they are left freer than the weight of any one feature.
_BIAS_SPREAD = 1.0
_TRUST_SPREAD = 0.25
# A feature that barely varies in a small sample must not get a huge weight for free.
_LEAST_SCALE = 0.3


@dataclass(frozen=True)
class Model:
    bias: float
    weights: dict[str, float]

    def logit(self, features: Mapping[str, float]) -> float:
        return self.bias + sum(weight * features.get(name, 0.0) for name, weight in self.weights.items())

    def risk(self, features: Mapping[str, float]) -> float:
        return float(expit(self.logit(features)))


def fit_logistic(
    rows: Sequence[Mapping[str, float]],
    bad: Sequence[bool],
    weights: Sequence[float] | None = None,
    *,
    prior: Model | None = None,
    names: Sequence[str] | None = None,
    spread: float = 0.25,
    signs: Mapping[str, int] | None = None,
) -> Model:
    """The most probable model under a Gaussian prior centred on `prior`, or on zero.

    `spread` is the prior's standard deviation for a weight, in logits per standard deviation of its feature.
    Only the ratios of `weights` matter: they are scaled to their effective count, so that one heavy row does
    not pass for many. `signs` keeps the named weights at or above (1), or at or below (-1), zero.
    """
    if names is None:
        names = list(prior.weights) if prior else sorted({name for row in rows for name in row})
    start = np.array([prior.weights.get(name, 0.0) if prior else 0.0 for name in names])
    start_bias = prior.bias if prior else 0.0
    if not rows:
        return Model(start_bias, dict(zip(names, start.tolist(), strict=True)))

    features = np.array([[row.get(name, 0.0) for name in names] for row in rows])
    target = np.array(bad, dtype=float)
    mass = np.ones(len(rows)) if weights is None else np.array(weights, dtype=float)
    mass *= effective_count(mass) / mass.sum()
    mean = np.average(features, axis=0, weights=mass)
    scale = np.maximum(features.std(axis=0), _LEAST_SCALE)
    design = np.column_stack([np.ones(len(rows)), (features - mean) / scale])

    centre = np.concatenate([[start_bias + start @ mean], start * scale])
    covariance = np.diag([(_BIAS_SPREAD if prior else 100.0) ** 2] + [spread**2] * len(names))
    covariance += _TRUST_SPREAD**2 * np.outer(centre, centre)
    precision = np.linalg.inv(covariance)

    def loss(theta: Floats) -> tuple[float, Floats]:
        logits = design @ theta
        pull = precision @ (theta - centre)
        value = mass @ (np.logaddexp(0, logits) - target * logits) + (theta - centre) @ pull / 2
        return float(value), design.T @ (mass * (expit(logits) - target)) + pull

    limits = {1: (0, None), -1: (None, 0), 0: (None, None)}
    bounds = [limits[0], *(limits[(signs or {}).get(name, 0)] for name in names)]
    theta = minimize(loss, centre, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-12}).x
    fitted = theta[1:] / scale
    return Model(
        bias=round(float(theta[0] - fitted @ mean), 6),
        weights={name: round(float(weight), 6) for name, weight in zip(names, fitted, strict=True)},
    )
