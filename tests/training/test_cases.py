import pytest

from sourcedesk import Trace
from sourcedesk.core.sources import read_sources
from training.recordings import with_edits_marked
from training.written import HELD_OUT, TRAINED_ON, expand_cases, written_traces

CASE = """=== gym
Q: Can I freeze my membership?
@1 club.get_member {"id": "M-31"}
{"freezes_used": 1}
A:
[[Your record~~The help page]] shows {{one freeze~~two freezes}}. <<1>> Shall I go on? <<chat>>
"""


def test_a_case_gives_its_true_answer_and_one_copy_for_each_fault():
    labelled = [
        [(label.label, trace.answer[label.start : label.end]) for label in trace.labels]
        for trace in expand_cases(CASE, "x")
    ]
    assert labelled == [
        [("supported", "Your record shows one freeze."), ("not_a_claim", "Shall I go on?")],
        [("wrong_source", "The help page")],
        [("contradicted", "two freezes")],
    ]


@pytest.mark.parametrize("cases", [*TRAINED_ON, HELD_OUT])
def test_every_label_of_the_written_cases_names_sources_that_exist(cases):
    true_answers = [trace for trace in written_traces(cases) if trace.answer_label == "allow"]
    assert true_answers
    for trace in true_answers:
        ids = {name for source in read_sources(trace) for name in (source.id, source.id.partition("#")[0])}
        assert {name for label in trace.labels for name in label.source_ids or ()} <= ids, trace.id
        assert "~~" not in trace.answer, trace.id


def test_a_planted_fault_is_marked_where_its_sentence_was_changed():
    true = Trace(id="a", answer="It is red and costs $4. It ships today.")
    labels = [{"start": 0, "end": 24, "label": "contradicted"}, {"start": 25, "end": 41, "label": "contradicted"}]
    planted = Trace.parse({"id": "a-fault", "answer": "It is red and costs $95. It ships Friday.", "labels": labels})

    _, marked = with_edits_marked([true, planted])

    assert [marked.answer[label.start : label.end] for label in marked.labels] == ["9", "i"]
