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
        ("The shelf's material is glass.", {"item": "Shelf", "room": "hall", "material": "oak"}, "says oak for material"),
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
