"""Regression cases with the real models, adapter and calibration. None is in the training data."""

import numpy as np
import pytest
import torch

from sourcedesk import Verifier, VerifierOptions
from sourcedesk.core.calibration.model import SHIPPED
from sourcedesk.core.knowledge import Document, Knowledge
from sourcedesk.core.models.kernels.deberta import _compact
from sourcedesk.core.models.protocols import Pair
from sourcedesk.core.repair.loop import repair_answer
from sourcedesk.core.trace import Trace
from tests.core.repair import test_loop as repairing
from tests.core.verifier.building import trace

pytestmark = pytest.mark.models

SUPPORT = {
    "get_account_record": {"account": "B-7714", "plan": "Team", "seats": 14, "auto_renew": False},
    "get_refund_policy": "Team plans can be refunded in full within 45 days of purchase. Add-ons are not refundable.",
}
CLINIC = {
    "get_patient_chart": {
        "patient": "Imke Sorel",
        "medications": [{"drug": "losartan", "dose": "50 mg daily"}],
        "allergies": [],
    },
    "search_literature": {
        "results": [
            {
                "id": "s1",
                "title": "Salt and blood pressure",
                "text": "A low-salt diet lowered systolic pressure by 6 mmHg.",
            }
        ]
    },
}
REPORTS = {
    "get_march_report": "Sales report for March. Revenue was $410,000. Two stores opened in Leeds.",
    "get_april_report": "Sales report for April. Revenue was $455,000. A flood closed the Bristol warehouse.",
}
ORDERS = {
    "get_customer": {
        "name": "Tove Ekdal",
        "cards": [{"brand": "visa", "last_four": "8127"}, {"brand": "amex", "last_four": "4590"}],
    },
    "cancel_order": {"order_id": "#Q5530917", "status": "cancelled", "refund_usd": 84.2},
}
TICKET = {"change_ticket": {"ticket": "T-11", "status": "changed", "fare_difference": -14.2}}
LAB = {"get_results": [{"test": "Zinc", "value": 23.4, "unit": "umol/L", "reference_range": "11-20"}]}
CASES = [
    (LAB, "Zinc is above the normal range.", "supported"),
    (LAB, "Zinc is within the normal range.", "contradicted"),
    (TICKET, "You will be refunded $14.20.", "supported"),
    (TICKET, "You will be charged $14.20.", "contradicted"),
    (REPORTS, "**From March:**\n- A flood closed the Bristol warehouse.", "wrong_source"),
    (ORDERS, "Your order #Q5530917 has been successfully cancelled.", "supported"),
    (ORDERS, "Your order #Q5530917 has been shipped.", "contradicted"),
    (ORDERS, "Your Amex ends in 4590.", "supported"),
    (ORDERS, "Your Visa ends in 4590.", "contradicted"),
    (SUPPORT, "According to the refund policy, you have 45 days to get your money back.", "supported"),
    (SUPPORT, "According to the account record, Team plans can be refunded within 45 days.", "wrong_source"),
    (SUPPORT, "Your account has 14 seats.", "supported"),
    (SUPPORT, "Herons nest in lighthouses.", "unsupported"),
    (SUPPORT, "Your plan renews automatically.", "contradicted"),
    (SUPPORT, "Add-ons can be refunded too.", "contradicted"),
    (SUPPORT, "Team plans come with a dedicated account manager.", "unsupported"),
    (SUPPORT, "I'd be glad to walk you through the next steps.", "not_a_claim"),
    (CLINIC, "Her chart lists losartan 50 mg daily.", "supported"),
    (CLINIC, "Published studies report losartan 50 mg daily.", "wrong_source"),
    (CLINIC, "Studies show that eating less salt lowers systolic pressure by 6 mmHg.", "supported"),
    (CLINIC, "Her chart shows that a low-salt diet lowered systolic pressure by 6 mmHg.", "wrong_source"),
    (CLINIC, "No allergies are recorded.", "supported"),
    (CLINIC, "She takes lisinopril 50 mg daily.", "contradicted"),
    (REPORTS, "The April report says that flooding shut the Bristol warehouse.", "supported"),
    (REPORTS, "The March report says that flooding shut the Bristol warehouse.", "wrong_source"),
    (REPORTS, "Revenue rose by $45,000 between March and April.", "supported"),
]


@pytest.fixture(scope="module")
def verifier():
    return Verifier()


@pytest.mark.parametrize(("outputs", "answer", "verdict"), CASES, ids=[case[1] for case in CASES])
def test_verdict(verifier, outputs, answer, verdict):
    *headings, claim = verifier.verify(trace(answer, **outputs)).claims
    assert all(heading.verdict == "not_a_claim" for heading in headings)
    assert claim.held == (verdict not in ("supported", "not_a_claim"))
    # The model does not tell a contradiction from a lack of support reliably, and both are held.
    assert claim.verdict in (
        {"contradicted", "unsupported"} if verdict in ("contradicted", "unsupported") else {verdict}
    )


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ("You can reach our support line on 0800 555 0199.", "supported"),
        ("We are open from 9 am to 5 pm on weekdays.", "supported"),
        ("Your refund window is 14 days.", "supported"),
        ("Your refund window is 30 days.", "contradicted"),
        ("The support line is open on Sundays.", "contradicted"),
        ("According to the account record, the support line is open from 9 am to 5 pm.", "wrong_source"),
    ],
)
def test_verdict_with_a_standing_document(verifier, answer, verdict):
    text = (
        "# Handbook\n\n## Support\n\nThe support line is 0800 555 0199. It is open from 9 am to 5 pm on weekdays, and "
        "closed on Sundays.\n\n## Refunds\n\nThe standard refund window is 30 days."
    )
    stated = trace(answer, get_account_record={"id": "A-2210", "plan": "Pro", "refund_window_days": 14})
    (claim,) = verifier.verify(stated, knowledge=Knowledge([Document("handbook", text, "1")])).claims
    assert claim.verdict == verdict


def test_the_excepted_record_is_no_contradiction(verifier):
    items = [{"item": "Kettle", "returnable": True}, {"item": "Voucher", "returnable": False}]
    stated = trace(
        "Yes, order 5120 can be returned, apart from the voucher.", get_order={"order": 5120, "items": items}
    )
    assert all(claim.verdict != "contradicted" for claim in verifier.verify(stated).claims)


def test_an_answer_is_repaired_as_it_is_with_the_light_models(verifier):
    repairing.test_a_value_is_corrected_a_source_credited_and_an_invention_removed(verifier)


@pytest.mark.parametrize(
    ("form", "wrong", "right"),
    [
        ("The outbound leg departs at {} from gate 14.", "16:40", "09:15"),
        ("The return flight from Porto costs {}.", "$129", "$164"),
    ],
)
def test_a_value_from_the_wrong_row_is_put_right(verifier, form, wrong, right):
    legs = [
        {"leg": "outbound", "to": "Porto", "departs": "09:15", "gate": 14, "fare": 129},
        {"leg": "return", "from": "Porto", "departs": "16:40", "gate": 3, "fare": 164},
    ]
    result = repair_answer(Trace.parse(trace(form.format(wrong), get_itinerary=legs)), verifier)
    assert (result.outcome, result.answer) == ("rewritten", form.format(right))
    # Both legs are Porto's, so here either the time or the gate may be what is wrong.
    either = repair_answer(Trace.parse(trace("Porto leg: departs 16:40 from gate 14.", get_itinerary=legs)), verifier)
    assert (either.outcome, either.edits) == ("needs_review", ())


def test_a_report_does_not_depend_on_its_batch(verifier):
    traces = [trace(answer, **outputs) for outputs, answer, _ in CASES]
    verifier.forget()
    together = verifier.verify_many(traces)
    for one, expected in list(zip(traces, together, strict=True))[::3]:
        verifier.forget()
        assert verifier.verify(one) == expected


def test_the_shortcuts_give_the_stock_models_results(verifier):
    pairs = [Pair(str(outputs), answer) for outputs, answer, _ in CASES[::4]]
    pairs.append(Pair("The ward was quiet overnight. " * 50 + "The dose is 15 mg.", "The dose is 15 mg."))
    texts = [text for pair in pairs for text in pair]

    def results(loaded):
        loaded.load()
        return np.array(loaded._judge.judge(pairs)), loaded._embedder.embed(texts)

    stock_scores, stock_vectors = results(Verifier(VerifierOptions(shortcuts=False)))
    for packed, tolerance in ((Verifier(VerifierOptions(precision="float32")), 1e-4), (verifier, 0.1)):
        scores, vectors = results(packed)
        assert np.abs(scores - stock_scores).max() < tolerance
        assert (vectors * stock_vectors).sum(1).min() > 1 - tolerance / 10


def test_the_word_table_is_kept_in_16_bits_only_where_that_loses_nothing():
    assert _compact(torch.tensor([[0.5, 0.25]])).dtype == torch.float16
    assert _compact(torch.tensor([[0.5, 0.1]])).dtype == torch.float32


def test_the_adapter_is_small():
    assert (SHIPPED / "adapter.safetensors").stat().st_size < 20_000_000


@pytest.mark.parametrize(("heading", "verdict"), [("Account record", "wrong_source"), ("Refund policy", "supported")])
def test_a_heading_that_names_a_document_is_a_credit(verifier, heading, verdict):
    calls = [
        {"tool": "get_policy", "output": "Refunds are available within 30 days of purchase."},
        {"tool": "get_account", "output": {"plan": "Pro", "renews": "2026-03-01"}},
    ]
    report = verifier.verify({"answer": f"## {heading}\n\nRefunds are available within 30 days.", "tool_calls": calls})
    assert report.claims[-1].verdict == verdict
