"""Fitting the shipped calibration on answers that its adapter never saw. Every number in the file comes from here."""

import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sourcedesk.core.calibration.logistic import Model, fit_logistic
from sourcedesk.core.calibration.matching import claims_under, fitting_claims
from sourcedesk.core.calibration.model import Calibration, OperatingPoint
from sourcedesk.core.report import ClaimReport, Report
from sourcedesk.core.trace import MUST_HOLD, Trace
from sourcedesk.core.verify.rules import RULES
from training.corpus import AGENTS, UNRELATED, case_of

NEW_AGENTS = "new agents"
"""Answers of the origins that the first adapter never saw, as that adapter scores them."""


class Case(NamedTuple):
    suite: str
    trace: Trace
    report: Report


_SAY_IN_THE_FIT = {
    AGENTS: 8.0,
    NEW_AGENTS: 2.0,
    "conflation": 2.0,
    "held_out": 1.5,
    "records": 1.0,
    "passages": 1.0,
    UNRELATED: 1.5,
}
_OTHERS_SAY = 0.4
# Evidence of a fault never lowers a risk, whatever a small sample suggests.
_RAISES_RISK = (
    "doubt strong_doubt doubted_at_first contradiction ruled_out credited_elsewhere credited_lacks_a_value credit_gap "
    "credited_lacks_words truer_elsewhere changed_later credit_fits_a_twin judged_miscredit true_but_miscredited "
    "missing_credit_value rival_lead rival_identified rival_in_words worst_fit chance spliced uncovered unseen_words "
    "unseen_words_in_prose ungrounded"
)
_SIGNS = dict.fromkeys([*_RAISES_RISK.split(), *(rule.__name__ for rule in RULES)], 1)
_PRIOR = Model(-2.0, dict.fromkeys((rule.__name__ for rule in RULES), 0.7))
"""Some rules are for kinds that these cases seldom have. Until labels say otherwise, a fault doubles the odds."""
_SPREAD = 0.3
_SHARE_BAD = 0.15
"""Every suite is weighted to this share of bad claims, so that none is told apart by its share."""
_FOLDS = 5
_BAD_ANSWERS_STOPPED, _CLEAN_ANSWERS_ALLOWED, _STRICT_CAUGHT = 0.955, 0.5, 0.975
_THRESHOLDS = np.round(np.geomspace(0.005, 0.6, 120), 3)


def fit_calibration(cases: Sequence[Case], models: Mapping[str, str]) -> Calibration:
    """Thresholds and rates come from real answers alone, each under weights that were fitted without it."""
    model, real = fit_risk(cases), out_of_fold(cases)
    curve = _operating_points(real)
    safe = [point for point in curve if (point.bad_answers_stopped or 0) >= _BAD_ANSWERS_STOPPED]
    policies = {
        "balanced": next((p for p in safe if (p.clean_answers_allowed or 0) >= _CLEAN_ANSWERS_ALLOWED), safe[-1]),
        "strict": [point for point in curve if 1 - (point.miss_rate or 0) >= _STRICT_CAUGHT or point is curve[0]][-1],
    }
    labels = [label.label in MUST_HOLD for case, _ in real for label in case.trace.labels]
    fitted_on = {
        "method": "logistic regression; rates out of fold, on model-labelled real answers that the adapter never saw",
        "answers": len(cases),
        "rates_measured_on": {"answers": len(real), "bad_spans": sum(labels), "good_spans": len(labels) - sum(labels)},
    }
    return Calibration(
        name="shipped",
        models=dict(models),
        bias=model.bias,
        weights=model.weights,
        policies=policies,
        fitted_on=fitted_on,
    )


def out_of_fold(cases: Sequence[Case], suites: Sequence[str] = (AGENTS, NEW_AGENTS)) -> list[tuple[Case, Model]]:
    def fold(case: Case) -> int:
        return zlib.crc32(f"fold {case.trace.metadata.get('group') or case_of(case.trace)}".encode()) % _FOLDS

    models = [fit_risk([case for case in cases if fold(case) != left_out]) for left_out in range(_FOLDS)]
    return [(case, models[fold(case)]) for case in cases if case.suite in suites]


def fit_risk(cases: Sequence[Case]) -> Model:
    """Twice, since which claim of a faulty sentence is to blame depends on the risks."""
    model = Model(0.0, {"doubt": 1.0})
    for _ in range(2):
        rows = [
            (case.suite, claim.features, is_bad)
            for case in cases
            for claim, is_bad in fitting_claims(
                case.trace.labels, case.report.claims, lambda c, m=model: m.risk(c.features)
            )
        ]
        counts = Counter((suite, is_bad) for suite, _, is_bad in rows)
        weights = [
            _SAY_IN_THE_FIT.get(suite, _OTHERS_SAY)
            * (_SHARE_BAD if is_bad else 1 - _SHARE_BAD)
            / max(counts[suite, is_bad], 20)
            for suite, _, is_bad in rows
        ]
        names = sorted({*rows[0][1], *_PRIOR.weights})
        model = fit_logistic(
            [row[1] for row in rows],
            [row[2] for row in rows],
            weights,
            prior=_PRIOR,
            names=names,
            spread=_SPREAD,
            signs=_SIGNS,
        )
    return model


def _operating_points(scored: Sequence[tuple[Case, Model]]) -> list[OperatingPoint]:
    """By rising threshold."""
    spans: dict[bool, list[float]] = {True: [], False: []}
    answers: dict[str | None, list[float]] = {"allow": [], "block": [], None: []}
    for (_, trace, report), model in scored:
        is_unchecked = report.decision == "unavailable"
        answers[trace.answer_label].append(1.0 if is_unchecked else _held_up_to(report.claims, model))
        for label in trace.labels:
            spans[label.label in MUST_HOLD].append(_held_up_to(claims_under(label, report.claims), model))

    def held(risks: list[float], threshold: float) -> float:
        return round(float(np.mean(np.array(risks) >= threshold)), 3)

    return [
        OperatingPoint(
            threshold=threshold,
            miss_rate=round(1 - held(spans[True], threshold), 3),
            false_hold_rate=held(spans[False], threshold),
            clean_answers_allowed=round(1 - held(answers["allow"], threshold), 3),
            bad_answers_stopped=held(answers["block"], threshold),
        )
        for threshold in _THRESHOLDS.tolist()
    ]


def _held_up_to(claims: Sequence[ClaimReport], model: Model) -> float:
    """The highest threshold at which one of them is held."""
    return max(
        (model.risk(claim.features) if claim.if_passed else 1.0 for claim in claims if claim.if_held), default=0.0
    )
