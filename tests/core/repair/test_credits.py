"""The first proposal for a claim whose true source is given, so that no model's verdict plays a part."""

import pytest

from sourcedesk.core.repair.credits import recreditings
from sourcedesk.core.repair.edits import apply_edits
from sourcedesk.core.trace import Label
from tests.core.repair.cases import first_draft
from tests.factories import make_trace
from tests.fakes import light_verifier

CALLS = [
    {"id": "log", "tool": "get_repair_log", "output": "The boiler was serviced by Ana Ruiz for $90."},
    {"id": "june", "tool": "get_bill", "output": {"bill": "GB-1041", "issued": "2025-06-02", "total": "$61"}},
    {"id": "july", "tool": "get_bill", "output": {"bill": "GB-1187", "issued": "2025-07-01", "total": "$48"}},
    {"id": "lease", "tool": "get_lease", "output": "Pets need written consent."},
]


def proposals(answer, true_source, calls=CALLS):
    trace = make_trace(answer=answer, tool_calls=calls)
    flag = Label(start=0, end=len(answer), label="wrong_source", source_ids=[true_source])
    draft = first_draft(trace, light_verifier().verify(trace), [flag])
    return [apply_edits(answer, [edit]) for edit in recreditings(draft, *draft.faults[0])]


def recredited(answer, true_source):
    return [*proposals(answer, true_source), answer][0]


@pytest.mark.parametrize(
    ("form", "wrong", "right"),
    [
        ("{} that the boiler was serviced.", "The lease notes confirm", "The repair log confirms"),
        ("{} the boiler service at $90.", "Your landlord's letter puts", "The repair log puts"),
        ("{} $90 for the boiler service.", "The supplier asks for", "The repair log asks for"),
        ("In {}, the boiler was serviced.", "published reviews", "the repair log"),
        ("The boiler was serviced, as noted in {}.", "the 2024–25 lease", "the repair log"),
        ("Ana Ruiz says in {} that the boiler was serviced.", "the lease", "the repair log"),
    ],
)
def test_the_whole_credit_is_replaced_and_nothing_else(form, wrong, right):
    assert recredited(form.format(wrong), "log") == form.format(right)


@pytest.mark.parametrize(
    ("form", "wrong", "right"), [("The {} bill shows $48.", "June", "July"), ("Bill {} is $48.", "GB-1041", "GB-1187")]
)
def test_between_calls_of_one_tool_only_the_telling_word_changes(form, wrong, right):
    assert recredited(form.format(wrong), "july") == form.format(right)


def test_a_subject_that_is_part_of_the_fact_is_not_taken_for_a_credit():
    assert recredited("The heating unit was serviced for $90.", "log").startswith("The heating unit was serviced")


@pytest.mark.parametrize("answer", ["The boiler is not on the lease.", "The lease doesn't mention the boiler."])
def test_the_source_that_something_is_absent_from_is_never_exchanged(answer):
    assert recredited(answer, "log") == answer


@pytest.mark.parametrize("tool", ["update_the_thing_now", "Fares API./v2/calc", "calculate"])
@pytest.mark.parametrize(
    "answer",
    [
        "The fee is $75 (from the lease).",
        "The fee is $75, according to the lease.",
        "According to the lease, the fee is $75.",
        "The fee is $75, as the lease shows.",
        "The lease shows that the fee is $75.",
    ],
)
def test_a_fact_does_without_a_credit_where_its_source_has_only_a_programmers_name(answer, tool):
    calls = [CALLS[-1], {"id": "true", "tool": tool, "arguments": {"confirm": True}, "output": {"fee": "$75"}}]
    assert proposals(answer, "true", calls)[0] == "The fee is $75."


def test_a_calls_settings_are_no_part_of_its_name():
    calls = [
        {"id": str(full), "tool": "get_booking", "arguments": {"full": full, "limit": 5 + full}, "output": {"fee": fee}}
        for full, fee in ((True, "$75"), (False, "$20"))
    ]
    first = proposals("The fee is $75 (from the lease).", "True", [CALLS[-1], *calls])[0]
    assert first == "The fee is $75 (from the booking record)."


def test_only_the_last_word_of_a_name_is_plural():
    calls = [CALLS[-1], {"id": "true", "tool": "get_hotels_prices", "output": {"fee": "$75"}}]
    assert (
        proposals("The fee is $75 (from the lease).", "true", calls)[0]
        == "The fee is $75 (from the hotel price records)."
    )


@pytest.mark.parametrize(
    ("tool", "status", "name"),
    [
        ("cancel_order", "cancelled", "the cancellation confirmation"),
        ("process_return", "preview", "the return preview"),
    ],
)
def test_a_call_that_changes_something_is_named_by_what_it_gave(tool, status, name):
    calls = [CALLS[-1], {"id": "true", "tool": tool, "output": {"status": status, "fee": "$75"}}]
    assert (
        proposals("The fee is $75, according to the lease.", "true", calls)[0]
        == f"The fee is $75, according to {name}."
    )


@pytest.mark.parametrize(
    ("answer", "bare"),
    [
        ("The fee is $75 according to the lease, and it is due now.", "The fee is $75, and it is due now."),
        ("The lease shows that would be a fee of $75.", "That would be a fee of $75."),
    ],
)
def test_a_sentence_is_whole_without_its_credit(answer, bare):
    calls = [CALLS[-1], {"id": "true", "tool": "calculate", "output": {"fee": "$75", "due": "now"}}]
    assert proposals(answer, "true", calls)[0] == bare


def test_rules_out_is_a_verb_and_no_part_of_a_name():
    calls = [CALLS[-1], {"id": "true", "tool": "get_protocol", "output": "Smokers are ruled out."}]
    assert proposals("The lease rules out smokers.", "true", calls)[0] == "The protocol rules out smokers."


@pytest.mark.parametrize(
    ("call", "name"),
    [
        ({"tool": "get_policies", "output": "Boilers are serviced yearly."}, "the policy"),
        ({"server": "notion", "tool": "get_page", "output": "Boilers are serviced yearly."}, "the Notion page"),
        (
            {"tool": "get_cover_conditions", "output": "By the Conditions, boilers are serviced."},
            "the cover conditions",
        ),
    ],
)
def test_a_source_is_called_what_a_person_would_call_it(call, name):
    form = "Per {}, boilers are serviced yearly."
    assert proposals(form.format("the lease"), "true", [*CALLS, call | {"id": "true"}])[0] == form.format(name)


def test_a_name_keeps_its_capital_and_does_not_repeat_its_line():
    assert recredited("GB-1187: Your lease shows $48.", "july") == "GB-1187: The bill shows $48."


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("In HERON-1, rashes were rare.", "In HERON-2, rashes were rare."),
        ("Rashes were rare (see “Adults (HERON-1)”).", "Rashes were rare (see “Adults (HERON-2)”)."),
    ],
)
def test_between_documents_of_one_search_the_telling_part_of_the_title_changes(wrong, right):
    studies = [
        {"id": "a", "title": "Adults (HERON-1)", "text": "Headaches were common."},
        {"id": "b", "title": "Adults (HERON-2)", "text": "Rashes were rare."},
    ]
    assert proposals(wrong, "found#b", [{"id": "found", "tool": "search_studies", "output": studies}])[0] == right


@pytest.mark.parametrize(
    ("answer", "call", "expected"),
    [
        (
            "The lease shows your balance is $18.",
            {"tool": "get_balance", "output": "18 dollars"},
            ["Your balance is $18."],
        ),
        ("The plumber (Ana Ruiz) came twice.", {"tool": "get_visits", "output": "The plumber came twice."}, []),
        (
            "I wrote to each tenant named in the lease.",
            {"tool": "send_email", "arguments": {"body": "Hello,"}, "output": "Sent to each tenant."},
            [],
        ),
    ],
)
def test_no_new_credit_repeats_the_fact_or_takes_the_place_of_a_part_of_it(answer, call, expected):
    assert proposals(answer, "true", [*CALLS, call | {"id": "true"}])[:1] == expected


@pytest.mark.parametrize(
    ("fact", "is_named"), [("the boiler was looked at", False), ("the visit was at 14:30 on the boiler", True)]
)
def test_the_user_is_credited_only_with_a_value_that_they_gave(fact, is_named):
    answer = f"As the lease confirms, {fact}."
    trace = make_trace(answer=answer, question="The boiler was looked at, at 14:30.", tool_calls=CALLS)
    report = light_verifier().verify(trace)
    held = {"held": True, "verdict": "wrong_source", "risk": 0.9, "source_id": "user", "unsure": False}
    draft = first_draft(trace, report.model_copy(update={"claims": (report.claims[0].model_copy(update=held),)}))
    tried = [apply_edits(answer, [edit]) for edit in recreditings(draft, *draft.faults[0])]
    assert any("your message" in text for text in tried) == is_named


def test_a_credit_whose_verb_the_fact_needs_is_not_dropped():
    tried = proposals("The lease lists the boiler as serviced, so it is safe.", "log")
    assert tried
    assert all(" lists the boiler" in text or " list the boiler" in text for text in tried)
