"""Repairs of a word, with the real models."""

import pytest

from sourcedesk.core.repair.loop import repair_answer
from sourcedesk.core.trace import Trace
from sourcedesk.core.verify.verifier import Verifier

pytestmark = pytest.mark.models


@pytest.fixture(scope="module")
def verifier():
    return Verifier()


@pytest.mark.parametrize(
    ("wrong", "right"),
    [("Breakfast: no", "Breakfast: yes"), ("View: Garden", "View: Harbour"), ("Beds: 1 bed", "Beds: 2 beds")],
)
def test_a_wrong_word_is_mended_and_its_line_stays(verifier, wrong, right):
    stay = {"reservation_id": "RS-2290", "nights": 3, "breakfast": True, "view": "harbour", "beds": 2}
    form = "Reservation RS-2290:\n\n- Nights: 3\n- {}"
    trace = Trace.parse({"answer": form.format(wrong), "tool_calls": [{"tool": "get_reservation", "output": stay}]})
    repair = repair_answer(trace, verifier)
    assert (repair.outcome, repair.answer) == ("rewritten", form.format(right))
