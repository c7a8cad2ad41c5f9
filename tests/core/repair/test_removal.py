"""Whatever mentions penguins is held, so that these tests depend on no model's verdicts."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sourcedesk.core.claims.split import split_claims
from sourcedesk.core.repair.draft import Draft
from sourcedesk.core.repair.edits import apply_edits
from sourcedesk.core.repair.removal import removals
from sourcedesk.core.report import ClaimReport
from tests.factories import make_report, make_trace


def without_penguins(answer):
    claims = []
    for claim in split_claims(answer):
        held = "penguin" in answer[claim.start : claim.end].lower()
        verdict = "unsupported" if held else "not_a_claim" if claim.not_a_claim else "supported"
        span = {"start": claim.start, "end": claim.end, "text": claim.text}
        claims.append(ClaimReport(**span, verdict=verdict, held=held, risk=held, reason="Why."))
    trace = make_trace(answer=answer, question="")
    return apply_edits(answer, removals(Draft(trace, {}, (), make_report(trace, claims=tuple(claims)))))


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
        ("The fee is $5.\n\nDo not feed penguins these:\n- Bread\n- Cheese", "The fee is $5."),
        ("- Penguin tour:\n  - Price: $9\n- Boat tour:\n  - Price: $7", "- Boat tour:\n  - Price: $7"),
        ("| Item | Fee |\n|---|---|\n| Penguin | $9 |\n| Boat | $7 |", "| Item | Fee |\n|---|---|\n| Boat | $7 |"),
        ("The fee is $5.\n\n| Item | Fee |\n|---|---|\n| Penguin | $9 |", "The fee is $5."),
        ("The fee is $5.\n\n```\nfeed --penguin\n```\n\nThe tax is $2.", "The fee is $5.\n\nThe tax is $2."),
    ],
)
def test_no_list_number_heading_or_table_is_left_dangling(answer, expected):
    assert without_penguins(answer) == expected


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
