from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sourcedesk.core.claims.split import split_claims


def statements(answer):
    return [claim.text for claim in split_claims(answer) if not claim.not_a_claim]


def test_a_compound_sentence_is_cut_and_keeps_its_subject():
    assert statements("The Pro plan costs $20 and includes phone support.") == [
        "The Pro plan costs $20",
        "The Pro plan includes phone support.",
    ]


def test_a_clause_about_an_act_is_a_claim_of_its_own():
    assert statements("The seat cannot be moved, and changing the guest's name is not allowed.") == [
        "The seat cannot be moved",
        "changing the guest's name is not allowed.",
    ]


def test_a_condition_is_not_cut_from_what_it_governs():
    sentence = "If the box is unopened and the receipt is kept, the refund is full."
    assert statements(sentence) == [sentence]


def test_a_pronoun_is_resolved():
    assert statements("Nia Brandt is in ward 4. She takes Corvex.")[1] == "Nia Brandt takes Corvex."


def test_a_pronoun_is_not_given_to_a_doctor_where_it_may_mean_the_patient():
    answer = "Dr. Quill signed the order. She takes Corvex."
    assert "Quill" not in statements(answer)[-1]


def test_a_thing_that_opens_a_sentence_is_not_taken_for_a_person():
    assert statements("Tavrin is not safe here. He has no allergies.")[1] == "He has no allergies."


def test_a_numbered_heading_keeps_its_words():
    assert split_claims("1. **Option 1:**\n   - Colour: grey")[0].text == "Option 1:"


def test_a_bold_lead_in_ends_with_its_list():
    assert [len(claim.scopes) for claim in split_claims("**Costs:**\n- Rent is $9.\n\nKeys are due.")] == [0, 1, 0]


def test_a_bullet_takes_its_subject_from_the_line_above():
    assert statements("### Order K-2\n- Status: shipped")[-1] == "Order K-2: Status: shipped"


@pytest.mark.parametrize(
    ("lead_in", "subject"),
    [
        ("Here are the details:", ""),
        ("Here is what I found:", ""),
        ("Here's a summary of your order K-2:", "order K-2: "),
        ("Below is the proposed change:", "proposed change: "),
        ("Here is what Imke ordered:", "what Imke ordered: "),
    ],
)
def test_words_that_only_present_a_list_are_not_its_subject(lead_in, subject):
    assert statements(f"{lead_in}\n- Status: shipped")[-1] == f"{subject}Status: shipped"


def test_a_field_is_about_the_thing_that_its_list_identifies():
    assert statements("- Item: 6041724\n- Price: $9")[-1] == "Item 6041724: Price: $9"


def test_a_table_row_takes_its_column_names():
    assert statements("| Drug | Dose |\n|---|---|\n| Tavrin | 15 mg |") == ["Drug: Tavrin; Dose: 15 mg"]


def test_abbreviations_and_decimals_end_no_sentence():
    assert len(split_claims("Dr. Quill ordered 2.5 mg b.i.d. for Mr. Oduya.")) == 1


def test_a_unit_ends_its_sentence():
    assert len(split_claims("The ratio is 620 mg/g. Tavrin lowers it.")) == 2


def test_a_month_that_is_no_abbreviation_ends_its_sentence():
    assert statements("The lease ends in May. Keys are due then.") == ["The lease ends in May.", "Keys are due then."]


@pytest.mark.parametrize(
    "sentence",
    [
        "Good morning, Ilse!",
        "Would you like me to book it?",
        "Let me know if you need anything else.",
        "Sorry, I can't help with that.",
    ],
)
def test_conversation_stays_visible_and_is_no_claim(sentence):
    (claim,) = split_claims(sentence)
    assert claim.not_a_claim


@pytest.mark.parametrize(
    "sentence",
    [
        "I have issued your refund.",
        "Would you like me to refund the $40?",
        "Would you like a new card, since the old one is blocked?",
        "If you'd like to appeal, forms go to the registrar.",
        "Yes, it is.",
    ],
)
def test_a_fact_inside_conversation_is_checked(sentence):
    assert statements(sentence)


FRAGMENTS = st.sampled_from(
    [
        *"\n\n|#-*`[]():;.,?\t ",
        "**",
        "\n```\n",
        "---",
        "and ",
        "but ",
        "It is ",
        "The fee was $5",
        "Dr. Ames ",
        "über",
        "药",
    ]
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(FRAGMENTS, max_size=30).map("".join))
def test_no_word_of_an_answer_is_skipped(answer):
    claims = split_claims(answer)
    covered = {at for claim in claims for at in range(claim.start, claim.end)}
    left_out = "".join(" " if at in covered or not c.isalnum() else c for at, c in enumerate(answer))
    assert set(left_out.split()) <= {"and", "but"}
    assert all(one.end <= other.start for one, other in pairwise(claims))
