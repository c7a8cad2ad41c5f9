"""A made-up population of scored, labelled answers whose true rates can be counted."""

import numpy as np
import scipy.special

from sourcedesk.core.calibration.labelled import Example, Sampling
from sourcedesk.core.calibration.model import shipped_calibration
from sourcedesk.core.report import ClaimReport, Finding
from sourcedesk.core.trace import MUST_HOLD, Label

SHIPPED = shipped_calibration()
STRONGEST = max(SHIPPED.weights, key=lambda name: abs(SHIPPED.weights[name]))
BORDER = float(scipy.special.logit(SHIPPED.policies["balanced"].threshold))
HELD = Finding(verdict="unsupported", reason="No source says so.")
PASSED = Finding(verdict="supported", reason="A source says so.")


def features_for(logit):
    """Features to which the shipped calibration gives this logit, whatever its weights are."""
    return {STRONGEST: (logit - SHIPPED.bias) / SHIPPED.weights[STRONGEST]}


def claim(start, end, logit=0.0, **fields):
    features = features_for(logit)
    risk = round(SHIPPED.risk(features), 6)
    held = risk >= SHIPPED.policies["balanced"].threshold
    finding = HELD if held else PASSED
    known = {"text": "x", "held": held, "risk": risk, "features": features, "if_held": HELD, "if_passed": PASSED}
    return ClaimReport(start=start, end=end, **(finding.model_dump() | known | fields))


def example(key, claims, sampling=None):
    """`claims` are (logit, is bad) pairs."""
    spans = [(10 * n, 10 * n + 9) for n in range(len(claims))]
    return Example(
        key=str(key),
        labels=tuple(
            Label(start=start, end=end, label="unsupported" if bad else "supported")
            for (start, end), (_, bad) in zip(spans, claims, strict=True)
        ),
        claims=tuple(claim(*span, logit) for span, (logit, _) in zip(spans, claims, strict=True)),
        sampling=sampling or Sampling(),
    )


def population(answers, seed=0):
    """Bad claims come in groups, and those of one answer are hard or easy together."""
    random = np.random.default_rng(seed)
    made = []
    for number in range(answers):
        bad = random.choice([0, 1, 2, 3], p=[0.5, 0.25, 0.15, 0.1])
        shared = random.normal(BORDER + 1, 1.4)
        claims = [(shared + random.normal(0, 0.6), True) for _ in range(bad)]
        claims += [(random.normal(BORDER - 3, 1.4), False) for _ in range(4 - bad)]
        made.append(example(f"{seed}-{number}", claims))
    return made


def true_miss_rate(examples, calibration):
    threshold = calibration.policies["balanced"].threshold
    bad = [c for e in examples for c, label in zip(e.claims, e.labels, strict=True) if label.label in MUST_HOLD]
    return np.mean([calibration.risk(c.features) < threshold for c in bad])
