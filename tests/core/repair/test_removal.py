"""Whatever mentions penguins is held, so that these tests depend on no model's verdicts."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sourcedesk.core.claims.split import split_claims
from sourcedesk.core.repair.edits import apply_edits
from sourcedesk.core.repair.removal import removals
from sourcedesk.core.report import ClaimReport
from tests.core.repair.cases import first_draft
from tests.factories import make_report, make_trace


def without_penguins(answer, drop_unsure=True, fault="unsupported"):
    claims = []
    for claim in split_claims(answer):
        words = answer[claim.start : claim.end].lower()
        held = any(word in words for word in ("penguin", "perhaps", "gossip", "hardly"))
        verdict = fault if held else "not_a_claim" if claim.not_a_claim else "supported"
        verdict = "wrong_source" if "gossip" in words else "contradicted" if "hardly" in words else verdict
        span = {"start": claim.start, "end": claim.end, "text": claim.text, "unsure": "perhaps" in words}
        claims.append(
            ClaimReport(**span, verdict=verdict, held=held, risk=0.3 if "hardly" in words else held, reason="Why.")
        )
    trace = make_trace(answer=answer, question="")
    draft = first_draft(trace, make_report(trace, claims=tuple(claims)), drop_unsure=drop_unsure)
    return apply_edits(answer, removals(draft))


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("The fee is $5.  Penguins fly.  The tax is $2.", "The fee is $5.  The tax is $2."),
        ("The fee is $5.\r\n\r\nPenguins fly.\r\n\r\nThe tax is $2.\r\n", "The fee is $5.\r\n\r\nThe tax is $2.\r\n"),
        ("The fee is $5, and the penguin is free.", "The fee is $5."),
        ("The penguin is free, but the fee is $5.", "The fee is $5."),
        ("The plan covers ten penguins and costs $5 a month.", "The plan costs $5 a month."),
        ("**The fee is $5. Penguins fly.**", "**The fee is $5.**"),
    ],
)
def test_a_sentence_or_clause_goes_and_the_rest_stays_as_it_was(answer, expected):
    assert without_penguins(answer) == expected


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("The Pro plan includes a penguin. It costs $5.", "The Pro plan costs $5."),
        ("Mara Voss has a penguin. She takes 5 mg.", "Mara Voss takes 5 mg."),
        ("Penguins fly. However, the fee is $5.", "The fee is $5."),
        ("The fee is $5. Penguins fly. This means that you can go.", "The fee is $5."),
        ("The fee is $5. Penguins fly. Otherwise the tax is $2.", "The fee is $5."),
        ("The fee is $5. The penguin shows E42. That code is harmless.", "The fee is $5."),
        ("Penguins fly. This month the fee is $5.", "This month the fee is $5."),
    ],
)
def test_nothing_points_back_at_what_was_removed(answer, expected):
    assert without_penguins(answer) == expected


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("1. The fee is $5.\n2. Penguins fly.\n3. The tax is $2.", "1. The fee is $5.\n2. The tax is $2."),
        ("## Fees\nThe fee is $5.\n\n## Birds\n- Penguins fly.\n", "## Fees\nThe fee is $5.\n"),
        ("The fee is $5.\n\nHere are the extras:\n- A penguin\n- Two penguins", "The fee is $5."),
        (
            "The fee is $5.\n\nThe order would earn:\n\n**9 penguins**\n\nIf you wait, that number may fall.",
            "The fee is $5.",
        ),
        (
            "1. The fee is $5.\n2. The tax is $2. It was moved to:\n   **9 Penguin Road**",
            "1. The fee is $5.\n2. The tax is $2.",
        ),
        ("The fee is $5.\n\nDo not feed penguins these:\n- Bread\n- Cheese", "The fee is $5."),
        ("- Penguin tour:\n  - Price: $9\n- Boat tour:\n  - Price: $7", "- Boat tour:\n  - Price: $7"),
        ("| Item | Fee |\n|---|---|\n| Penguin | $9 |\n| Boat | $7 |", "| Item | Fee |\n|---|---|\n| Boat | $7 |"),
        ("The fee is $5.\n\n| Item | Fee |\n|---|---|\n| Penguin | $9 |", "The fee is $5."),
        ("The fee is $5.\n\n```\nfeed --penguin\n```\n\nThe tax is $2.", "The fee is $5.\n\nThe tax is $2."),
    ],
)
def test_no_list_number_heading_or_table_is_left_dangling(answer, expected):
    assert without_penguins(answer) == expected


@pytest.mark.parametrize(
    ("lead_in", "two_left", "one_left"),
    [
        ("The three genres are:", "Two of the genres are:", "One of the genres is:"),
        ("Here are your 3 open orders:", "Here are 2 of your open orders:", "Here is 1 of your open orders:"),
        ("I found **three** styles.", "I found two of the styles.", "I found one of the styles."),
        ("## All three styles", "## Two of the styles", "## One of the styles"),
        ("These sold within three days:",) * 3,
        ("We have ten styles, such as:",) * 3,
    ],
)
def test_a_lead_in_that_counts_its_list_stays_true(lead_in, two_left, one_left):
    assert without_penguins(f"{lead_in}\n- Rock\n- Penguin\n- Jazz") == f"{two_left}\n- Rock\n- Jazz"
    assert without_penguins(f"{lead_in}\n- Rock\n- Penguin\n- Penguin pop") == f"{one_left}\n- Rock"


def test_third_place_does_not_become_second():
    answer = "The top three genres:\n1. Rock\n2. Penguin\n3. Jazz"
    assert without_penguins(answer) == "Two of the top genres:\n- Rock\n- Jazz"


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Penguins fly. This means that you can perhaps go.", "This means that you can perhaps go."),
        ("The fee is perhaps $5, and the penguin is free.", "The fee is perhaps $5."),
        ("- Penguin tour:\n  - Price: $9",) * 2,
        ("The fee is $5. The tax is hardly $2.",) * 2,
        ("The fee is $5. Gossip has the tax at $2.",) * 2,
    ],
)
def test_a_removal_takes_no_doubt_and_nothing_that_is_probably_true(answer, expected):
    assert without_penguins(answer, drop_unsure=False) == expected


lines = st.tuples(
    st.sampled_from(["", "- ", "  - ", "1. ", "2. ", "## ", "> "]),
    st.lists(
        st.sampled_from(["The fee is $5.", "Penguins fly.", "It is red, and the penguin is blue.", "Extras:"]),
        min_size=1,
        max_size=3,
    ).map(" ".join),
    st.sampled_from(["\n", "\n\n", "\r\n"]),
).map("".join)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(lines, min_size=1, max_size=6).map("".join))
def test_all_that_is_held_goes_and_an_answer_with_nothing_held_is_untouched(answer):
    result = without_penguins(answer)
    assert "penguin" not in result.lower()
    assert result == answer or "penguin" in answer.lower()


def test_the_reply_itself_is_left_for_a_person():
    answer = "Yes, penguins fly. The fee is $5."
    assert without_penguins(answer, drop_unsure=False) == answer
    assert without_penguins(answer) == "The fee is $5."


def test_a_closing_offer_does_not_keep_an_emptied_heading():
    offer = "Let me know if you have questions."
    assert without_penguins(f"The fee is $5.\n\n## Birds\n- 9 penguins\n\n{offer}") == f"The fee is $5.\n\n{offer}"


def test_a_pronoun_goes_with_the_only_mention_of_its_person():
    assert without_penguins("The fee is $5. I sent a penguin to Omar. He will get it soon.") == "The fee is $5."


def test_the_parts_of_something_that_was_removed_go_with_it():
    answer = "The fee is $5.\n\nI sent a penguin with the following text:\n\nTitle: The fee is due"
    assert without_penguins(answer) == "The fee is $5."
    assert without_penguins(answer, drop_unsure=False) == answer


@pytest.mark.parametrize("opening", ["The party is for penguins.", "The party is on:\n\nPenguin day"])
def test_a_main_point_that_the_sources_contradict_is_left_for_a_person(opening):
    answer = f"{opening}\n\nThe fee is $5."
    assert without_penguins(answer, drop_unsure=False, fault="contradicted") == answer
    assert without_penguins(answer, drop_unsure=False) == "The fee is $5."
