import json
import threading
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sourcedesk import SourcedeskError, Verifier, VerifierOptions
from sourcedesk.core.calibration.model import shipped_calibration
from sourcedesk.core.claims.split import has_content
from sourcedesk.core.models.protocols import Scores
from sourcedesk.core.verify.decision import decide
from tests.core.verifier.building import GullibleJudge, by_rules, only_claim, trace
from tests.fakes import HashingEmbedder, light_verifier

GOOD = trace("The fee is $70.", get_fee={"fee": 70})


class Judge:
    def __init__(self, judge):
        self.judge = judge


def failing(pairs):
    raise RuntimeError(f"out of memory at {pairs}")


@pytest.mark.parametrize("judge", [failing, lambda pairs: [], lambda pairs: [Scores(float("nan"), 0, 0)] * len(pairs)])
def test_a_model_that_fails_makes_the_answer_unavailable(judge):
    report = Verifier(embedder=HashingEmbedder(), judge=Judge(judge)).verify(GOOD)
    assert report.decision == "unavailable"
    assert "fee" not in report.error


def test_a_model_that_cannot_be_loaded_makes_the_answer_unavailable(tmp_path):
    report = Verifier(VerifierOptions(models_folder=tmp_path)).verify(GOOD)
    assert report.decision == "unavailable"
    assert "download-models" in report.error


def test_a_trace_that_fails_does_not_take_its_batch_with_it():
    def picky(pairs):
        return failing(pairs) if any("poison" in pair.hypothesis for pair in pairs) else GullibleJudge().judge(pairs)

    verifier = Verifier(embedder=HashingEmbedder(), judge=Judge(picky))
    reports = verifier.verify_many([GOOD, trace("The poison is green.", lookup="The poison is green."), GOOD])
    assert [report.decision for report in reports] == ["allow", "unavailable", "allow"]


def test_something_that_is_no_trace_is_refused():
    with pytest.raises(SourcedeskError, match="answer"):
        light_verifier().verify({"question": "Hello?"})


@pytest.mark.parametrize(
    "answer", ["Die Praxis ist freitags offen.", "药房九点开门。", "Pakket is onderweg.", "Reembolso aprobado ayer."]
)
def test_another_language_is_never_passed(answer):
    claim = only_claim(answer, lookup=answer)
    assert (claim.verdict, claim.held) == ("unverifiable", True)


@pytest.mark.parametrize(
    "answer", ["Around 2,100 nurses went on strike on May 6.", "No extra cost", "Dune matte black"]
)
def test_terse_english_is_english(answer):
    assert only_claim(answer, lookup=answer).verdict == "supported"


def test_a_claim_with_no_evidence_is_held():
    assert only_claim("Your refund was approved.").held


def test_labels_and_metadata_change_nothing():
    told = GOOD | {"id": "t", "metadata": {"verdict": "block"}, "answer_label": "block"}
    told["labels"] = [{"start": 0, "end": 15, "label": "contradicted"}]
    assert by_rules(told) == by_rules(GOOD | {"id": "t"})


def test_a_stored_report_is_decided_again_without_a_model():
    report = by_rules(trace("The fee is $70. It is due on 9 May.", get_fee={"fee": 70}))
    policies = {"balanced": {"threshold": 1}, "strict": {"threshold": 0}}
    calibration = shipped_calibration().revised(policies=policies)
    assert [claim.held for claim in decide(report, calibration, "strict").claims] == [True, True]
    assert [claim.held for claim in decide(report, calibration, "balanced").claims] == [False, True]


def test_other_models_come_with_a_warning():
    assert "no calibration" in light_verifier().warning
    assert Verifier().warning is None


def test_the_models_work_does_not_grow_with_the_evidence():
    def characters_judged(rows):
        judge = GullibleJudge()
        orders = [{"order": f"K-{n}", "status": "shipped", "boxes": 100 + n} for n in range(rows)]
        Verifier(embedder=HashingEmbedder(), judge=judge).verify(trace("Order K-7 has 107 boxes.", orders=orders))
        return sum(len(pair.premise) for pair in judge.pairs)

    assert 0 < characters_judged(3000) <= characters_judged(30)


def test_scores_are_remembered_until_they_are_forgotten():
    judge = GullibleJudge()
    verifier = Verifier(embedder=HashingEmbedder(), judge=judge)
    verifier.verify_many([GOOD, GOOD])
    assert len(judge.pairs) == 1
    verifier.forget()
    verifier.verify(GOOD)
    assert len(judge.pairs) == 2


WORDS = ["The fee ", "is ", "$70", "1e99", "0", "-5%", " total ", "2026-02-30", "25:61", "[1]", "per the chart, "]
TEXT = st.lists(st.sampled_from([*WORDS, *".|,\n\x00\ud800", "**", "- ", "K-2", " days"]), max_size=12).map("".join)
OUTPUT = st.recursive(
    TEXT | st.none() | st.booleans() | st.integers() | st.floats(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["results", "text", "fee", ""]), inner),
    max_leaves=8,
)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(TEXT, OUTPUT, OUTPUT)
def test_any_trace_gets_a_sound_report(answer, one, other):
    report = by_rules(trace(answer, one=one, other=other))
    texts = {source.id: source.text for source in report.sources}
    if has_content(answer):
        assert report.decision == ("block" if any(claim.held for claim in report.claims) else "allow")
    else:
        assert "no answer" in report.error
    assert json.loads(report.to_json())["answer"] == answer
    for claim in report.claims:
        assert 0 <= claim.start < claim.end <= len(answer)
        assert 0 <= claim.risk <= 1
        assert all(0 <= span.start <= span.end <= len(texts[span.source_id]) for span in claim.evidence)


@pytest.mark.parametrize("reply", [{"answer": ""}, {"answer": "Answer:"}, {"answer": "👍"}, {"incomplete": "cut_off"}])
def test_a_reply_that_is_no_whole_answer_is_held(reply):
    assert by_rules(GOOD | reply).decision == "unavailable"


def test_a_claim_that_is_only_doubted_is_unsure_and_says_so():
    judge = Judge(lambda pairs: [Scores(0.15, 0.8, 0.05)] * len(pairs))
    (claim,) = Verifier(embedder=HashingEmbedder(), judge=judge).verify(GOOD).claims
    assert (claim.held, claim.verdict, claim.unsure, claim.mismatches) == (True, "unsupported", True, ())
    assert claim.reason.startswith("No fault was found")


def test_a_small_trace_gets_its_turn_while_a_large_one_is_judged():
    started, served, order = threading.Event(), threading.Event(), []

    def slow(pairs):
        is_small = "fee" in pairs[0].hypothesis
        order.append(is_small)
        started.set()
        (served.set if is_small else partial(served.wait, 0.2))()
        return GullibleJudge().judge(pairs)

    verifier = Verifier(embedder=HashingEmbedder(), judge=Judge(slow))
    lines = " ".join(f"Shelf S-{n} is full." for n in range(400))
    large = threading.Thread(target=verifier.verify, args=[trace(lines, shelves=lines)])
    large.start()
    started.wait()
    assert verifier.verify(GOOD).decision == "allow"
    large.join()
    assert order[-1] is False
