"""Fitting the shipped calibration on cases that the adapter never saw."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from sourcedesk.core.calibration.logistic import Model, fit_logistic
from sourcedesk.core.calibration.matching import claims_under, fitting_claims
from sourcedesk.core.calibration.model import Calibration
from sourcedesk.core.report import Report
from sourcedesk.core.trace import MUST_HOLD, Trace

Cases = Sequence[tuple[Trace, Report]]

_PRIOR = Path(__file__).parent / "prior.json"
"""Weights fitted on out-of-fold scores of all the suites. The cases have little prose, so the fit stays near them."""

# Evidence of a fault never lowers a risk, whatever a small sample suggests.
_RAISES_RISK = (
    "doubt strong_doubt contradiction miscredit supported_elsewhere credit_gap wrong_value no_success missing_count "
    "missing_credit_value missing_name other_row other_field chance uncovered unseen_words unseen_words_in_prose "
    "judged_miscredit names_another name_from_elsewhere true_but_miscredited"
)
_SIGNS = dict.fromkeys(_RAISES_RISK.split(), 1) | {"no_claim": -1}
_SPREAD = 0.1
_SHARE_BAD = 0.15
"""The cases have far more faults than real answers, and are weighted to this share."""
_MISSES_A_FALSE_HOLD = 10 / 12
"""`balanced` aims at 10% misses and 12% false holds, and keeps that proportion."""
_STRICT_MISS_RATE = 0.025


def fit_calibration(cases: Cases, models: Mapping[str, str]) -> Calibration:
    model = fit_risk(cases)
    bad, good = span_risks(model, cases)
    candidates = np.unique(np.round(np.concatenate([bad, good]).clip(0.001, 0.999), 3))
    misses = np.array([(bad < threshold).mean() for threshold in candidates])
    false_holds = np.array([(good >= threshold).mean() for threshold in candidates])
    chosen = {
        "balanced": np.argmax(misses >= _MISSES_A_FALSE_HOLD * false_holds),
        "strict": max(np.argmax(misses > _STRICT_MISS_RATE) - 1, 0),
    }
    policies = {
        policy: {
            "threshold": float(candidates[at]),
            "miss_rate": round(float(misses[at]), 3),
            "false_hold_rate": round(float(false_holds[at]), 3),
        }
        for policy, at in chosen.items()
    }
    fitted_on = {
        "method": "logistic regression on held-out, model-labelled cases",
        "answers": len(cases),
        "rates_measured_on": {"bad_spans": len(bad), "good_spans": len(good)},
    }
    return Calibration.model_validate(
        {"name": "shipped", "models": models, "bias": model.bias, "weights": model.weights}
        | {"policies": policies, "fitted_on": fitted_on}
    )


def fit_risk(cases: Cases) -> Model:
    """Twice, since which claim of a faulty sentence is to blame depends on the risks."""
    model = prior = Model(**json.loads(_PRIOR.read_bytes()))
    for _ in range(2):
        claims = [
            row
            for trace, report in cases
            for row in fitting_claims(trace.labels, report.claims, lambda claim, m=model: m.risk(claim.features))
        ]
        bad = [is_bad for _, is_bad in claims]
        counts = Counter(bad)
        weights = [(_SHARE_BAD if is_bad else 1 - _SHARE_BAD) / counts[is_bad] for is_bad in bad]
        rows = [claim.features for claim, _ in claims]
        model = fit_logistic(rows, bad, weights, prior=prior, names=sorted(rows[0]), spread=_SPREAD, signs=_SIGNS)
    return model


def span_risks(model: Model, cases: Cases) -> tuple[np.ndarray, np.ndarray]:
    """For the bad and the good labelled spans, the highest threshold at which each is held."""
    risks: dict[bool, list[float]] = {True: [], False: []}
    for trace, report in cases:
        for label in trace.labels:
            holdable = [claim for claim in claims_under(label, report.claims) if claim.if_held]
            own = [model.risk(claim.features) if claim.if_passed else 1.0 for claim in holdable]
            risks[label.label in MUST_HOLD].append(max(own, default=0.0))
    return np.array(risks[True]), np.array(risks[False])
