"""A turn reads only what is new in it, and is judged as if it stood alone."""

import gc
import weakref
from datetime import date

import pytest

from sourcedesk.core.sources import read_sources
from sourcedesk.core.sources.index import EvidenceIndex
from sourcedesk.core.text.memory import forget_texts
from sourcedesk.core.trace import Trace
from tests.fakes import light_verifier

HELLO = [{"role": "user", "content": "Hello."}, {"role": "assistant", "content": "Hello."}]


@pytest.fixture(autouse=True)
def nothing_remembered():
    forget_texts()


def turn(*outputs, answer="Done.", question="", **call):
    calls = [{"tool": "get_order", "output": output, **call} for output in outputs]
    return Trace.parse({"conversation": HELLO, "question": question, "answer": answer, "tool_calls": calls})


def order(number):
    return {"order": f"A-{number}", "total": 40 + number % 2, "placed": "2026-03-02", "note": "Room 41 is ready."}


def test_the_calls_of_earlier_turns_are_neither_read_nor_indexed_again():
    earlier = read_sources(turn(order(1)))
    EvidenceIndex(earlier)
    postings = earlier[0].postings
    later = read_sources(turn(order(1), order(2)))
    index = EvidenceIndex(later)
    assert later[0] is earlier[0]
    assert (later[0].postings, later[1].postings.sources) == (postings, [later[1]])
    assert [piece.text for piece in index.column(later[0].pieces[0])] == ["A-1", "A-2"]


def test_a_report_does_not_depend_on_which_turns_came_before():
    verifier = light_verifier()
    answer = "Order A-1 came to $41 on 2 March 2026. The orders total $81."
    turns = [turn(*map(order, range(count)), answer=answer) for count in (1, 2, 4, 3, 5)]
    together = [verifier.verify(each) for each in turns]
    for each, report in zip(turns, together, strict=True):
        verifier.forget()
        assert verifier.verify(each) == report


@pytest.mark.parametrize(
    ("one", "other"),
    [({"n": 1}, {"n": 1.0}), ({"n": 1}, {"n": True}), ({"a": 1, "b": 2}, {"b": 2, "a": 1}), (date.min, date.max)],
)
def test_outputs_that_are_nearly_equal_are_read_apart(one, other):
    assert read_sources(turn(one))[0].text != read_sources(turn(other))[0].text


def test_whether_a_sum_is_grounded_is_asked_in_every_turn():
    def is_evidence(question):
        asked = turn("150", tool="calculate", arguments={"expression": "25 * 6"}, question=question)
        return bool(read_sources(asked)[0].pieces)

    grounded = "I need 6 chairs at 25 each."
    assert [is_evidence(question) for question in ("Thanks.", grounded, "Thanks.")] == [False, True, False]


def test_what_is_forgotten_or_crowded_out_leaves_memory(monkeypatch):
    monkeypatch.setattr("sourcedesk.core.sources.recent._OF_OTHER_TRACES", 10)
    first, second = (weakref.ref(read_sources(turn(order(number)))[0]) for number in (1, 2))
    assert (first(), second() is None) == (None, False)
    EvidenceIndex([second()])
    forget_texts()
    gc.collect()
    assert second() is None
