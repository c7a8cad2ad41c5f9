"""The first proposal for a claim whose true source is given, so that no model's verdict plays a part."""

import pytest

from sourcedesk.core.repair.credits import recreditings
from sourcedesk.core.repair.draft import Draft
from sourcedesk.core.repair.edits import apply_edits
from sourcedesk.core.sources import read_sources
from sourcedesk.core.trace import Label
from tests.factories import make_trace
from tests.fakes import light_verifier

CALLS = [
    {"id": "log", "tool": "get_repair_log", "output": "The boiler was serviced by Ana Ruiz for $90."},
    {"id": "june", "tool": "get_bill", "output": {"bill": "GB-1041", "issued": "2025-06-02", "total": "$61"}},
    {"id": "july", "tool": "get_bill", "output": {"bill": "GB-1187", "issued": "2025-07-01", "total": "$48"}},
    {"id": "lease", "tool": "get_lease", "output": "Pets need written consent."},
]


def recredited(answer, true_source):
    trace = make_trace(answer=answer, tool_calls=CALLS)
    flag = Label(start=0, end=len(answer), label="wrong_source", source_ids=[true_source])
    draft = Draft(trace, {s.id: s for s in read_sources(trace)}, (), light_verifier().verify(trace), [flag])
    proposals = recreditings(draft, *draft.holds[0])
    return apply_edits(answer, proposals[:1])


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


def test_a_similar_source_is_tried_for_a_claim_that_looks_contradicted():
    trace = make_trace(answer="The June bill shows $48.", tool_calls=CALLS)
    report = light_verifier().verify(trace)
    misread = {"verdict": "contradicted", "held": True, "source_id": "june", "stated_source_ids": ("june",)}
    report = report.model_copy(update={"claims": (report.claims[0].model_copy(update=misread),)})
    draft = Draft(trace, {source.id: source for source in read_sources(trace)}, (), report)
    assert apply_edits(trace.answer, recreditings(draft, *draft.holds[0])[:1]) == "The July bill shows $48."
