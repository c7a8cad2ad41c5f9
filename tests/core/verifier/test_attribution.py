import pytest

from sourcedesk import VerifierOptions
from tests.core.verifier.building import by_rules, only_claim, trace

RESULTS = {
    "results": [
        {"id": "1", "title": "Ferry timetable", "url": "https://example.org/ferry", "text": "The ferry costs $14."},
        {"id": "2", "title": "Bridge tolls", "url": "https://example.org/bridge", "text": "The bridge costs $65."},
    ]
}


@pytest.mark.parametrize(
    "answer",
    [
        "The bridge costs $65 [{n}].",
        "The bridge costs $65.[^a]\n\n[^a]: https://example.org/{page}",
        "The bridge costs $65 ([source](https://example.org/{page})).",
        "Passage {n} says that the bridge costs $65.",
        "From [{n}]:\n- The bridge costs $65.",
        "According to {title}, the bridge costs $65.",
    ],
)
def test_a_credit_in_any_style_is_compared_with_the_source_that_says_it(answer):
    right = by_rules(trace(answer.format(n=2, page="bridge", title="Bridge tolls"), search=RESULTS))
    wrong = by_rules(trace(answer.format(n=1, page="ferry", title="Ferry timetable"), search=RESULTS))
    (claim,) = [claim for claim in wrong.claims if "$65" in claim.text]
    assert not any(claim.held for claim in right.claims if "$65" in claim.text)
    assert (claim.verdict, claim.source_id, claim.stated_source_ids) == ("wrong_source", "search#2", ("search#1",))


def test_a_marker_for_a_source_that_was_never_consulted_is_held():
    claim = only_claim("The bridge costs $65 [7].", search=RESULTS)
    assert claim.verdict == "wrong_source"
    assert "never consulted" in claim.reason


@pytest.mark.parametrize(
    "ending",
    [
        '{{\n  "sources": [\n    {{"url": "https://example.org/{}", "name": "Tolls"}}\n  ]\n}}',
        "Source: https://example.org/{}",
    ],
)
def test_a_closing_reference_passes_only_if_it_was_consulted(ending):
    decisions = [
        by_rules(trace("The bridge costs $65.\n\n" + ending.format(page), search=RESULTS)).decision
        for page in ("bridge", "tunnel")
    ]
    assert decisions == ["allow", "block"]


def test_a_source_that_lends_only_its_name_is_no_support():
    calls = [
        {"tool": "get_ticket", "arguments": {"id": ticket}, "output": {"id": ticket, "refund": refund}}
        for ticket, refund in (("SUP-11", "$40"), ("SUP-27", None))
    ]
    (claim,) = by_rules(
        {"answer": "The refund is $40 (SUP-27).", "tool_calls": calls}, weighing=["wrong_credit"]
    ).claims
    assert (claim.verdict, claim.source_id) == ("wrong_source", "call_1")


def test_a_claim_that_both_sources_support_passes_whichever_is_credited():
    both = {"get_invoice": {"fee": 65}, "get_contract": "The fee is $65."}
    for credit in ("invoice", "contract"):
        claim = only_claim(f"According to the {credit}, the fee is $65.", **both)
        assert (claim.verdict, claim.source_id) == ("supported", f"get_{credit}")


def test_a_claim_may_rest_on_two_sources_and_names_both():
    claim = only_claim(
        "The $310 desk ships on March 4.", get_price={"desk": "$310"}, get_shipping={"ships": "2026-03-04"}
    )
    assert claim.verdict == "supported"
    assert "get_price" in claim.reason
    assert "get_shipping" in claim.reason


def test_a_team_can_say_what_its_tools_are():
    unnamed = trace("According to the ledger, the fee is $65.", q1={"fee": 40}, q2={"fee": 65})
    options = VerifierOptions(tools={"q1": {"kind": "ledger"}, "q2": {"aliases": ["price list"]}})
    (claim,) = by_rules(unnamed, options).claims
    assert (claim.verdict, claim.stated_source_ids, claim.source_id) == ("wrong_source", ("q1",), "q2")


@pytest.mark.parametrize("lead_in", ["**From the 10-K:**", "From the annual report:"])
def test_a_line_that_says_where_its_items_are_from_credits_that_source(lead_in):
    outputs = {"get_10k": "Velmar annual report. Debt was $2.4 billion.", "get_note": "Cash flow should double."}
    claim = by_rules(trace(f"{lead_in}\n- Debt was $2.4 billion.", **outputs)).claims[-1]
    assert claim.stated_source_ids == ("get_10k",)
