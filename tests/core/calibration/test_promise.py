import numpy as np
import pytest
from scipy.stats import binom

from sourcedesk.core.calibration.promise import (
    ALWAYS_HELD,
    HIGHEST_THRESHOLD,
    NEVER_HELD,
    BadClaims,
    Promise,
    UnsupportedRateError,
)


def independent(scores):
    return BadClaims(np.array(scores, dtype=float), np.arange(len(scores)), np.ones(len(scores)))


def test_the_threshold_is_the_conformal_quantile_for_independent_claims():
    bad = independent(np.arange(1, 100) / 200)
    assert bad.threshold(Promise(max_miss_rate=0.05)) == 5 / 200


def test_the_binomial_bound_allows_exactly_the_misses_that_a_binomial_test_does():
    threshold = independent(np.arange(1, 201) / 400).threshold(Promise(max_miss_rate=0.1, confidence=0.9))
    missed = round(threshold * 400) - 1
    assert binom.cdf(missed, 200, 0.1) <= 0.1 < binom.cdf(missed + 1, 200, 0.1)


@pytest.mark.parametrize(("confidence", "needed"), [(None, 19), (0.95, 59)])
def test_a_refusal_names_the_number_of_labels_that_does_suffice(confidence, needed):
    promise = Promise(max_miss_rate=0.05, confidence=confidence)
    with pytest.raises(UnsupportedRateError, match=f"At least {needed - 10} more labelled bad claims"):
        independent([0.5] * 10).threshold(promise)
    with pytest.raises(UnsupportedRateError):
        independent([0.5] * (needed - 1)).threshold(promise)
    assert independent([0.5] * needed).threshold(promise) == 0.5


def test_labels_with_no_bad_claim_support_no_promise():
    with pytest.raises(UnsupportedRateError, match="no bad claim; at least 19 more"):
        BadClaims(np.array([]), np.array([], dtype=int), np.ones(50)).threshold(Promise(max_miss_rate=0.05))


def test_claims_that_no_threshold_can_hold_use_up_the_allowance():
    scores = np.arange(1, 98) / 200
    assert independent([NEVER_HELD] * 2 + [*scores]).threshold(Promise(max_miss_rate=0.05)) == 3 / 200
    with pytest.raises(UnsupportedRateError, match="6 of the 103 pass whatever the threshold"):
        independent([NEVER_HELD] * 6 + [*scores]).threshold(Promise(max_miss_rate=0.05))


def test_a_generous_rate_still_holds_what_is_almost_surely_bad():
    bad = independent([0.1] + [ALWAYS_HELD] * 50)
    assert bad.threshold(Promise(max_miss_rate=0.3)) == HIGHEST_THRESHOLD


def test_bad_claims_of_one_answer_count_as_one():
    assert BadClaims(np.full(60, 0.5), np.arange(60) // 3, np.ones(20)).effective_count == pytest.approx(20)


def test_heavy_spot_checks_limit_the_count_even_when_they_found_nothing():
    weights = np.array([1.0] * 100 + [20.0] * 10)
    assert BadClaims(np.full(100, 0.5), np.arange(100), weights).effective_count == pytest.approx(5)
