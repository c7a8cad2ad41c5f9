import pytest

from benchmarks import loop, operating_points, promise, reviewers
from benchmarks.labelled import Case
from sourcedesk.core.calibration.promise import Promise
from sourcedesk.core.trace import Trace
from sourcedesk.db.reviews.options import ReviewOptions
from tests.core.calibration.synthetic import population
from tests.db.reviewing import labelled_trace
from tests.fakes import LIGHT_MODELS_ENV, light_verifier


@pytest.fixture(scope="module")
def cases():
    traces = [Trace.parse(labelled_trace(number, number % 2)) for number in range(100, 140)]
    return list(map(Case, traces, light_verifier().verify_many(traces)))


def test_a_replay_reviews_exports_calibrates_and_measures(cases, monkeypatch, tmp_path):
    # The replay points the last two at its own desk, and setting them here restores them afterwards.
    for name, value in (LIGHT_MODELS_ENV | {"SOURCEDESK_HOME": str(tmp_path), "SOURCEDESK_DATABASE_URL": ""}).items():
        monkeypatch.setenv(name, value)
    found = loop.replay(cases, loop.Desk(1, 1, (12, 60, 1000)), rate=0.2, seed=0)
    assert list(found) == [(0, False), (12, False), (60, False), (60, True)]
    assert found[60, True]["brier"] < found[0, False]["brier"]


def test_operating_points_are_measured_on_traces_that_the_calibration_never_saw(cases):
    _, _, misses, false_holds, _ = operating_points.operating_point(cases, 0.1)
    assert misses.low <= 0.1
    assert false_holds.value == 0


def test_dropping_the_sampling_weights_shows_in_the_true_miss_rate():
    answers, wanted = population(600), Promise(max_miss_rate=0.2)
    designs = (promise.Design(1500, 0.05, 0.5, records_sampling) for records_sampling in (True, False))
    weighted, unweighted = (promise.miss_rates(answers, design, [wanted], seed=0)[wanted][0] for design in designs)
    assert weighted < unweighted


def test_stand_in_reviewers_label_only_what_is_held(cases):
    no_samples = ReviewOptions(spot_check_share=0, held_sample_share=0)
    reviewed = [reviewers.reviewed(trace, report, no_samples) is not None for trace, report in cases]
    assert reviewed == [report.decision == "block" for _, report in cases]
    assert set(reviewed) == {True, False}
