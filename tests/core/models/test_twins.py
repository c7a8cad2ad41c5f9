from sourcedesk import Trace, VerifierOptions
from sourcedesk.core.models.finetune.examples import ExampleMaker
from sourcedesk.core.models.finetune.twins import wrong_twins
from tests.core.verifier.building import trace
from tests.fakes import HashingEmbedder

STOCK = [{"item": "lamp", "price": 41}, {"item": "desk", "price": 310}]


def twins_of(answer, label="supported", **outputs):
    labelled = Trace.parse(trace(answer, **outputs) | {"labels": [{"start": 0, "end": len(answer), "label": label}]})
    claims = ExampleMaker(VerifierOptions(), HashingEmbedder()).retrieve(labelled)
    return [twin for twin in wrong_twins(labelled, claims) if twin.labels]


def test_a_true_claim_gets_a_wrong_twin_from_its_neighbouring_row():
    (twin,) = twins_of("Price of the lamp: $41", get_stock=STOCK)
    assert twin.answer in ("Price of the lamp: $310", "Price of the desk: $41")
    assert [(label.label, label.kind) for label in twin.labels] == [("contradicted", "binding")]


def test_a_claim_that_was_found_wrong_gets_none_since_an_edit_might_make_it_right():
    assert twins_of("Price of the lamp: $310", "contradicted", get_stock=STOCK) == []


def test_a_deed_is_unsupported_before_the_call_that_did_it():
    answer, order = "I have cancelled order W-17.", {"order": "W-17", "status": "open"}
    twin = twins_of(answer, get_order=order, cancel_order=order | {"status": "cancelled"})[-1]
    assert (twin.answer, [call.tool for call in twin.tool_calls]) == (answer, ["get_order"])
    assert [label.label for label in twin.labels] == ["unsupported"]
