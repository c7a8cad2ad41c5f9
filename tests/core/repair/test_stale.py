"""Every claim passes here, so only the edit itself can put another in doubt."""

import pytest

from sourcedesk.core.claims.split import split_claims
from sourcedesk.core.repair.draft import Draft
from sourcedesk.core.repair.edits import Change, Edit, edited_trace
from sourcedesk.core.repair.stale import with_stale_claims_held
from sourcedesk.core.report import ClaimReport
from sourcedesk.core.sources import read_sources
from tests.factories import make_report, make_trace

ROOMS = [{"room": "Oak", "price": "$180"}, {"room": "Elm", "price": "$210"}, {"parking": "$35"}]


def passed(trace, working):
    claims = (
        ClaimReport(
            start=c.start,
            end=c.end,
            text=c.text,
            verdict="supported",
            held=False,
            risk=0,
            reason="Fine.",
            working=(working,) if working and working.rpartition(" = ")[2] in c.text else (),
        )
        for c in split_claims(trace.answer)
    )
    return make_report(trace, claims=tuple(claims))


def held_after_mending(answer, wrong, working):
    trace = make_trace(answer=answer, question="", tool_calls=[{"tool": "get_rooms", "output": ROOMS}])
    change = Change(start=answer.index(wrong), end=answer.index(wrong) + len(wrong), text="$180")
    edits = (Edit(strategy="value", reason="Why.", changes=(change,)),)
    sources = {source.id: source for source in read_sources(trace)}
    draft = Draft(trace, sources, passed(trace, working), edits, passed(edited_trace(trace, edits), working))
    report = with_stale_claims_held(draft).report
    return [report.answer[claim.start : claim.end] for claim in report.claims if claim.held and claim.unsure]


@pytest.mark.parametrize(
    ("wrong", "rest", "working", "is_held"),
    [
        ("$210", "With parking that is $245.", "210 + 35 = $245", True),
        ("$210", "With parking that is $215.", "180 + 35 = $215", False),
        ("$199", "Shall I charge $199 now?", None, True),
        ("$210", "Oak costs $210.", None, True),
        ("$210", "The Elm room costs $210.", None, False),
    ],
)
def test_what_repeats_a_wrong_value_or_rests_on_it_is_held(wrong, rest, working, is_held):
    assert held_after_mending(f"The Oak room costs {wrong}. {rest}", wrong, working) == [rest] * is_held
