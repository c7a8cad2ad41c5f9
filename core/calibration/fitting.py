"""Fit a team's weights, and score every label with weights that never saw its trace."""

from collections.abc import Sequence

from threadpoolctl import threadpool_limits

from sourcedesk.core.calibration.held_out import HeldOut, ScoredAnswer, ScoredSpan
from sourcedesk.core.calibration.labelled import Example
from sourcedesk.core.calibration.logistic import Model, fit_logistic
from sourcedesk.core.calibration.matching import claims_under, fitting_claims
from sourcedesk.core.calibration.model import Calibration, shipped_calibration
from sourcedesk.core.calibration.promise import ALWAYS_HELD, NEVER_HELD
from sourcedesk.core.report import ClaimReport, Policy

FOLDS = 10
_SPREAD = 0.2


def model_of(calibration: Calibration) -> Model:
    return Model(calibration.bias, calibration.weights)


def cross_fit(examples: Sequence[Example]) -> tuple[Model, list[Model]]:
    """The model of all examples, and for each example a model of the other folds.

    The start is always the shipped calibration. The one in force may have been fitted on these same labels, and
    would carry them into every fold.
    """
    prior = model_of(shipped_calibration())
    # Labels may show that a feature means little, but never turn a sign of a fault into a reason to pass a claim.
    signs = {name: -1 if weight < 0 else 1 for name, weight in prior.weights.items()}
    position = {key: index for index, key in enumerate(sorted({example.key for example in examples}))}
    folds = [position[example.key] % FOLDS for example in examples]
    # The root is a compromise: full weights would let a few samples drown all the labels of ordinary reviews, which
    # are chosen by risk and so say just as much about how risk depends on features. Rates use the full weights.
    rows = [
        (fold, claim.features, bad, example.sampling.weight**0.5)
        for fold, example in zip(folds, examples, strict=True)
        for claim, bad in fitting_claims(example.labels, example.claims, lambda claim: _risk(claim, prior))
    ]

    def without(left_out: int | None) -> Model:
        kept = [row for row in rows if row[0] != left_out]
        features, bad, weights = [row[1] for row in kept], [row[2] for row in kept], [row[3] for row in kept]
        return fit_logistic(features, bad, weights, prior=prior, spread=_SPREAD, signs=signs)

    # On matrices this small, BLAS threads spend several times longer waiting for each other than working.
    with threadpool_limits(1, "blas"):
        by_fold = {fold: without(fold) for fold in set(folds)}
        return without(None), [by_fold[fold] for fold in folds]


def score_held_out(
    current: Calibration,
    policy: Policy,
    before: Sequence[Example],
    after: Sequence[Example],
    final: Model,
    models: Sequence[Model],
) -> HeldOut:
    """`before` and `after` are the same traces, with the claims of the current and of the candidate's models.

    Labels are scored by `models`, one for each trace. The load needs no label, so it is that of the `final` model.
    """
    answers, spans = [], []
    for index, (old, new, model) in enumerate(zip(before, after, models, strict=True)):
        was, now = _Scored(old.claims, model_of(current)), _Scored(new.claims, model)
        load = was.each(old.claims), _Scored(new.claims, final).each(new.claims)
        judged = new.right_decision, now.score(new.claims)
        answers.append(ScoredAnswer(new.key, new.sampling.kind, new.sampling.weight, *load, *judged))
        for label in new.labels:
            old_claims, new_claims = claims_under(label, old.claims), claims_under(label, new.claims)
            scores = was.score(old_claims), now.score(new_claims), was.risk(old_claims), now.risk(new_claims)
            spans.append(ScoredSpan(index, label.start, label.end, label.label, *scores))
    return HeldOut(
        current_id=current.id,
        current_policy=policy,
        current_thresholds={name: point.threshold for name, point in current.policies.items()},
        answers=tuple(answers),
        spans=tuple(spans),
    )


def _risk(claim: ClaimReport, model: Model) -> float:
    return round(model.risk(claim.features), 6) if claim.features else claim.risk


class _Scored:
    """One answer's claims under one model."""

    def __init__(self, claims: Sequence[ClaimReport], model: Model) -> None:
        self._risks = {id(claim): _risk(claim, model) for claim in claims}

    def each(self, claims: Sequence[ClaimReport]) -> tuple[float, ...]:
        return tuple(self.score([claim]) for claim in claims)

    def risk(self, claims: Sequence[ClaimReport]) -> float:
        return max((self._risks[id(claim)] for claim in claims), default=0.0)

    def score(self, claims: Sequence[ClaimReport]) -> float:
        """The highest threshold at which `decide_claim` holds one of them."""
        if any(claim.if_passed is None for claim in claims):
            return ALWAYS_HELD
        return max((self._risks[id(claim)] for claim in claims if claim.if_held), default=NEVER_HELD)
