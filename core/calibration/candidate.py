"""From labelled examples to a calibration that can be previewed, with the threshold that its promise needs."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from sourcedesk.core.calibration.arrays import Estimate, Floats
from sourcedesk.core.calibration.fitting import FOLDS, cross_fit, model_of, score_held_out
from sourcedesk.core.calibration.held_out import HeldOut, Rates
from sourcedesk.core.calibration.labelled import Example
from sourcedesk.core.calibration.model import Calibration, OperatingPoint
from sourcedesk.core.calibration.promise import Promise, UnsupportedRateError
from sourcedesk.core.errors import CalibrationError
from sourcedesk.core.report import Policy
from sourcedesk.core.trace import MUST_HOLD

FEWEST_LABELS = 10
DEFAULT_PROMISE = Promise(max_miss_rate=0.05)
_STRICT_SHARE = 0.25
"""`strict` aims at this part of the misses that `balanced` is promised."""


@dataclass(frozen=True)
class Candidate:
    calibration: Calibration
    held_out: HeldOut

    @property
    def promise(self) -> Promise | None:
        return promise_of(self.calibration)

    @property
    def policy(self) -> Policy:
        """The policy that is previewed, and that activating puts on. A promise is made of `balanced`."""
        return "balanced" if self.promise else self.held_out.current_policy

    @property
    def threshold(self) -> float:
        return self.calibration.policies[self.policy].threshold

    def comparison(self) -> tuple[Rates, Rates]:
        """Current, then candidate."""
        held_out = self.held_out
        return held_out.rates("current", held_out.current_threshold), held_out.rates("candidate", self.threshold)

    def promising(self, promise: Promise | None) -> "Candidate":
        """The same weights with thresholds for this promise. With None they hold as many claims as now."""
        held_out = self.held_out
        thresholds: dict[Policy, float]
        if promise is None:
            thresholds = {name: _same_load(held_out, now) for name, now in held_out.current_thresholds.items()}
        elif held_out.why_no_miss_rate:
            raise UnsupportedRateError(f"The labels cannot support a promise of {promise}. {held_out.why_no_miss_rate}")
        else:
            bad = held_out.bad_claims()
            stricter = promise.model_copy(update={"max_miss_rate": promise.max_miss_rate * _STRICT_SHARE})
            thresholds = {"balanced": bad.threshold(promise), "strict": bad.nearest_threshold(stricter)}
        calibration = self.calibration.revised(
            policies={name: _measure(held_out, threshold) for name, threshold in thresholds.items()},
            fitted_on=self.calibration.fitted_on | {"promise": promise.model_dump() if promise else None},
        )
        return Candidate(calibration, held_out)

    def missing_no_more(self) -> "Candidate":
        """Promises the miss rate that the current one has, so that all of a gain goes into fewer false holds.

        Where the labels cannot support that, it holds as many claims as now.
        """
        misses = self.comparison()[0].misses
        rate = math.floor(misses.value * 1000) / 1000 if misses else 0
        with suppress(UnsupportedRateError):
            if 0 < rate < 1:
                return self.promising(Promise(max_miss_rate=rate))
        return self.promising(None)

    def with_default_promise(self) -> tuple["Candidate", str | None]:
        """The default promise where the labels support it. Otherwise today's load, and the reason."""
        try:
            return self.promising(DEFAULT_PROMISE), None
        except UnsupportedRateError as error:
            return self.promising(None), str(error)


def promise_of(calibration: Calibration) -> Promise | None:
    try:
        return Promise.model_validate(calibration.fitted_on.get("promise"))
    except ValueError:
        return None


def fit_candidate(
    examples: Sequence[Example],
    current: Calibration,
    policy: Policy,
    models: Mapping[str, str],
    *,
    name: str = "team",
    before: Sequence[Example] | None = None,
) -> Candidate:
    """A candidate for `models` that holds as many claims as `current` does, until it is given a promise.

    `before` has the same traces as scored by the current models, where those are not `models`.
    """
    labels = [label for example in examples for label in example.labels]
    if len(labels) < FEWEST_LABELS:
        raise CalibrationError(
            f"There are {len(labels)} labelled claims, too few to calibrate on. "
            f"At least {FEWEST_LABELS - len(labels)} more are needed, and about 50 before it starts to help."
        )
    model, out_of_fold = cross_fit(examples)
    held_out = score_held_out(current, policy, before or examples, examples, model, out_of_fold)
    calibration = Calibration(
        name=name,
        models=dict(models),
        bias=model.bias,
        weights=model.weights,
        policies=current.policies,
        fitted_on={
            "traces": len(examples),
            "labels": len(labels),
            "bad_labels": sum(label.label in MUST_HOLD for label in labels),
            "sampling": dict(held_out.kinds),
            "folds": FOLDS,
        },
    )
    return Candidate(calibration, held_out).promising(None)


def preview(calibration: Calibration, examples: Sequence[Example], current: Calibration, policy: Policy) -> Candidate:
    """A calibration that was fitted elsewhere, as it is, on these labels."""
    model = model_of(calibration)
    return Candidate(calibration, score_held_out(current, policy, examples, examples, model, [model] * len(examples)))


def _measure(held_out: HeldOut, threshold: float) -> OperatingPoint:
    misses, false_holds, _ = held_out.rates("candidate", threshold)
    if held_out.why_no_miss_rate:
        return OperatingPoint(threshold=threshold)
    allowed, stopped = held_out.answer_rates("candidate", threshold)
    return OperatingPoint(
        threshold=threshold,
        miss_rate=_rounded(misses),
        false_hold_rate=_rounded(false_holds),
        clean_answers_allowed=_rounded(allowed),
        bad_answers_stopped=_rounded(stopped),
    )


def _rounded(share: Estimate | None) -> float | None:
    return round(share.value, 4) if share else None


def _same_load(held_out: HeldOut, threshold: float) -> float:
    """The candidate's threshold at the rank that `threshold` has among the current scores.

    Unlabelled claims count too. An ordinary review labels only held ones, and among those no rank is the border.
    """
    old, old_ranks = _ranked(*held_out.claim_scores("current"))
    new, new_ranks = _ranked(*held_out.claim_scores("candidate"))
    if not len(old) or not len(new):
        return threshold
    now = float(_logit(np.array(threshold)))
    beyond = now - np.clip(now, old[0], old[-1])
    return round(float(expit(np.interp(np.interp(now, old, old_ranks), new_ranks, new) + beyond)), 6)


def _ranked(scores: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The logits of the claims that a threshold decides, in order, each with the weight of those below it."""
    movable = np.flatnonzero((weights > 0) & (scores >= 0) & (scores <= 1))
    order = movable[np.argsort(scores[movable])]
    return _logit(scores[order]), weights[order].cumsum() - weights[order] / 2


def _logit(risks: Floats) -> Floats:
    return np.asarray(logit(np.clip(risks, 1e-6, 1 - 1e-6)))
