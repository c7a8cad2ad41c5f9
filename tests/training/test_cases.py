import pytest

from sourcedesk import VerifierOptions
from sourcedesk.core.models.finetune.examples import Example, ExampleMaker
from sourcedesk.core.models.protocols import Pair
from sourcedesk.core.sources import read_sources
from tests.fakes import HashingEmbedder
from training.miscopied import miscopied
from training.twins import twins_of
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


def test_a_twin_reverses_one_word():
    true = [Example((Pair(f"before: 4, after: {n}", "Sales rose."),), "entailment", False, False) for n in range(5, 15)]
    assert {(twin.pairs[0].hypothesis, twin.relation) for twin in twins_of(true)} == {("Sales fell.", "contradiction")}


def test_a_miscopied_figure_is_kept_only_where_the_value_checks_let_it_through():
    def wrong_claims(output):
        case = f"=== a\n@1 get_stock {{}}\n{output}\nA:\nWe have 41 lamps. <<1>>\n"
        (trace,) = expand_cases(case, "x")
        maker = ExampleMaker(VerifierOptions(), HashingEmbedder())
        return [example.pairs[0].hypothesis for example in miscopied(trace, maker)]

    assert wrong_claims("We have 41 lamps.") == []
    (wrong,) = wrong_claims("We have 41 lamps. Shelves: 11, 21, 31, 51, 61, 71, 42, 43 and 44.")
    assert wrong.endswith(" lamps.")
    assert "41" not in wrong
