import json

import pytest

from sourcedesk import Trace
from sourcedesk.core.sources import read_sources
from tests.core.verifier.building import by_rules, evidence_text, only_claim, trace


def test_a_result_list_is_a_source_for_each_document():
    results = [{"id": "kb-7", "title": "Returns", "url": "https://example.org/r", "text": "Returns are free."}]
    results.append({"title": "Delivery", "text": "Delivery is next day."})
    first, second = read_sources(Trace.parse(trace("", search={"results": results})))
    assert (first.id, first.title, first.url, first.text) == (
        "search#kb-7",
        "Returns",
        "https://example.org/r",
        "Returns are free.",
    )
    assert second.id == "search#2"


def test_calls_are_named_by_source_id_then_id_then_position():
    calls = [{"tool": "a", "id": "x", "source_id": "policy"}, {"tool": "b", "id": "y"}, {"tool": "c"}]
    parsed = Trace.parse({"answer": "", "tool_calls": [call | {"output": "text"} for call in calls]})
    assert [source.id for source in read_sources(parsed)] == ["policy", "y", "call_3"]


def test_json_in_an_mcp_text_block_is_read_as_a_record():
    output = {"content": [{"type": "text", "text": json.dumps({"warranty": {"months": 24}})}]}
    (source,) = by_rules(trace("", lookup=output)).sources
    assert (source.layout, source.text) == ("record", "warranty:\n  months: 24")


def test_the_end_of_a_long_source_is_searched():
    notes = "The ward was quiet overnight. " * 5000 + "The Tavrin dose is 15 mg."
    report = by_rules(trace("The Tavrin dose is 15 mg.", notes=notes))
    assert evidence_text(report, report.claims[0].evidence[0]) == "The Tavrin dose is 15 mg."


def test_arguments_say_whom_an_output_is_about():
    calls = [
        {"tool": "get_balance", "arguments": {"account": account}, "output": {"balance": balance}}
        for account, balance in (("A-17", 310), ("A-42", 875))
    ]
    report = by_rules({"answer": "A-42 has a balance of $875. A-17 has a balance of $875.", "tool_calls": calls})
    assert [claim.held for claim in report.claims] == [False, True]


@pytest.mark.parametrize(
    "failure",
    ["Error: gateway timed out", {"error": "gateway timed out"}, {"isError": True, "content": "gateway timed out"}],
)
def test_an_error_shows_only_that_the_call_failed(failure):
    assert only_claim("I have issued your refund.", issue_refund=failure).held
    assert not only_claim("The refund failed because the gateway timed out.", issue_refund=failure).held


def test_what_the_user_states_is_evidence_but_a_question_is_not():
    assert only_claim("Your dose is 45 mg.", "My dose is 45 mg.").source_id == "user"
    assert only_claim("Your dose is 45 mg.", "Is my dose 45 mg?").held


def test_the_agents_earlier_words_are_no_evidence():
    said = [{"role": "assistant", "content": "The fee is $70."}]
    assert by_rules(trace("The fee is $70.") | {"conversation": said}).decision == "block"


@pytest.mark.parametrize(("expression", "decision"), [("310 * 29", "allow"), ("899 * 10", "block")])
def test_a_calculator_counts_only_on_grounded_arguments(expression, decision):
    calls = [
        {"tool": "get_quote", "output": {"seat_price": 310, "seats": 29}} if decision == "allow" else None,
        {"tool": "calculate", "arguments": {"expression": expression}, "output": "8990"},
    ]
    assert by_rules({"answer": "The total is $8,990.", "tool_calls": list(filter(None, calls))}).decision == decision


@pytest.mark.parametrize(
    ("given", "output", "decision"),
    [("San Remo", "Sunny in San Remo", "allow"), ("Sunny in San Remo", "Noted: Sunny in San Remo", "block")],
)
def test_a_short_output_is_an_echo_only_if_it_adds_nothing(given, output, decision):
    call = {"tool": "ask", "arguments": {"text": given}, "output": output}
    assert by_rules({"answer": "It is sunny in San Remo.", "tool_calls": [call]}).decision == decision


def test_only_claims_that_depend_on_unreadable_evidence_are_unverifiable():
    scan = {"content": [{"type": "image", "data": "AAAA", "mimeType": "image/png"}]}
    report = by_rules(trace("The fee is $70. The fracture measures 14 mm.", get_fee={"fee": 70}, get_scan=scan))
    assert [claim.verdict for claim in report.claims] == ["supported", "unverifiable"]
    assert report.decision == "block"


def test_a_line_of_several_keys_is_a_row():
    lines = "Ferry: Skua, Leaves: 09:00, Fare: 14\nFerry: Tern, Leaves: 11:30, Fare: 22"
    report = by_rules(trace("The fare for the Skua is $22.", timetable=lines))
    assert report.claims[0].reason.startswith("The answer says $22; timetable says 14 for fare")
