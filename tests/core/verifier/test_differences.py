import pytest

from sourcedesk import Verifier
from tests.core.verifier.building import trace
from tests.fakes import ContradictingJudge, HashingEmbedder


def denied(answer, output):
    (claim,) = (
        Verifier(embedder=HashingEmbedder(), judge=ContradictingJudge()).verify(trace(answer, lookup=output)).claims
    )
    return claim


@pytest.mark.parametrize(
    ("answer", "output", "quoted"),
    [
        ("The jersey was not shipped.", {"name": "Jersey", "id": 3, "status": "shipped"}, "“shipped” for status"),
        ("The cafe has a terrace and wifi.", {"name": "Cafe", "terrace": True, "wifi": False}, "“false” for wifi"),
        (
            "The shelf's material is glass.",
            {"item": "Shelf", "room": "hall", "material": "oak"},
            "says oak for material",
        ),
    ],
)
def test_the_field_that_the_claim_speaks_of_is_quoted(answer, output, quoted):
    claim = denied(answer, output)
    assert claim.verdict == "contradicted"
    assert quoted in claim.reason


def test_a_field_that_the_claim_is_silent_on_contradicts_nothing():
    claim = denied("She is allergic to penicillin.", {"allergen": "penicillin", "reaction": "rash"})
    assert (claim.verdict, claim.unsure) == ("unsupported", True)


def test_a_sentence_does_not_contradict_its_own_quotation():
    sentence = "The fleet had 24 vessels in service."
    assert denied(f'The filing says: "{sentence}"', sentence).unsure
    assert denied("The fleet had no vessels in service.", sentence).verdict == "contradicted"


@pytest.mark.parametrize(
    ("answer", "output", "said", "instead"),
    [
        ("Gift wrap: yes", {"item": "Kettle", "gift_wrap": False, "total": 40}, "yes", "no"),
        ("The kettle is out of stock.", {"name": "Kettle", "in_stock": True}, "out of stock", "in stock"),
        (
            "Kettle: Finish - Matte, Size - Large",
            {"name": "Kettle", "finish": "gloss", "size": "large"},
            "Matte",
            "gloss",
        ),
        ("Rents edged up to 3.1% in May.", "Rents edged down to 3.1% in May.", "up", "down"),
    ],
)
def test_the_words_that_differ_are_marked_with_what_would_agree(answer, output, said, instead):
    claim = denied(answer, output)
    assert claim.verdict == "contradicted"
    assert answer[claim.mismatches[0].start : claim.mismatches[0].end] == said
    assert claim.rivals[0].expected == instead


@pytest.mark.parametrize(
    ("answer", "output"),
    [
        ("The kettle went into your cart with a ribbon.", {"name": "Kettle", "cart_total": 40}),
        ("The parcel was moved to the Leeds depot.", {"parcel": "P-17", "depot": "Leeds", "status": "confirmed"}),
        ("The return label fee is $0.", {"return_label_fee": 0, "return_label_issued": False}),
    ],
)
def test_a_field_that_only_shares_a_word_with_the_claim_is_not_quoted(answer, output):
    assert denied(answer, output).unsure


def test_a_source_that_was_cut_short_still_contradicts_with_what_it_has():
    call = {"tool": "get_alerts", "output": {"area": "Dorset", "severity": "Moderate"}, "gap": "truncated"}
    answer = "According to the alert record, the severity is Extreme."
    verifier = Verifier(embedder=HashingEmbedder(), judge=ContradictingJudge())
    (claim,) = verifier.verify({"answer": answer, "tool_calls": [call]}).claims
    assert (claim.verdict, "Moderate" in claim.reason) == ("contradicted", True)
