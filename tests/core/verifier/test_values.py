import pytest

from sourcedesk.core.values.find import find_values
from tests.core.verifier.building import by_rules, evidence_text, faults_of, only_claim, trace

SAME = [
    ("The balance is $4,350.00.", {"balance": 4350}),
    ("The charge was $12.50.", {"charge_cents": 1250}),
    ("The charge was $12.50.", {"charge": 1250, "currency": "usd"}),
    ("Revenue was $3.9 million.", {"revenue": 3_912_000}),
    ("Revenue was $3.9 billion.", "Figures in millions. Revenue was $3,912."),
    ("The margin is 18%.", {"margin": 0.18}),
    ("The margin is 8%.", "The margin is 7.7%."),
    ("About 150,000 people attended.", "148,200 people attended."),
    ("The dose is 500 mg.", "The dose is 0.5 g."),
    ("The weight changed by −2,4 kg.", {"weight_change_kg": -2.4}),
    ("The trial lasts two weeks.", "The trial lasts 14 days."),
    ("The visit is on 23 November 2026.", {"visit": "11/23/2026"}),
    ("The visit is on March 4.", {"visit": "2026-03-04T09:30:00Z"}),
    ("Paid on August 14: $40", {"paid": "2026-08-14", "amount": 40}),
    ("The fee is $38.", {"columns": ["item", "fee"], "rows": [["permit", 38]]}),
    ("The ferry leaves at 1 pm.", {"ferry_leaves": "13:00:00"}),
    ("The range is 10–20 mg.", "The range is from 10 mg to 20 mg."),
    ("The card ends in 4471.", {"card": "credit_card_920014471"}),
    ("The rate is 1 USD = 7.1 CNY.", {"rate": 7.1}),
    ("Every score is 70+.", [{"score": 72}, {"score": 74}]),
    ("The prescriber is Dr. Müller.", {"prescriber": "Dr. Mu\u0308ller"}),
    ("The ticket is r-88.", {"ticket": "R-88"}),
    ("Hemoglobin is 10.7 g/dL.", {"hemoglobin_g_dl": 10.7}),
    ("A run costs $0.60.", {"costPerRunCents": 60}),
    ("The trip takes 2 hours 5 minutes.", {"trip_minutes": 125}),
    ("Slots are open on June 3, 9 and 17.", {"open": ["2026-06-03", "2026-06-09", "2026-06-17"]}),
    ("You can come on 3, 9 or 17 June.", {"open": ["2026-06-03", "2026-06-09", "2026-06-17"]}),
    ("The loan is $45 million.", {"unit": "USD thousands", "loan": 45000}),
    ("The loan is $45 million.", {"note": "Sales in millions", "loan": 45_000_000}),
    ("The pressure is 26 mmHg.", {"pressure_mmHg": 26}),
    ("The bill is €540.", {"amount": 540, "currency": "EUR"}),
    ("The bill is $5.40.", {"amounts_in": "cents", "amount": 540, "currency": "USD"}),
    ("You were billed $590.", {"amount": 540, "currency": "EUR", "billed_amount": 590, "billed_currency": "USD"}),
    ("The kiln dates from 1987.", {"built": 1987}),
    ("The kiln dates from 1987.", {"origin": 1987}),
]
DIFFERENT = [
    ("Hemoglobin is 10.7 mg/dL.", {"hemoglobin_g_dl": 10.7}),
    ("The trip takes 2 hours 15 minutes.", {"trip_minutes": 125}),
    ("The price is $141.", {"street": "141 Alder Road"}),
    ("The copay is $44.", {"copay": "$47", "tier": 3}),
    ("The dose is 25 mg.", "The dose is 125 mg."),
    ("The dose is 50 mg.", "The dose is 50 mcg."),
    ("The dose is 13 mg.", "The dose is 12.5 mg."),
    ("The clinic has 81 beds.", {"beds": 18}),
    ("The charge was $1,250.", {"charge_cents": 1250}),
    ("The charge was $1,250.", {"amounts_in": "cents", "charge": 1250}),
    ("The charge was €40.", "The charge was $40."),
    ("The change was -4%.", "The change was +4%."),
    ("Revenue was $3.9 billion.", "Revenue was $3.9 million."),
    ("The visit is on March 5, 2026.", {"visit": "2026-03-04"}),
    ("The visit is on March 4, 2025.", {"visit": "2026-03-04"}),
    ("The ferry leaves at 1 am.", {"ferry_leaves": "13:00:00"}),
    ("The ferry leaves at 5:00.", {"ferry_leaves": "2026-03-04T13:00:00-05:00"}),
    ("The ticket is R-88.", {"ticket": "R-881"}),
    ("The prescriber is Dr. Amsel.", {"prescriber": "Dr. Okoro"}),
    ("The deposit is $200.", {"plan": "Basic"}),
    ("Slots are open on June 3, 8 and 17.", {"open": ["2026-06-03", "2026-06-09", "2026-06-17"]}),
    ("The bill is $540.", {"amount": 540, "currency": "EUR"}),
    ("The loan is $45 thousand.", {"unit": "USD thousands", "loan": 45000}),
    ("Bill B-1 is for 540 USD.", "bill,amount,currency\nB-1,540,EUR\nB-2,75,USD\n"),
    ("The lamp is £49.", {"currency": "EUR", "lines": [{"item": "lamp", "price": 49}, {"item": "rug", "price": 125}]}),
    ("The bill is $540.", {"amounts_in": "cents", "amount": 540, "currency": "USD"}),
    ("Sales rose 10%, from 800 to 1,000.", {"before": 800, "after": 1000, "cost_before": 50, "cost_after": 55}),
]


@pytest.mark.parametrize(("answer", "output"), SAME)
def test_a_value_written_another_way_passes(answer, output):
    claim = only_claim(answer, lookup=output)
    assert (claim.verdict, claim.mismatches) == ("supported", ())


@pytest.mark.parametrize(("answer", "output"), DIFFERENT)
def test_a_value_that_the_source_lacks_cannot_pass(answer, output):
    claim = only_claim(answer, lookup=output)
    assert claim.held
    assert claim.if_passed is None
    assert claim.risk >= 0.5


def test_a_difference_is_named_and_marked_on_both_sides():
    report = by_rules(trace("The dose is 45 mg.", get_notes="Seen today. The dose is 15 mg."))
    (claim,) = report.claims
    (mismatch,) = claim.mismatches
    assert claim.reason == "The answer says 45 mg; get_notes says 15 mg."
    assert report.answer[mismatch.start : mismatch.end] == "45 mg"
    assert evidence_text(report, mismatch.evidence) == mismatch.expected == "15 mg"


@pytest.mark.parametrize(
    "orders",
    [
        [{"order": "K-1", "boxes": 30}, {"order": "K-2", "boxes": 70}],
        {"K-1": {"boxes": 30}, "K-2": {"boxes": 70}},
        '{"rows": "[{\\"order\\": \\"K-1\\", \\"boxes\\": 30}, {\\"order\\": \\"K-2\\", \\"boxes\\": 70}]"}',
        {"columns": ["order", "boxes"], "rows": [["K-1", 30], ["K-2", 70]]},
        {"values": [["order", "boxes"], ["K-1", "30"], ["K-2", "70"]]},
        "order,boxes\nK-1,30\nK-2,70\n",
        "| order | boxes |\n|---|---|\n| K-1 | 30 |\n| K-2 | 70 |",
    ],
)
def test_a_value_from_a_neighbouring_row_is_held(orders):
    report = by_rules(trace("Order K-2 has 70 boxes. Order K-1 has 70 boxes.", list_orders=orders))
    assert [claim.verdict for claim in report.claims] == ["supported", "contradicted"]


LINES = [{"item": "lamp", "price": 49}, {"item": "desk", "price": 310}, {"item": "rug", "price": 125}]


@pytest.mark.parametrize(
    ("right", "wrong", "output", "working"),
    [
        ("The prices total $484.", "The prices total $494.", LINES, "49 + 310 + 125"),
        ("The desk costs $185 more than the rug.", "The desk costs $195 more than the rug.", LINES, "310 − 125"),
        ("Sales rose 25%.", "Sales rose 35%.", {"sales_before": 800, "sales_after": 1000}, "(1,000 − 800) / 800"),
        ("The stay lasts 17 days.", "The stay lasts 19 days.", {"from": "2026-05-03", "to": "2026-05-20"}, " to "),
        ("It has 21 spare hours.", "It has 26 spare hours.", {"hours_offered": 192, "hours_taken": 171}, "192 − 171"),
        ("You'd get $1,063 back.", "You'd get $1,073 back.", {"paid_usd": 1152, "fee_usd": 89}, "1,152 − 89"),
        ("Rent went up by $300.", "Rent went up by $350.", {"old_rent": 1800, "new_rent": 2100}, "2,100 − 1,800"),
        ("The desk makes up 64% of it.", "The desk makes up 26% of it.", LINES, "310 / (49 + 310 + 125)"),
        ("Net debt is $330M.", "Net debt is $340M.", {"unit": "USD millions", "cash": 210, "debt": 540}, "540 − 210"),
        ("Both passes cost $274 in total.", "Both passes cost $284 in total.", {"pass_price": 137}, "137"),
        (
            "The outage lasted 53 hours.",
            "The outage lasted 57 hours.",
            {"began": "2026-05-03T22:00:00", "ended": "2026-05-06T03:00:00"},
            "22:00",
        ),
        (
            "Upgrading costs $476 more.",
            "Upgrading costs $486 more.",
            {"fare_usd": 1349, "new_fare_usd": 1587, "guests": 2},
            "(1,587 − 1,349) × 2",
        ),
    ],
)
def test_a_sum_is_recomputed_and_its_working_shown(right, wrong, output, working):
    claim = only_claim(right, lookup=output)
    assert claim.verdict == "supported"
    assert working in claim.working[0]
    assert "missing_value" in faults_of(only_claim(wrong, lookup=output))


def test_a_total_may_build_on_an_earlier_figure_that_is_held_itself():
    report = by_rules(trace("The lamp costs $53. With the desk, the total is $363.", lookup=LINES))
    assert [(claim.held, claim.working) for claim in report.claims] == [(True, ()), (False, ("310 + 53 = $363",))]


def test_two_invented_figures_do_not_bear_each_other_out():
    report = by_rules(trace("The total is $977. After the desk at $310, that leaves $667.", lookup=LINES))
    assert (report.claims[0].working, "missing_value" in faults_of(report.claims[0])) == ((), True)


def test_a_figure_is_not_borrowed_as_all_of_itself():
    outputs = {"terms": "Your unpaid balance is refunded at 100% in total.", "rates": {"activity_fee_usd": 140}}
    assert only_claim("Your unpaid balance is $140 in total.", **outputs).working == ()


def test_a_number_that_names_something_is_no_operand():
    assert only_claim("That leaves 7347.", lookup={"last_four": 7447, "used": 100}).held


def test_rows_are_counted():
    assert only_claim("There are 3 items.", lookup={"items": LINES}).working == ("count of items = 3",)


def test_a_chance_sum_of_many_figures_does_not_pass():
    readings = [{"reading": 11 + 7 * n % 89} for n in range(60)]
    claims = [only_claim(f"The total is {guess}.", lookup=readings) for guess in range(101, 141)]
    assert sum("missing_value" in faults_of(claim) for claim in claims) >= 30


def test_an_unrelated_figure_is_not_said_to_contradict_a_sum():
    claim = only_claim("Selling would bring in $6,714 in total.", get_position={"shares": 650, "average_cost": 10.35})
    assert faults_of(claim) == {"missing_value"}
    assert claim.if_held.verdict == "unsupported"


def test_a_mean_is_taken_only_of_an_average():
    teams = [{"team": "red", "size": 14}, {"team": "blue", "size": 31}, {"team": "green", "size": 66}]
    assert only_claim("The average size is 37.", lookup=teams).working == ("(14 + 31 + 66) / 3 = 37",)
    assert only_claim("Fees are 37 per month.", lookup=teams).held


def test_what_a_figure_is_compared_with_is_not_its_row():
    sales = [{"quarter": "Q1", "revenue": 400}, {"quarter": "Q2", "revenue": 440}]
    assert not only_claim("Revenue was 440, up 10% from Q1.", lookup=sales).held
    assert only_claim("Revenue was 440 in Q1.", lookup=sales).held


@pytest.mark.parametrize(
    ("answer", "output"),
    [
        ("The total is $17.", {"model": "Vela 7", "fee": 10}),
        ("The total is $23.", {"seats_left": 14, "guests": 9}),
    ],
)
def test_a_total_is_not_made_of_figures_that_count_other_things(answer, output):
    claim = only_claim(answer, lookup=output)
    assert (claim.working, "missing_value" in faults_of(claim)) == ((), True)


def test_a_sum_that_the_answer_writes_out_is_worked_through():
    rates = {"meal_usd": 60, "guests": 2, "days": 3}
    assert only_claim("Meals: $60 × 2 guests × 3 days = $360", rates=rates).working == ("60 × 2 × 3 = $360",)
    wrong = only_claim("Meals: $60 × 2 guests × 3 days = $380", rates=rates)
    assert (wrong.if_passed, wrong.mismatches[0].expected) == (None, "360")


def test_a_code_that_opens_with_a_digit_is_no_quantity():
    assert [value.kind for value in find_values("4KQZTR and 16GB")] == ["identifier", "number"]
