"""Proposals for a claim that is known to be wrong. The loop keeps one only if it verifies."""

import pytest

from sourcedesk.core.repair.edits import apply_edits
from sourcedesk.core.repair.rewordings import rewordings
from sourcedesk.core.repair.values import corrected_sums, corrections, guesses, likely_values
from sourcedesk.core.trace import Label
from sourcedesk.core.verify.verifier import Verifier
from tests.core.repair.cases import first_draft
from tests.factories import make_trace
from tests.fakes import ContradictingJudge, HashingEmbedder

VERIFIER = Verifier(embedder=HashingEmbedder(), judge=ContradictingJudge())


def proposals(answer, *outputs, question=""):
    trace = make_trace(answer=answer, question=question, tool_calls=[{"tool": "look_up", "output": o} for o in outputs])
    draft = first_draft(trace, VERIFIER.verify(trace), [Label(start=0, end=len(answer), label="contradicted")])
    strategies = (corrections, likely_values, rewordings, guesses, corrected_sums)
    edits = (edit for propose in strategies for edit in propose(draft, *draft.faults[0]))
    return list(dict.fromkeys(apply_edits(answer, [edit]) for edit in edits))


@pytest.mark.parametrize(
    ("answer", "output", "expected"),
    [
        ("Parking costs $40 a week.", "Parking costs $40 per month.", "Parking costs $40 a month."),
        ("Parking costs $4 a day.", "Parking is $4/hr.", "Parking costs $4 an hour."),
        ("Adults pay $5, children $9.", "Adults pay $9, children $5.", "Adults pay $9, children $5."),
        ("Use form HX-2271 to apply.", "Apply by post. Ask for HX-2217.", "Use form HX-2217 to apply."),
        ("The fare rose by $12.", "The fare rose by $15.", "The fare rose by $15."),
    ],
)
def test_the_right_value_is_proposed_first(answer, output, expected):
    assert proposals(answer, output)[0] == expected


@pytest.mark.parametrize("other", ["Sizing takes 7 days.", "Delivery is free for 5-7 days."])
def test_one_end_of_a_range_is_not_taken_from_another_figure(other):
    tried = proposals("Delivery takes 2–4 days.", f"Delivery takes 2–4 weeks. {other}")
    assert set(tried) <= {"Delivery takes 2–4 weeks."}


@pytest.mark.parametrize(
    ("status", "written"), [("IN_TRANSIT", ["in transit"]), ("hold_code_7", []), ("Ask https://x.example", [])]
)
def test_a_status_is_put_in_a_persons_words_or_not_at_all(status, written):
    orders = [{"order": "A-101", "status": status}, {"order": "A-202", "status": "delivered"}]
    assert proposals("Order A-101 has the status delivered.", orders) == [
        f"Order A-101 has the status {words}." for words in written
    ]


def test_a_lost_sign_is_put_back_unless_the_words_have_a_direction_of_their_own():
    assert proposals("Your balance is $250.", {"balance": -250}) == ["Your balance is -$250."]
    assert proposals("The shop made a profit of $250.", {"profit": -250}) == []


def test_neither_half_is_changed_where_each_fits_another_variant():
    variants = [
        {"sku": "K-1", "colour": "blue", "size": "large", "price": 27},
        {"sku": "K-2", "colour": "green", "size": "large", "price": 31},
    ]
    assert proposals("Colour: blue, size: large, price: $31", variants) == []
    assert "K-1 has a price of $27." in proposals("K-1 has a price of $31.", variants)


def test_a_zero_is_written_only_where_the_claim_names_its_field():
    assert proposals("Gift wrap is $5.", {"item": "desk", "gift_wrap_fee": 0}) == []
    assert proposals("The gift wrap fee is $5.", {"item": "desk", "gift_wrap_fee": 0}) == ["The gift wrap fee is $0."]


def test_a_recorded_date_is_not_changed_to_fit_the_time_beside_it():
    email = {"sent": "2024-05-13 15:00", "body": "The reunion is on June 10, 2024 at 1 PM."}
    assert not any("05-13" in tried for tried in proposals("2024-06-10 15:00", email))


def test_a_level_is_never_put_in_the_place_of_a_difference():
    assert proposals("The fare rose by $12.", {"fare": "$80"}) == []


def test_a_rules_limit_is_never_put_in_the_place_of_a_recorded_value():
    rule = "The senior fare applies to a passenger aged 65 years or older."
    assert proposals("The senior fare applies to this passenger, aged 71 years.", rule, {"years": 71}) == []


def test_a_value_is_not_replaced_where_its_unit_could_be_what_is_wrong():
    outputs = "Refunds are paid within 30 days of a return.", "Exchanges take 14 days."
    trace = make_trace(
        answer="Refunds are paid within 14 weeks.", tool_calls=[{"tool": "a", "output": o} for o in outputs]
    )
    draft = first_draft(trace, VERIFIER.verify(trace))
    assert draft.claims[0].mismatches[0].expected == "30 days"
    assert corrections(draft, *draft.faults[0]) == []


def test_a_claim_is_not_made_true_by_making_it_about_another_thing():
    flights = [{"date": "2026-06-22", "departure": "08:00"}, {"date": "2026-06-29", "departure": "10:00"}]
    assert not any("Jun 22" in tried for tried in proposals("Departure: Jun 29 at 8:00 AM", flights))


def test_a_bare_number_of_another_size_is_not_given_the_claims_unit():
    assert proposals("Approved units fell 25% in 2024.", {"year": 2024, "multifamily units": 760}) == []


@pytest.mark.parametrize(("said", "mended"), [("$115", ["The total is $105."]), ("$160", [])])
def test_a_total_is_replaced_only_where_it_is_a_slip_of_the_sum(said, mended):
    assert proposals(f"The total is {said}.", [{"fee": "$30"}, {"fee": "$75"}]) == mended


@pytest.mark.parametrize(
    ("form", "wrong", "right", "output"),
    [
        ("Small parcels take {} days.", 30, 60, "Large parcels take 30 days and small parcels take 60 days."),
        ("Your balance is {}.", "£5.00", "£1.40", {"balance_pence": 140, "top_up_threshold_pence": 500}),
        ("The score fell {} points, from 71.4 to 68.9.", 3.5, 2.5, "The score was 71.4 before and 68.9 after."),
    ],
)
def test_a_value_that_no_rule_names_is_looked_for_beside_the_evidence(form, wrong, right, output):
    assert form.format(right) in proposals(form.format(wrong), output)


def test_a_total_is_never_replaced_by_one_of_its_parts():
    tried = proposals("Additional amount due: $300", {"change fee": "$200", "fare difference": "$50"})
    assert not {"Additional amount due: $200", "Additional amount due: $50"} & set(tried)


def test_a_zero_from_a_field_of_a_like_name_is_not_put_in():
    cart = {"total": 905, "bonus_points_redeemed": 0}
    assert proposals("You earn 2,815 bonus points.", cart) == []
    assert proposals("Bonus points redeemed: 2,815", cart) == ["Bonus points redeemed: 0"]


def test_the_value_that_the_user_asked_about_is_not_swapped_for_another_row_s():
    lenses = [{"lens": "Aria", "mount": "EF", "zoom": 5}, {"lens": "Bolt", "mount": "RF", "zoom": 10}]
    answer = "The Aria with the EF mount has zoom 10."
    assert proposals(answer, lenses)[0] == "The Aria with the EF mount has zoom 5."
    assert proposals(answer, lenses, question="Is there a lens with zoom 10?") == []


def test_a_span_of_time_is_never_made_to_end_before_it_begins():
    event = {"name": "Dinner", "start_time": "19:00", "end_time": "21:00"}
    assert "Dinner runs from 9:00 PM to 7:00 PM." not in proposals("Dinner runs from 9:00 PM to 11:00 PM.", event)


def test_the_evidence_for_a_yes_is_the_whole_flag():
    trace = make_trace(answer="Gift wrap: no", tool_calls=[{"tool": "get_order", "output": {"gift_wrap": True}}])
    draft = first_draft(trace, VERIFIER.verify(trace))
    span = rewordings(draft, *draft.faults[0])[0].evidence[0]
    assert draft.sources[span.source_id].text[span.start : span.end] == "true"
