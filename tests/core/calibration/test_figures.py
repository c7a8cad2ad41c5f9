import importlib.util
import json
from pathlib import Path

import pytest

from sourcedesk.core.calibration.figures import figures, intervals
from sourcedesk.core.trace import Trace
from tests.factories import make_report, make_trace
from tests.fakes import light_verifier

BENCHMARKS = Path(__file__).parents[4] / "shared" / "benchmarks"


@pytest.mark.skipif(not BENCHMARKS.exists(), reason="the shared benchmarks are not beside this checkout")
@pytest.mark.parametrize("suite", ["conflation", "lookalike"])
def test_the_figures_are_those_of_the_benchmarks_own_scorer(suite):
    specification = importlib.util.spec_from_file_location("score", BENCHMARKS / "score.py")
    score = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(score)
    contents = score.read(BENCHMARKS / "check" / f"{suite}.jsonl")[:45]
    traces = [Trace.parse(content) for content in contents]
    reports = light_verifier().verify_many(traces)
    expected = score.figures(contents, {report.trace_id: json.loads(report.to_json()) for report in reports})
    assert list(figures(traces, reports)) == list(expected)
    assert figures(traces, reports) == pytest.approx(expected)


def answers(caught, sentences):
    """Every sentence is bad, and an answer's sentences are caught or missed together."""
    text = " ".join(["It is so."] * sentences)
    labels = [{"start": 10 * n, "end": 10 * n + 9, "label": "unsupported"} for n in range(sentences)]
    traces = [make_trace(answer=text, labels=labels) for _ in caught]
    verdicts = [["unsupported" if held else "supported"] for held in caught]
    return traces, list(map(make_report, traces, verdicts))


def test_more_claims_in_the_same_answers_do_not_narrow_an_interval():
    caught = [True] * 15 + [False] * 5
    low, high = intervals(*answers(caught, 1))["caught"]
    assert low < 0.65 < 0.85 < high
    assert intervals(*answers(caught, 8))["caught"] == (low, high)


def test_a_perfect_score_on_a_few_answers_is_not_reported_as_certain():
    assert intervals(*answers([True] * 5, 2))["caught"] == pytest.approx((0.478, 1), abs=1e-3)
