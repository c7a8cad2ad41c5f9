import numpy as np
import pytest
from scipy.special import expit

from sourcedesk.core.calibration.logistic import Model, fit_logistic
from sourcedesk.core.calibration.matching import fitting_claims
from sourcedesk.core.trace import Label
from tests.core.calibration.synthetic import claim

PRIOR = Model(-1.0, {"a": 2.0, "b": 0.0})


def draw(count, seed=0):
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(2, count))
    rows = [{"a": x, "b": y} for x, y in zip(a, b, strict=True)]
    return rows, list(random.random(count) < expit(0.5 + a - 2 * b))


def test_many_labels_overrule_the_prior():
    model = fit_logistic(*draw(8000), prior=PRIOR)
    assert [model.bias, *model.weights.values()] == pytest.approx([0.5, 1, -2], abs=0.15)


def test_few_labels_move_it_only_a_little():
    model = fit_logistic(*draw(8), prior=PRIOR)
    assert -0.5 < model.weights["b"] < 0
    assert model.weights["a"] > 1


def test_only_the_ratios_of_the_weights_matter():
    rows, bad = draw(50)
    weights = np.linspace(1, 5, 50)
    small, large = (fit_logistic(rows, bad, weights * scale, prior=PRIOR) for scale in (1, 1000))
    assert small.weights == pytest.approx(large.weights, abs=1e-4)
    assert small.weights != pytest.approx(fit_logistic(rows, bad, prior=PRIOR).weights, abs=1e-3)


def test_a_sign_can_be_kept():
    assert fit_logistic(*draw(500), spread=1, signs={"b": 1}).weights["b"] == 0


def test_a_bad_sentence_is_pinned_on_its_riskiest_claim_and_a_good_one_on_all():
    claims = [claim(0, 4, -2), claim(5, 9, 3), claim(10, 14, 1), claim(15, 19, -1), claim(20, 24, features={})]
    labels = [Label(start=0, end=9, label="contradicted"), Label(start=10, end=24, label="supported")]
    assert [(c.start, bad) for c, bad in fitting_claims(labels, claims)] == [(5, True), (10, False), (15, False)]
