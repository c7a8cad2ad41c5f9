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


ROOMS = [
    {"room": "Garden suite", "floor": 1, "nightly_rate": 180, "deposit": 60},
    {"room": "Tower loft", "floor": 6, "nightly_rate": 240, "deposit": 90},
]
BOOKING = {"guest": "Noor Haddad", "arrival": "2025-03-04", "departure": "2025-03-09", "host": "Piet Lund"}


@pytest.mark.parametrize(
    ("answer", "output", "said", "instead"),
    [
        ("The nightly rate of the Tower loft is $180.", ROOMS, "$180", "240"),
        ("The Garden suite has a nightly rate of $180 and a deposit of $90.", ROOMS, "$90", "60"),
        ("Noor Haddad's departure is on March 4.", BOOKING, "March 4", "2025-03-09"),
    ],
)
def test_the_rest_of_the_claim_points_to_the_value_that_was_meant(answer, output, said, instead):
    likeliest = max(denied(answer, output).rivals, key=lambda rival: rival.chance or 0)
    assert (answer[likeliest.start : likeliest.end], likeliest.expected) == (said, instead)
    assert likeliest.chance > 0.5


def test_no_other_value_is_likely_for_a_right_claim():
    claim = denied("The Tower loft has a nightly rate of $240 and a deposit of $90.", ROOMS)
    assert (claim.unsure, claim.rivals) == (True, ())
