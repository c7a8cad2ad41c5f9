import pytest

from sourcedesk import Trace, Verifier
from sourcedesk.core.errors import InputError
from sourcedesk.core.knowledge import Document, Knowledge
from sourcedesk.core.knowledge.facts import checked_wording
from sourcedesk.core.repair.loop import repair_answer
from tests.core.verifier.building import GullibleJudge, evidence_text, trace
from tests.fakes import HashingEmbedder, light_verifier

HANDBOOK = """# Customer handbook

## Opening hours

The support line is open from 9 am to 5 pm on weekdays. Call 0800 555 0199 to reach it.

## Refunds

The refund window is 30 days. Refunds are available within 30 days of purchase.

## Delivery

Every plan includes free shipping. The default carrier is Northpost.
"""
KNOWLEDGE = Knowledge([Document("handbook", HANDBOOK, "3")])
ACCOUNT = {"id": "A-2210", "plan": "Pro", "balance": "$42.10"}


def checked(answer, knowledge=KNOWLEDGE, **fields):
    """By a judge that believes everything, so that only the rules can hold a claim."""
    verifier = Verifier(embedder=HashingEmbedder(), judge=GullibleJudge())
    return verifier.verify(trace(answer, get_account_record=ACCOUNT | fields), knowledge=knowledge)


def test_a_document_supports_what_no_tool_returned():
    answer = "Call 0800 555 0199 to reach the support line."
    assert checked(answer, None).decision == "block"
    report = checked(answer)
    (claim,) = report.claims
    assert (report.decision, claim.source_id) == ("allow", "knowledge:handbook")
    assert "0800 555 0199" in evidence_text(report, claim.evidence[0])
    assert [(source.id, source.version) for source in report.sources] == [
        ("get_account_record", None),
        ("knowledge:handbook", "3"),
    ]
    assert "Northpost" not in report.sources[-1].text


def test_a_figure_that_the_document_does_not_give_is_held():
    (claim,) = checked("The refund window is 45 days.").claims
    assert claim.reason == "The answer says 45 days; knowledge:handbook says 30 days."


@pytest.mark.parametrize(
    ("credit", "verdict"), [("the account record", "wrong_source"), ("the customer handbook", "supported")]
)
def test_a_document_has_its_own_name(credit, verdict):
    (claim,) = checked(f"According to {credit}, the refund window is 30 days.").claims
    assert (claim.verdict, claim.source_id) == (verdict, "knowledge:handbook")


def test_a_document_can_be_cited_by_its_id():
    (claim,) = checked("The refund window is 30 days [knowledge:handbook].").claims
    assert (claim.verdict, claim.stated_source_ids) == ("supported", ("knowledge:handbook",))


@pytest.mark.parametrize(
    ("answer", "fields"),
    [
        ("The refund window is 30 days.", {"refund_window_days": 14}),
        ("You can get a refund within 30 days.", {"refund_window": "14 days"}),
        ("According to the handbook, the refund window is 30 days.", {"refund_days": 14}),
        (
            "Your refund window is 30 days.",
            {"note": "By the terms that were agreed when they signed up in the spring, the refund window is 14 days."},
        ),
        ("Your plan includes free shipping.", {"free_shipping": False}),
        ("The carrier is Northpost.", {"carrier": "Southmail"}),
    ],
)
def test_a_record_outweighs_a_document(answer, fields):
    assert checked(answer).decision == "allow"
    (claim,) = checked(answer, **fields).claims
    assert (claim.held, claim.verdict, claim.source_id) == (True, "contradicted", "get_account_record")
    assert claim.reason.endswith("which outweighs knowledge:handbook.")


@pytest.mark.parametrize(
    ("answer", "fields"),
    [
        ("Your refund window is 14 days.", {"refund_window_days": 14}),
        ("The refund window is 30 days.", {"refund_window_days": 30}),
        ("Refunds are available within 30 days of purchase.", {"days_since_purchase": 12}),
        ("The refund window is 30 days.", {"trial_days": 14, "refund_amount": "$14.00"}),
        ("Your plan includes free shipping.", {"free_shipping": True}),
    ],
)
def test_a_record_that_agrees_or_is_about_something_else_holds_nothing(answer, fields):
    (claim,) = checked(answer, **fields).claims
    assert not claim.held
    assert not any(claim.faults.values())


def test_the_judge_does_not_read_a_document_where_the_record_settles_it():
    judge = GullibleJudge()
    stated = trace("The refund window is 14 days.", get_account_record={"refund_window_days": 14})
    Verifier(embedder=HashingEmbedder(), judge=judge).verify(stated, knowledge=KNOWLEDGE)
    assert ["30" in premise for premise, _ in judge.pairs] == [False]


def test_documents_about_other_things_change_nothing():
    answer = "Your balance is $42.10."
    assert checked(answer) == checked(answer, None)


def test_a_call_with_a_documents_name_stays_apart_from_it():
    call = {"tool": "search", "source_id": "knowledge:handbook", "output": "Nothing much."}
    stated = {"answer": "The refund window is 30 days.", "tool_calls": [call]}
    report = light_verifier().verify(stated, knowledge=KNOWLEDGE)
    assert [(s.id, s.version) for s in report.sources] == [("knowledge:handbook", None), ("knowledge:handbook/", "3")]


def test_a_repair_keeps_and_corrects_by_the_documents():
    answer = "Call 0800 555 0199 to reach the support line. The refund window is 45 days."
    stated = Trace.parse(trace(answer, get_account_record=ACCOUNT))
    assert repair_answer(stated, light_verifier(), knowledge=KNOWLEDGE).answer == answer.replace("45", "30")


def test_a_passage_is_not_read_for_one_word_of_the_many_that_the_record_lacks():
    answer = "The carrier took your parcel in Leeds at dawn last Friday, by rail, as is the default."
    report = checked(answer, carrier="took the parcel in Leeds")
    assert [source.id for source in report.sources] == ["get_account_record"]


DEEDS = [
    "Your refund has been issued.",
    "Your order was cancelled.",
    "The exchange has been successfully processed!",
    "The seat has been reserved.",
]


@pytest.mark.parametrize("deed", DEEDS)
def test_a_canned_reply_in_a_document_does_not_show_that_it_was_done(deed):
    (claim,) = checked(deed, Knowledge([Document("replies", deed, "1")])).claims
    assert claim.held


@pytest.mark.parametrize("deed", DEEDS)
def test_what_was_done_cannot_be_a_fact(deed):
    with pytest.raises(InputError, match="only a tool call can show"):
        checked_wording(deed)


def test_a_call_shows_what_was_done_although_a_document_has_the_very_words():
    answer = "Your refund has been issued."
    verifier = Verifier(embedder=HashingEmbedder(), judge=GullibleJudge())
    done = trace(answer, issue_refund={"refund": "R-1", "status": "issued"})
    (claim,) = verifier.verify(done, knowledge=Knowledge([Document("replies", answer, "1")])).claims
    assert (claim.verdict, claim.source_id) == ("supported", "issue_refund")


@pytest.mark.parametrize(
    "rule", ["Once your refund has been issued, it takes five days.", "The policy was updated in March 2026."]
)
def test_a_document_still_supports_a_rule_or_its_own_history(rule):
    assert checked(rule, Knowledge([Document("handbook", checked_wording(rule), "1")])).decision == "allow"
