"""The parts of a held claim that may be cut. The loop keeps a cut only if the rest verifies."""

import pytest

from sourcedesk.core.repair.clauses import trimmings
from sourcedesk.core.repair.edits import apply_edits
from sourcedesk.core.report import ClaimReport
from tests.core.repair.cases import first_draft
from tests.factories import make_report, make_trace


def trimmed(answer, output, verdict="contradicted"):
    trace = make_trace(answer=answer, tool_calls=[{"id": "call", "tool": "look_up", "output": output}])
    held = {"verdict": verdict, "held": True, "risk": 0.9, "reason": "Why.", "source_id": "call"}
    draft = first_draft(trace, make_report(trace, claims=(ClaimReport(start=0, end=len(answer), text=answer, **held),)))
    return [apply_edits(answer, [edit]) for edit in trimmings(draft, *draft.faults[0])]


@pytest.mark.parametrize(
    ("kept", "added"),
    [
        ("The lamp was added to your cart", " with gift wrap"),
        ("I updated the address", " and notified your landlord"),
        ("Refund: $40", ", arriving by cheque"),
    ],
)
def test_an_added_clause_goes_alone(kept, added):
    assert trimmed(f"{kept}{added}.", kept)[0] == f"{kept}."


def test_an_invented_aside_goes_although_the_rest_is_in_other_words_than_its_source():
    form = "You can view your chart at this location{}: plots/visits.png."
    assert trimmed(form.format(" (I also emailed a copy)"), "plots/visits.png", "unsupported") == [form.format("")]


@pytest.mark.parametrize(
    "answer", ["I can confirm that the lamp and rug are parts of one bundle.", "The lamp is compatible with dimmers."]
)
def test_no_cut_leaves_half_a_statement(answer):
    assert trimmed(answer, "I can confirm that the lamp is compatible.") == []
