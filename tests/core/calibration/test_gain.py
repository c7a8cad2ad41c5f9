from dataclasses import replace

import numpy as np
import pytest

from sourcedesk.core.calibration.candidate import fit_candidate
from sourcedesk.core.calibration.gain import advise
from sourcedesk.core.calibration.labelled import Sampling
from sourcedesk.core.calibration.promise import Promise
from tests.core.calibration.synthetic import BORDER, SHIPPED, example


def judged(answers, gap, seed):
    """The same answers, by a judge that puts bad claims `gap` above good ones."""
    noise = np.random.default_rng(seed).normal(BORDER - gap / 2, 1, (answers, 2))
    return [example(number, [(good, False), (bad + gap, True)]) for number, (good, bad) in enumerate(noise)]


def compared(before, after):
    return fit_candidate(after, SHIPPED, "balanced", SHIPPED.models, before=before)


def test_a_better_judge_is_recommended_and_its_gain_goes_into_fewer_false_holds():
    candidate = compared(judged(80, 1.5, 0), judged(80, 4, 1)).missing_no_more()
    current, new = candidate.comparison()
    assert new.misses.value <= current.misses.value
    assert new.false_holds.value < current.false_holds.value / 2
    assert advise(candidate).is_recommended


@pytest.mark.parametrize("gap", [1.5, 0.5])
def test_an_equal_or_worse_judge_is_not(gap):
    assert not advise(compared(judged(80, 1.5, 0), judged(80, gap, 1)).missing_no_more()).is_recommended


def test_a_threshold_that_misses_more_is_not_recommended_however_good_the_judge():
    candidate = compared(judged(80, 3, 0), judged(80, 5, 1)).promising(Promise(max_miss_rate=0.5))
    lenient = {name: {"threshold": 0.999} for name in SHIPPED.policies}
    assert "misses more" in advise(replace(candidate, calibration=SHIPPED.revised(policies=lenient))).reason


def test_a_few_labels_show_nothing():
    assert "too few" in advise(compared(judged(8, 0, 0), judged(8, 9, 1))).reason


def test_lifting_holds_is_no_gain_where_only_ordinary_reviews_could_show_it():
    def advice(kind):
        claims = [(BORDER + 0.5, False), (BORDER + 6, True)]
        answers = [example(number, claims, Sampling(kind=kind)) for number in range(40)]
        candidate = compared(answers, answers)
        threshold = min(span.candidate for span in candidate.held_out.spans if span.label != "supported")
        policies = {name: {"threshold": threshold} for name in SHIPPED.policies}
        return advise(replace(candidate, calibration=SHIPPED.revised(policies=policies)))

    assert advice("imported").is_recommended
    assert not advice("queue").is_recommended
