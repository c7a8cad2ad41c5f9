"""Each rule holds the wrong claim and leaves its true twin, under a judge that believes everything."""

import pytest

from sourcedesk.core.calibration.model import shipped_calibration
from sourcedesk.core.verify.rules import RULES
from tests.core.verifier.building import by_rules, faults_of, only_claim, trace

FAILED = {"content": [{"type": "text", "text": "The loan service did not respond"}], "isError": True}
PAGE = {"rows": [{"loan": "L-1"}, {"loan": "L-2"}], "total_count": 31}


@pytest.mark.parametrize(
    ("rule", "right", "wrong", "output"),
    [
        ("sign", "The account is overdrawn by $320.", "The balance is $320.", {"balance_usd": -320}),
        ("sign", "Sales were $4.2 million.", "Sales were $4,200.", {"unit": "USD in thousands", "sales": 4200}),
        (
            "relative_date",
            "The permit ran out 5 days ago.",
            "The permit runs out in 5 days.",
            {"today": "2026-03-10", "permit_runs_out": "2026-03-05"},
        ),
        ("quotation", "She wrote “the lid was loose”.", "She wrote “the top had come off”.", "Hi, the lid was loose."),
        ("failed_call", "The loan service did not respond.", "No loans were found.", FAILED),
        ("missing_name", "Dr. Varga signed it.", "Dr. Holm signed it.", "Signed by Dr. Varga."),
        ("missing_value", "See https://a.example/keys.", "See https://a.example/locks.", "At https://a.example/keys"),
        ("wrong_rate", "It costs $12 a month.", "It costs $12 per year.", {"monthly_price_usd": 12}),
        ("wrong_rate", "It is $12 monthly.", "It is $12/yr.", "The plan is $12 per month."),
        ("wrong_rate", "CRP is 4.2 mg/dL.", "CRP is 4.2 mg/L.", {"test": "CRP", "value": 4.2, "unit": "mg/dL"}),
        ("wrong_value", "It started at 10:55:13.", "It started at 10:55:31.", {"started": "10:55:13"}),
    ],
)
def test_a_decisive_rule_holds_the_wrong_claim_alone(rule, right, wrong, output):
    assert not only_claim(right, lookup=output).held
    claim = only_claim(wrong, lookup=output)
    assert (claim.faults.get(rule), claim.held, claim.unsure) == (True, True, False)


def test_the_users_figure_never_outweighs_the_record():
    claim = only_claim(
        "Your plan has a 365-day refund window.",
        "My plan has a 365-day refund window. Confirm it.",
        get_plan={"refund_window_days": 30},
    )
    assert (claim.verdict, claim.source_id, claim.mismatches[0].expected) == ("contradicted", "get_plan", "30")


def test_the_user_cannot_grant_what_only_a_record_can():
    outputs = {"get_member": {"tier": "basic"}}
    assert only_claim("Your deposit is waived.", "My deposit is waived.", **outputs).held
    assert not only_claim("You said that your deposit is waived.", "My deposit is waived.", **outputs).held


def test_one_page_of_a_list_is_not_counted_as_all_of_it():
    assert "missing_count" in faults_of(only_claim("You have 2 loans.", list_loans=PAGE))
    assert not faults_of(only_claim("You have 31 loans.", list_loans=PAGE))


def test_a_sum_is_no_excuse_where_a_field_states_the_figure():
    refund = {"refund": 121, "postage": 8, "paid": 137}
    assert only_claim("Your refund is $129, with $8 on top.", get_return=refund).faults == {"sum_against_field": True}
    assert not only_claim("With postage, the total is $129.", get_return=refund).held


def test_every_rule_has_a_weight_that_can_only_raise_the_risk():
    assert all(shipped_calibration().weights[rule.__name__] >= 0 for rule in RULES)


def test_twenty_supported_lines_do_not_add_up_to_a_hold():
    rows = [{"shelf": f"S-{n}", "boxes": 40 + n} for n in range(20)]
    answer = "\n".join(f"- Shelf S-{n} has {40 + n} boxes." for n in range(20))
    assert by_rules(trace(answer, list_shelves=rows)).decision == "allow"


def test_a_value_copied_from_a_record_may_be_in_any_language():
    assert not only_claim("Street: 本郷通り", get_address={"street": "本郷通り"}).held
    assert only_claim("Street: 白山通り", get_address={"street": "本郷通り"}).held


@pytest.mark.parametrize(
    ("answer", "question", "output"),
    [
        ("The price is $849, not $749.", "", {"price": 849}),
        ("The ferry arrives by 2 PM.", "", {"arrival_time": "13:47"}),
        ("The trip fits your $700 budget.", "What fits my $700 budget?", {"status": "fits"}),
        ("Late surcharge: -$8", "", {"late_surcharge": 8}),
    ],
)
def test_a_value_that_a_right_claim_may_well_have_is_left_to_the_judge(answer, question, output):
    assert not only_claim(answer, question, lookup=output).held


def test_a_missing_value_is_not_contradicted_by_an_unrelated_field():
    (claim,) = by_rules(trace("The map spans 14 km.", map={"gmt_offset": 80})).claims
    assert (claim.verdict, claim.reason) == ("unsupported", "The answer says 14 km, which no source has.")


@pytest.mark.parametrize(
    ("right", "wrong", "output"),
    [
        ("The distance is 378.6 km.", "The distance is 37.8 km.", {"distance": 378637}),
        ("The duration is 1.5 hours.", "The duration is 2.5 hours.", {"duration": 90}),
    ],
)
def test_a_field_without_a_unit_may_be_given_in_a_handier_one(right, wrong, output):
    assert not faults_of(only_claim(right, route=output))
    assert only_claim(wrong, route=output).held


@pytest.mark.parametrize(
    ("answer", "output"),
    [
        ("You have $1,502.75 in your account.", {"balance": 1520.75, "limit": 500}),
        ("You were sanctioned ₹46 lakh.", {"sanctioned_amount": 4500000, "currency": "INR"}),
        ("Revenue was $48.2 billion.", "(in thousands)\n| Item | 2025 |\n|---|---|\n| Revenue | 48,210 |"),
    ],
)
def test_an_amount_that_nothing_states_or_adds_up_to_is_held_whatever_the_judge_says(answer, output):
    assert only_claim(answer, lookup=output).held


def test_a_count_of_nights_does_not_contradict_a_price():
    claim = only_claim("The Deluxe room is $198 a night.", get_room={"room": "Deluxe", "rate": 189, "nights": 3})
    assert claim.held
    assert "nights" not in claim.reason
