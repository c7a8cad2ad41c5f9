"""A claim is held to the record that it is about, as that record stands after the last call."""

import pytest

from tests.core.verifier.building import by_rules, faults_of, trace


def calls(answer, *made):
    """Each call is its tool, its arguments and its output."""
    fields = ("tool", "arguments", "output")
    return {"answer": answer, "tool_calls": [dict(zip(fields, call, strict=True)) for call in made]}


def last_claim(answer, *made):
    return by_rules(calls(answer, *made)).claims[-1]


def lease(code, **fields):
    return "get_lease", {"lease": code}, {"lease": code} | fields


FLAT = lease("LS-204", rent=1450, tier="standard", parking=False, ends="2027-03-31")
HOUSE = lease("LS-377", rent=2300, tier="premium", parking=True, ends="2027-08-31")
RAISED = "update_lease", {"lease": "LS-204"}, FLAT[2] | {"rent": 1525, "tier": "plus"}


@pytest.mark.parametrize(
    "above",
    ["Lease LS-204:", "Here are the details of lease LS-204:", "I found lease LS-204. Here are the details:"],
)
@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("Rent: $1,450", "Rent: $2,300"),
        ("Ends: March 31, 2027", "Ends: August 31, 2027"),
        ("Tier: Standard", "Tier: Premium"),
    ],
)
def test_a_listed_field_must_be_that_of_the_record_named_above(above, right, wrong):
    assert not last_claim(f"{above}\n- {right}", FLAT, HOUSE).held
    assert last_claim(f"{above}\n- {wrong}", FLAT, HOUSE).if_passed is None


def test_a_wrong_field_is_named_with_what_the_record_has():
    claim = last_claim("Lease LS-204:\n- Tier: Premium", FLAT, HOUSE)
    assert (
        claim.reason
        == "The answer says Premium; get_lease (call_1) says standard for tier, and has premium in another row."
    )


def test_other_words_for_a_field_are_left_to_the_model():
    assert not last_claim("Lease LS-204:\n- Tier: Regular", FLAT, HOUSE).held


@pytest.mark.parametrize("item", ["Rent of your other lease: $2,300", "Rent of LS-377: $2,300"])
def test_an_item_may_point_to_another_record(item):
    assert not last_claim(f"I found lease LS-204. Here are the details:\n- {item}", FLAT, HOUSE).held


def test_a_heading_that_names_something_else_ends_the_topic():
    assert not last_claim("I found lease LS-204.\n\n## The house\n- Rent: $2,300", FLAT, HOUSE).held


@pytest.mark.parametrize("answer", ["Your rent is $1,450.", "Lease LS-204:\n- Tier: Standard"])
def test_a_field_that_a_later_call_changed_is_not_the_present_one(answer):
    assert not last_claim(answer, FLAT).held
    assert last_claim(answer, FLAT, RAISED).verdict == "contradicted"


@pytest.mark.parametrize(
    "answer",
    ["Your rent is $1,525.", "Your rent was $1,450.", "Previous rent: $1,450", "Your rent goes from $1,450 to $1,525."],
)
def test_a_changed_field_may_be_given_as_the_past(answer):
    assert not last_claim(answer, FLAT, RAISED).held


def test_two_receipts_for_one_account_both_stay_true():
    paid = [("pay_rent", {"amount": amount}, {"lease": "LS-204", "amount": amount}) for amount in (700, 750)]
    assert not last_claim("The amount is $700.", *paid).held


def test_a_deed_is_credited_only_to_the_thing_that_the_call_was_about():
    ended = "cancel_lease", {"lease": "LS-377"}, {"lease": "LS-377", "ok": True}
    assert not last_claim("Lease LS-377 has been cancelled.", FLAT, HOUSE, ended).held
    assert last_claim("Lease LS-204 has been cancelled.", FLAT, HOUSE, ended).verdict == "contradicted"


def test_the_lead_in_decides_between_two_fields_of_one_name():
    rooms = [{"room": "R-12", "price_single": 90, "price_double": 140}]
    right, wrong = (
        by_rules(trace(f"These are the double rooms:\n- Room R-12, price: ${price}", rooms=rooms)).claims[-1]
        for price in (140, 90)
    )
    assert (faults_of(right), faults_of(wrong)) == (set(), {"other_field"})


def test_a_value_is_not_taken_from_a_record_that_nobody_speaks_of():
    def faults(answer):
        return faults_of(by_rules(calls(answer, FLAT, HOUSE) | {"question": "What do I pay on LS-204?"}).claims[-1])

    assert faults("Your rent is $2,300.") == {"other_row"}
    assert not faults("Your rent is $1,450.")
    assert not faults("The rent on your other lease is $2,300.")
    assert not faults("The premium lease has a rent of $2,300.")


def test_a_list_of_fields_is_about_the_row_that_has_the_rest_of_them():
    sofas = [
        {"colour": "grey", "fabric": "wool", "price": 640},
        {"colour": "grey", "fabric": "linen", "price": 580},
        {"colour": "green", "fabric": "wool", "price": 710},
    ]
    right, wrong = (
        by_rules(trace(f"- Colour: Grey\n- Fabric: Linen\n- Price: ${price}", sofas=sofas)).claims[-1]
        for price in (580, 640)
    )
    assert (faults_of(right), faults_of(wrong)) == (set(), {"other_row"})


@pytest.mark.parametrize("answer", ["I have ordered a new key.", "A new key has been ordered for you."])
def test_no_lookup_shows_that_the_agent_did_something(answer):
    policy = "get_order_policy", {}, "Tenants may have a new key ordered free of charge."
    assert last_claim(answer, FLAT, policy).reason == "No tool call shows that this was done."
    assert not last_claim(answer, FLAT, policy, ("request_key", {}, {"key": "new", "ok": True})).held
    assert not last_claim(answer, ("get_key", {}, {"key": "new", "status": "ordered"})).held


def test_a_deed_that_is_only_supposed_needs_no_call():
    assert not last_claim("Once I have ordered it, the rent is $1,450.", FLAT).held


@pytest.mark.parametrize("above", ["Both are let. One is LS-204. ", "**The flat (LS-204)**\n- "])
def test_a_sentence_is_about_the_record_named_just_before_it(above):
    def faults(rent):
        return faults_of(last_claim(f"LS-377 is the house.\n\n{above}The rent is ${rent}.", FLAT, HOUSE))

    assert (faults("1,450"), faults("2,300")) == (set(), {"other_row"})


def test_what_was_asked_for_is_not_what_was_granted():
    loan = {"loan": "L-77", "amount_requested": 9000, "amount_approved": 6500}

    def claim(answer):
        return by_rules(trace(answer, loans=loan)).claims[-1]

    wrong = claim("Your loan L-77 is for 9000.")
    assert (wrong.verdict, faults_of(wrong)) == ("contradicted", {"other_field"})
    assert "6500" in wrong.reason
    for right in ("Your loan L-77 is for 6500.", "You asked for 9000.", "Of 9000, you get 6500."):
        assert claim(right).verdict == "supported"


def test_an_empty_result_is_no_finding():
    def claim(answer, result):
        return by_rules(trace(answer, labs={"test": "throat swab", "result": result})).claims[-1]

    assert "has none for result" in claim("The throat swab was normal.", None).reason
    assert claim("The throat swab was normal.", "normal").verdict == "supported"
    assert claim("The throat swab result is still pending.", None).verdict == "supported"


def test_a_level_is_read_from_the_range_in_the_results_own_row():
    panel = [
        {"test": "Ferritin", "value": 9, "reference_range": "15-150"},
        {"test": "Folate", "value": 12, "reference_range": "3-20"},
    ]

    def faults(answer):
        return faults_of(by_rules(trace(answer, labs=panel)).claims[-1])

    for wrong in ("Your ferritin is normal.", "Ferritin is high.", "Folate is below the normal range."):
        assert "wrong_level" in faults(wrong)
    for right in ("Your ferritin is low.", "Folate is within the normal range.", "Ferritin is not normal."):
        assert "wrong_level" not in faults(right)


def test_a_later_change_to_another_record_is_no_change_to_this_one():
    made = [
        ("update_booking", {"booking_id": booking, "room": "suite"}, {"booking_id": booking, "guest": "Ana"})
        for booking in ("KX71QM", "PL40ZD")
    ]
    (claim,) = by_rules(calls("Booking ID KX71QM is now a suite.", *made)).claims
    assert claim.features["changed_later"] == 0
