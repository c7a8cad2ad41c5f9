import pytest

from sourcedesk.core.claims.model_split import split_sentence
from sourcedesk.core.options import VerifierOptions
from tests.core.repair.cases import Replying
from tests.factories import make_trace
from tests.fakes import light_verifier


def test_statements_map_back_to_spans_that_cover_the_sentence():
    sentence = "Mara takes 15 mg daily and weighs 61 kg, but she has no allergies."
    reply = "1. Mara takes 15 mg daily.\n2. Mara weighs 61 kg.\n3. Mara has no allergies."
    claims = split_sentence(Replying(reply), sentence, "")
    assert [(sentence[start:end], statement) for start, end, statement in claims] == [
        ("Mara takes 15 mg daily", "Mara takes 15 mg daily."),
        ("and weighs 61 kg,", "Mara weighs 61 kg."),
        ("but she has no allergies.", "Mara has no allergies."),
    ]


def test_a_pronoun_may_be_resolved_from_the_context():
    claims = split_sentence(Replying("The parcel weighs 4 kg."), "It weighs 4 kg.", "The parcel left on Monday.")
    assert claims == [(0, 15, "The parcel weighs 4 kg.")]


@pytest.mark.parametrize(
    ("sentence", "reply"),
    [
        ("The fee is $5 and the tax is $2.", "The fee is $5."),
        ("The fee is $5 and the tax is $2.", "The fee is $2.\nThe tax is $5."),
        ("The fee is $5 and the tax is $2.", "The fee is $5.\nThe tax is $2.\nThe total is $7."),
        ("The dose is 45 mg.", "The dose is 15 mg."),
        ("The dose is 45 mg.", "The dose is 45 mcg."),
        ("The dose is 2.5 mg.", "The dose is 25 mg."),
        ("The balance is -$40.", "The balance is $40."),
        ("The dose is 45 mg.", "The dose is not 45 mg."),
        ("The plan isn't refundable.", "The plan is refundable."),
        ("She has no fever, cough and rash.", "She has no fever.\nShe has cough.\nShe has rash."),
        ("Nobody called, but the fee was paid.", "Nobody called.\nNobody paid the fee was paid."),
        ("If it rains, the match is off.", "If it rains.\nThe match is off."),
        ("According to the chart, the dose is 5 mg.", "The dose is 5 mg."),
        ("The dose is 45 mg.", "Sure! Here are the statements."),
        ("The dose is 45 mg.", ""),
    ],
)
def test_a_reply_that_drops_adds_or_moves_something_is_unusable(sentence, reply):
    assert split_sentence(Replying(reply), sentence, "The dose was 15 mg in May.") is None


def model_with_one_reply():
    return Replying("The Pro plan includes a refund window.\nThe Pro plan includes a pony.")


def test_the_verifier_checks_the_models_claims_and_the_rules_take_over_where_they_do_not_map_back():
    model = f"python:{__name__}:model_with_one_reply"
    verifier = light_verifier(VerifierOptions(claim_splitter="language_model", language_model=model))
    report = verifier.verify(make_trace(answer="The Pro plan includes a refund window and a pony. The fee is $5."))
    assert [claim.text for claim in report.claims] == [
        "The Pro plan includes a refund window.",
        "The Pro plan includes a pony.",
        "The fee is $5.",
    ]
    assert report.verifier.models["splitter"] == model


def test_the_setting_needs_a_model():
    report = light_verifier(VerifierOptions(claim_splitter="language_model")).verify(make_trace())
    assert (report.decision, "no language_model is set" in report.error) == ("unavailable", True)
