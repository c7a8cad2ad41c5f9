import pytest

from sourcedesk.core.calibration.labelled import Labelled, Scores
from sourcedesk.core.calibration.split import hold_out
from sourcedesk.core.errors import InputError
from sourcedesk.core.report import VerifierInfo
from sourcedesk.core.trace import Trace
from tests.core.calibration.synthetic import SHIPPED, claim

GIVEN = {"start": 0, "end": 4, "label": "supported", "origin": "person"}
INFERRED = {"start": 5, "end": 9, "label": "supported", "origin": "inferred"}


def exported(**notes):
    trace = Trace.parse({"answer": "Four more words.", "labels": [GIVEN]})
    verifier = VerifierInfo(version="1", models=SHIPPED.models, calibration="c", policy="balanced", threshold=0.5)
    scores = Scores(fingerprint=trace.fingerprint, decision="allow", verifier=verifier, claims=(claim(0, 4),))
    return trace.to_dict() | {"sourcedesk": {"scores": scores.model_dump(), **notes}}


def test_stored_scores_serve_only_the_same_text_and_models():
    labelled = Labelled.of(Trace.parse(exported()))
    assert labelled.stored_example(SHIPPED.models).claims == (claim(0, 4),)
    assert labelled.stored_example(SHIPPED.models | {"nli": "another"}) is None
    assert Labelled.of(Trace.parse(exported() | {"answer": "Five more words."})).stored_example(SHIPPED.models) is None


def test_inferred_labels_are_left_out_unless_asked_for():
    trace = Trace.parse(exported(inferred_labels=[INFERRED]))
    assert [label.start for label in Labelled.of(trace).trace.labels] == [0]
    assert [label.start for label in Labelled.of(trace, include_inferred=True).trace.labels] == [0, 5]
    assert not Labelled.of(Trace.parse({"answer": "Four more words.", "labels": [INFERRED]})).trace.labels


def test_reviewers_labels_without_their_notes_are_not_taken_for_a_random_sample():
    assert Labelled.of(Trace.parse({"answer": "Four.", "labels": [GIVEN]})).sampling.kind == "queue"


def test_an_impossible_sampling_probability_is_refused():
    with pytest.raises(InputError, match=r"sampling\.probability"):
        Labelled.of(Trace.parse(exported(sampling={"kind": "spot_check", "probability": 0})))


def labelled_trace(number, evidence, kind="imported"):
    notes = {"sampling": {"kind": kind}}
    calls = [{"tool": "t", "output": evidence}]
    return Labelled.of(Trace.parse({"answer": f"Answer {number}", "tool_calls": calls, "sourcedesk": notes}))


def test_answers_over_the_same_evidence_stay_on_one_side():
    training, held_out = hold_out([labelled_trace(n, n // 3) for n in range(60)], 0.4)
    assert (len(training), len(held_out)) == (36, 24)
    assert not {t.trace.tool_calls[0].output for t in training} & {t.trace.tool_calls[0].output for t in held_out}


def test_random_samples_are_held_out_first_unless_the_adapter_has_seen_them():
    traces = [labelled_trace(n, n, "spot_check" if n < 5 else "queue") for n in range(20)]
    _, held_out = hold_out(traces, 0.25, trained_before={traces[0].key})
    assert {t.key for t in traces[:5]} - {t.key for t in held_out} == {traces[0].key}
