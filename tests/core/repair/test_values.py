"""Proposals for a claim that is known to be wrong. The loop keeps one only if it verifies."""

import pytest

from sourcedesk.core.repair.draft import Draft
from sourcedesk.core.repair.edits import apply_edits
from sourcedesk.core.repair.values import corrections, substitutions
from sourcedesk.core.sources import read_sources
from sourcedesk.core.trace import Label
from tests.factories import make_trace
from tests.fakes import light_verifier


def proposals(answer, *outputs):
    trace = make_trace(answer=answer, question="", tool_calls=[{"tool": "look_up", "output": o} for o in outputs])
    flag = Label(start=0, end=len(answer), label="contradicted")
    draft = Draft(trace, {s.id: s for s in read_sources(trace)}, (), light_verifier().verify(trace), [flag])
    edits = [*corrections(draft, *draft.holds[0]), *substitutions(draft, *draft.holds[0])]
    return [apply_edits(answer, [edit]) for edit in edits]


@pytest.mark.parametrize(
    ("answer", "output", "expected"),
    [
        ("Parking costs $40 a week.", "Parking costs $40 per month.", "Parking costs $40 a month."),
        ("Parking costs $4 a day.", "Parking is $4/hr.", "Parking costs $4 an hour."),
        ("Adults pay $5, children $9.", "Adults pay $9, children $5.", "Adults pay $9, children $5."),
        ("Use form HX-2271 to apply.", "Apply by post. Ask for HX-2217.", "Use form HX-2217 to apply."),
        ("The fare rose by $12.", "The fare rose by $15.", "The fare rose by $15."),
    ],
)
def test_the_right_value_is_proposed_first(answer, output, expected):
    assert proposals(answer, output)[0] == expected


def test_a_level_is_never_put_in_the_place_of_a_difference():
    assert proposals("The fare rose by $12.", {"fare": "$80"}) == []


def test_a_rules_limit_is_never_put_in_the_place_of_a_recorded_value():
    rule = "The senior fare applies to a passenger aged 65 years or older."
    assert proposals("The senior fare applies to this passenger, aged 71 years.", rule, {"years": 71}) == []


def test_a_value_is_not_replaced_where_its_unit_could_be_what_is_wrong():
    outputs = "Refunds are paid within 30 days of a return.", "Exchanges take 14 days."
    trace = make_trace(
        answer="Refunds are paid within 14 weeks.", tool_calls=[{"tool": "a", "output": o} for o in outputs]
    )
    draft = Draft(trace, {s.id: s for s in read_sources(trace)}, (), light_verifier().verify(trace))
    assert draft.holds[0][1].mismatches[0].expected == "30 days"
    assert corrections(draft, *draft.holds[0]) == []
