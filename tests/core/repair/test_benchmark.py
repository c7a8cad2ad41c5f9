"""The benchmark has to tell a mended error from a deleted one, and both from one that stands."""

import pytest

from benchmarks.repair import KEPT, RESTORED, SURVIVE, judge
from sourcedesk.core.repair.edits import Change, Edit, apply_edits
from sourcedesk.core.repair.result import Repair
from tests.factories import make_report, make_trace

ORIGINAL = make_trace(answer="Tax is $2. The fee is $5.", labels=[{"start": 0, "end": 10, "label": "supported"}])
PLANTED = make_trace(
    answer="Tax is $2. The fee is $9.", labels=[{"start": 11, "end": 25, "label": "contradicted", "kind": "number"}]
)


@pytest.mark.parametrize(
    ("strategy", "change", "expected"),
    [
        ("value", Change(start=22, end=24, text="$5"), (False, True, True)),
        ("value", Change(start=22, end=24, text="$7"), (True, False, True)),
        ("remove", Change(start=10, end=25), (False, False, True)),
        ("remove", Change(start=0, end=11), (True, False, False)),
    ],
)
@pytest.mark.parametrize("decision", ["allow", "block"])
def test_a_repair_is_judged_against_the_original(strategy, change, expected, decision):
    edits = (Edit(strategy=strategy, reason="", changes=(change,)),)
    answer = apply_edits(PLANTED.answer, edits)
    report = make_report(PLANTED).model_copy(update={"decision": decision})
    repair = Repair(trace_id="t", outcome="rewritten", answer=answer, report=report, edits=edits)
    marks = dict(judge(ORIGINAL, PLANTED, repair, held=[]))
    assert (marks[SURVIVE], marks[RESTORED], marks[KEPT]) == (expected[0] and decision == "allow", *expected[1:])
