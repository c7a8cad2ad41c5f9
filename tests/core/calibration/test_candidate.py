import dataclasses

import numpy as np
import pytest

from sourcedesk.core.calibration import fitting
from sourcedesk.core.calibration.candidate import fit_candidate, preview
from sourcedesk.core.calibration.held_out import HeldOut
from sourcedesk.core.calibration.labelled import Example, Sampling
from sourcedesk.core.calibration.model import Calibration
from sourcedesk.core.calibration.promise import Promise, UnsupportedRateError
from sourcedesk.core.errors import CalibrationError
from sourcedesk.core.trace import Label
from sourcedesk.core.verify.decision import decide_claim
from tests.core.calibration.synthetic import (
    BORDER,
    SHIPPED,
    STRONGEST,
    claim,
    example,
    features_for,
    population,
    true_miss_rate,
)

RESAMPLES = 200


def fit(examples):
    return fit_candidate(examples, SHIPPED, "balanced", SHIPPED.models)


def sampled(examples, kind, probability=None):
    return [dataclasses.replace(e, sampling=Sampling(kind=kind, probability=probability)) for e in examples]


def as_a_desk_would(examples, random, spot_checks=0.06, held_samples=0.18):
    labelled = []
    for one, draw in zip(examples, random.random(len(examples)), strict=True):
        held = any(c.held for c in one.claims)
        kind, share = ("held_sample", held_samples) if held else ("spot_check", spot_checks)
        if draw < share:
            labelled += sampled([one], kind, share)
    return labelled


@pytest.fixture(scope="module")
def answers():
    return population(1500)


@pytest.fixture
def quick_start(monkeypatch):
    """The shipped calibration with only the feature that these answers have, and two folds, so that a fit is quick."""
    start = SHIPPED.revised(weights={STRONGEST: SHIPPED.weights[STRONGEST]})
    monkeypatch.setattr(fitting, "shipped_calibration", lambda: start)
    monkeypatch.setattr(fitting, "FOLDS", 2)
    return start


@pytest.mark.parametrize("biased", [False, True])
def test_the_promise_holds_as_often_as_each_method_says(answers, quick_start, biased):
    random = np.random.default_rng(1)
    on_average, bounded = [], []
    for _ in range(RESAMPLES):
        if biased:
            labelled = as_a_desk_would(answers, random)
        else:
            labelled = [answers[index] for index in random.choice(len(answers), 120, replace=False)]
        candidate = fit_candidate(labelled, quick_start, "balanced", SHIPPED.models)
        for confidence, found in ((None, on_average), (0.9, bounded)):
            promised = candidate.promising(Promise(max_miss_rate=0.2, confidence=confidence))
            found.append(true_miss_rate(answers, promised.calibration))
    assert 0.12 < np.mean(on_average) <= 0.2 + 2 * np.std(on_average) / RESAMPLES**0.5
    assert np.mean(np.array(bounded) <= 0.2) >= 0.9


def test_sampling_weights_undo_the_bias_towards_held_answers(answers):
    labelled = as_a_desk_would(answers, np.random.default_rng(0), spot_checks=0.25, held_samples=1)
    truth = true_miss_rate(answers, SHIPPED)
    weighted = preview(SHIPPED, labelled, SHIPPED, "balanced").comparison()[0].misses
    unweighted = preview(SHIPPED, sampled(labelled, "imported"), SHIPPED, "balanced").comparison()[0].misses
    assert weighted.low < truth < weighted.high
    assert unweighted.value < truth


def test_too_few_spot_checks_give_weights_but_no_miss_rate(answers):
    labelled = sampled(answers[:200], "queue") + sampled(answers[200:203], "spot_check", 0.05)
    candidate, why = fit(labelled).with_default_promise()
    assert "too few spot checks to estimate misses: 3 reviewed, and at least 7 more" in why
    assert candidate.promise is None
    assert candidate.comparison()[1].misses is None
    assert candidate.calibration.policies["balanced"].miss_rate is None
    with pytest.raises(UnsupportedRateError, match="too few spot checks"):
        candidate.promising(Promise(max_miss_rate=0.5))


def test_spot_checks_alone_give_no_miss_rate(answers):
    with pytest.raises(UnsupportedRateError, match="too few sampled held answers"):
        fit(sampled(answers[:200], "spot_check", 0.05)).promising(Promise(max_miss_rate=0.5))


def test_ordinary_reviews_do_not_count_towards_the_promise(answers):
    labelled = answers[:10] + sampled(answers[10:400], "queue")
    with pytest.raises(UnsupportedRateError, match="more labelled bad claims"):
        fit(labelled).promising(Promise(max_miss_rate=0.05))


def test_a_few_spot_checks_do_not_drown_imported_labels(answers):
    imported = answers[:150]
    drawn = sampled(answers[150:160], "spot_check", 0.05) + sampled(answers[160:170], "held_sample", 0.05)
    alone, together = (fit(labelled).held_out.bad_claims() for labelled in (imported, imported + drawn))
    assert together.effective_count > alone.effective_count


def test_no_label_is_scored_by_weights_that_saw_its_trace(answers):
    labelled = answers[:40]
    flipped = tuple(label.model_copy(update={"label": "unsupported"}) for label in labelled[0].labels)
    changed = [dataclasses.replace(labelled[0], labels=flipped), *labelled[1:]]
    before, after = fit(labelled).held_out.spans, fit(changed).held_out.spans
    assert [s.candidate for s in before if s.answer == 0] == [s.candidate for s in after if s.answer == 0]
    assert [s.candidate for s in before] != [s.candidate for s in after]


def test_without_a_promise_fifty_labels_keep_the_operating_point(answers):
    rates = [true_miss_rate(answers, fit(answers[n : n + 13]).calibration) for n in range(0, 390, 13)]
    assert np.mean(rates) == pytest.approx(true_miss_rate(answers, SHIPPED), abs=0.02)


def test_labels_on_held_claims_alone_keep_the_load(answers):
    """Ordinary reviews label only what is held. Here they also teach a new feature, which reorders the claims."""
    random, other = (
        np.random.default_rng(0),
        next(name for name in SHIPPED.weights if name != STRONGEST and SHIPPED.weights[name] >= 0),
    )

    def with_telling_feature(one):
        signs = [1 if label.label == "unsupported" else -1 for label in one.labels]
        values = random.normal(signs, 2).tolist()
        logits = [SHIPPED.weights[STRONGEST] * c.features[STRONGEST] + SHIPPED.bias for c in one.claims]
        claims = [
            c.model_copy(update={"features": features_for(logit - SHIPPED.weights[other] * value) | {other: value}})
            for c, logit, value in zip(one.claims, logits, values, strict=True)
        ]
        held = [label for label, c in zip(one.labels, one.claims, strict=True) if c.held]
        return dataclasses.replace(one, claims=tuple(claims), labels=tuple(held))

    reviewed = [one for one in map(with_telling_feature, answers[:300]) if one.labels]
    calibration = fit(sampled(reviewed, "queue")).calibration
    claims = [c for one in reviewed for c in one.claims]
    held = sum(decide_claim(c, calibration, "balanced").held for c in claims)
    assert held == pytest.approx(sum(c.held for c in claims), rel=0.05)


def test_labels_cannot_turn_a_sign_of_a_fault_into_a_reason_to_pass():
    backwards = [example(n, [(4, False), (-4, True)]) for n in range(300)]
    weight = fit(backwards).calibration.weights[STRONGEST]
    assert 0 <= weight / SHIPPED.weights[STRONGEST] < 0.1


def test_a_lower_rate_costs_more_reviews_and_strict_is_stricter(answers):
    candidate = fit(answers[:300])
    careful, easy = (candidate.promising(Promise(max_miss_rate=rate)) for rate in (0.05, 0.3))
    assert careful.comparison()[1].reviews.value > easy.comparison()[1].reviews.value + 0.1
    assert easy.calibration.policies["strict"].threshold < easy.calibration.policies["balanced"].threshold


def test_the_preview_counts_what_decide_claim_would_do():
    claims = (
        claim(0, 9, -9, if_passed=None),
        claim(10, 19, 9, if_held=None),
        claim(20, 29, 9),
        claim(30, 39, -9),
    )
    labels = tuple(Label(start=start, end=start + 9, label="contradicted") for start in range(0, 50, 10))
    held_out = preview(SHIPPED, [Example("a", labels, claims, Sampling())], SHIPPED, "balanced").held_out
    decided = [decide_claim(c, SHIPPED, "balanced").held for c in claims]
    assert [span.candidate >= held_out.current_threshold for span in held_out.spans] == [*decided, False]
    assert held_out.rates("candidate", held_out.current_threshold).misses.value == 3 / 5


def test_a_candidate_survives_being_stored_as_json(answers):
    candidate = fit(answers[:100]).promising(Promise(max_miss_rate=0.1))
    assert Calibration.from_json(candidate.calibration.to_json()).id == candidate.calibration.id
    restored = HeldOut.model_validate_json(candidate.held_out.model_dump_json())
    assert restored.rates("candidate", candidate.threshold) == candidate.comparison()[1]


def test_changed_claims_list_new_misses_first():
    labelled = [example("a", [(-1, False), (2, False), (2, True), (9, True)])]
    current = SHIPPED.revised(policies={name: {"threshold": 0.5} for name in ("balanced", "strict")})
    held_out = preview(SHIPPED, labelled, current, "balanced").held_out
    changes = held_out.changes(0.95)
    assert [(change, [span.start for span in spans]) for change, spans in changes.items()] == [
        ("missed", [20]),
        ("freed", [10]),
    ]
    assert list(held_out.changes(0.1)) == ["falsely_held"]


def test_a_handful_of_labels_is_refused(answers):
    with pytest.raises(CalibrationError, match="8 labelled claims, too few"):
        fit(answers[:2])


def test_labels_of_one_class_still_give_a_usable_calibration():
    candidate, why = fit([example(n, [(-3 + n / 10, False)]) for n in range(20)]).with_default_promise()
    assert "no bad claim" in why
    assert true_miss_rate([example("bad", [(6, True)])], candidate.calibration) == 0


def test_rates_for_whole_answers_are_kept_where_a_random_sample_has_enough_of_each_kind():
    def measured(examples):
        return fit_candidate(examples, SHIPPED, "balanced", SHIPPED.models).calibration.policies["balanced"]

    kinds = [(BORDER - 6, False)] * 30 + [(BORDER + 6, False)] * 10 + [(BORDER + 6, True)] * 18
    kinds += [(BORDER - 6, True)] * 2
    examples = [example(number, [claim]) for number, claim in enumerate(kinds)]
    point = measured(examples)
    assert (point.clean_answers_allowed, point.bad_answers_stopped) == (0.75, 0.9)
    assert measured(examples[:45]).bad_answers_stopped is None
    reviewed = [example(number, [claim], Sampling(kind="queue")) for number, claim in enumerate(kinds)]
    assert measured(reviewed).clean_answers_allowed is None
