import tracemalloc
from datetime import timedelta

import pytest

from sourcedesk.core.calibration.labelled import Labelled
from sourcedesk.core.errors import InputError
from sourcedesk.core.trace import Trace
from sourcedesk.db.access.actors import Actor, NotAllowedError
from sourcedesk.db.engine.schema import open_database
from sourcedesk.db.export import export
from sourcedesk.db.export.selection import ExportFilter, count_traces
from sourcedesk.db.reviews.reversal import undo
from sourcedesk.db.tables.base import now
from sourcedesk.db.traces.erasure import erase
from sourcedesk.db.traces.ingest import submit
from tests.core.calibration.synthetic import SHIPPED
from tests.db.reviewing import FIRST, MODELS, SECOND, add_scored, exported, review, sample
from tests.factories import ADMIN, REVIEWER, VIEWER, add_trace, add_verified, make_trace

COLLEAGUE = Actor("sam", "reviewer")


def said(labels):
    return [(label["start"], label["label"], label.get("reviewer")) for label in labels]


def test_a_reviewed_trace_comes_out_whole_with_its_labels_and_decision(database):
    trace = make_trace("t", metadata={"agent": "bot", "odd": "\x00\ud800\u2028"}, custom=[1])
    add_verified(database, trace)
    add_verified(database, make_trace("unreviewed"))
    review(database, "t", "allow", {SECOND: ("supported", ("call_2",))}, reason="credited", note="Close enough.")
    (out,) = exported(database)
    assert Trace.parse(out).fingerprint == trace.fingerprint
    assert out["answer_label"] == "allow"
    assert said(out["labels"]) == [(32, "supported", "rosa")]
    assert out["labels"][0]["source_ids"] == ["call_2"]
    assert [(r["reason"], r["note"]) for r in out["sourcedesk"]["reviews"]] == [("credited", "Close enough.")]
    assert out["sourcedesk"]["sampling"]["kind"] == "queue"


def test_undone_labels_are_left_out(sqlite_database):
    add_verified(sqlite_database, make_trace("t"))
    undo(sqlite_database, REVIEWER, review(sqlite_database, "t", "block", {SECOND: "wrong_source"}), 10)
    assert exported(sqlite_database) == []
    review(sqlite_database, "t", "block", {SECOND: "contradicted"})
    assert said(exported(sqlite_database)[0]["labels"]) == [(32, "contradicted", "rosa")]


def test_an_adjudicated_label_wins_and_the_others_stay_on_record(database):
    add_verified(database, make_trace("t"))
    review(database, "t", "block", {SECOND: "wrong_source"}, second=True)
    review(database, "t", "allow", {FIRST: "supported", SECOND: "supported"}, by=COLLEAGUE)
    assert said(exported(database)[0]["labels"]) == [(32, "wrong_source", "rosa"), (0, "supported", "sam")]
    review(database, "t", "allow", {SECOND: "not_a_claim"}, by=ADMIN)
    (out,) = exported(database)
    assert out["answer_label"] == "allow"
    assert said(out["labels"]) == [(32, "not_a_claim", "ada"), (0, "supported", "sam")]
    assert sorted(said(out["sourcedesk"]["superseded_labels"])) == [
        (32, "supported", "sam"),
        (32, "wrong_source", "rosa"),
    ]


def test_inferred_and_badly_split_labels_stay_apart_from_a_persons(sqlite_database):
    add_verified(sqlite_database, make_trace("t"))
    review(sqlite_database, "t", "allow", {FIRST: "badly_split"})
    (out,) = exported(sqlite_database)
    assert out["labels"] == []
    assert [(label["start"], label["origin"]) for label in out["sourcedesk"]["inferred_labels"]] == [(32, "inferred")]
    assert said(out["sourcedesk"]["badly_split"]) == [(0, "badly_split", "rosa")]


def test_imported_labels_come_back_as_they_went_in_until_a_person_overrules_them(sqlite_database):
    labels = [
        {"start": 0, "end": 31, "label": "supported", "source_ids": ["call_1"], "kind": "copy", "mine": {"a": 1}},
        {"start": 32, "end": 77, "label": "supported"},
    ]
    add_verified(sqlite_database, make_trace("t", labels=labels, answer_label="allow"))
    (out,) = exported(sqlite_database)
    assert (out["labels"], out["answer_label"], out["sourcedesk"]["sampling"]["kind"]) == (labels, "allow", "imported")
    review(sqlite_database, "t", "block", {SECOND: "wrong_source"})
    (out,) = exported(sqlite_database)
    assert said(out["labels"]) == [(32, "wrong_source", "rosa"), (0, "supported", None)]
    assert (out["answer_label"], out["sourcedesk"]["superseded_labels"]) == ("block", labels[1:])


def test_an_export_loads_into_another_install_and_into_its_own_with_nothing_lost(sqlite_database, tmp_path):
    add_scored(sqlite_database, [-5, 5], "sampled")
    sample(sqlite_database, "sampled", 0.25)
    review(sqlite_database, "sampled", "block", {FIRST: "badly_split", SECOND: "contradicted"}, note="Wrong.")
    nameless = add_verified(sqlite_database, make_trace().model_copy(update={"id": None}))
    review(sqlite_database, nameless.name, "allow")
    first = exported(sqlite_database)

    with open_database(f"sqlite:///{tmp_path}/other.db") as other:
        for content in first:
            add_trace(other, Trace.parse(content))
            assert not submit(sqlite_database, ADMIN, Trace.parse(content)).is_new
        second = exported(other)
    assert [content["id"] for content in first] == ["sampled", nameless.name]
    assert exported(sqlite_database) == first
    for content in (*first, *second):
        del content["sourcedesk"]["state"], content["sourcedesk"]["received_at"]
    assert second == first


def test_an_export_carries_what_calibration_needs(database):
    for name in ("reviewed", "waiting"):
        add_scored(database, [-5, -6], name)
        sample(database, name, 0.1)
    review(database, "reviewed", "allow", {FIRST: "supported", SECOND: "supported"})
    (out,) = exported(database)
    example = Labelled.of(Trace.parse(out)).stored_example(MODELS)
    assert (example.sampling.kind, example.sampling.weight) == ("spot_check", 20)
    assert [SHIPPED.risk(claim.features) for claim in example.claims] == pytest.approx([0.006693, 0.002473], abs=1e-6)


def test_each_filter_narrows_the_export(database):
    for name, by, decision in [("a", REVIEWER, "allow"), ("b", COLLEAGUE, "block")]:
        add_verified(database, make_trace(name))
        review(database, name, decision, by=by)
    add_verified(database, make_trace("c"))
    today, day = now().date(), timedelta(days=1)
    for filters, expected in [
        ({"reviewer": "sam"}, "b"),
        ({"state": "released"}, "a"),
        ({"unlabelled": True}, "abc"),
        ({"since": today - day, "until": today}, "ab"),
        ({"since": today + day}, ""),
        ({"until": today - 2 * day}, ""),
        ({"upload": 99}, ""),
        ({"q": "refund plan", "verdict": "wrong_source", "has": ["override"]}, "a"),
        ({"state": "open", "unlabelled": True}, "c"),
        ({"meta": ["agent=nobody"]}, ""),
    ]:
        assert "".join(out["id"] for out in exported(database, **filters)) == expected
        assert count_traces(database, ADMIN, "jsonl", ExportFilter(**filters)) == len(expected)
    with pytest.raises(InputError, match="wrong way round"):
        ExportFilter(since=today, until=today - day)


def test_erased_answers_are_left_out(sqlite_database):
    add_verified(sqlite_database, make_trace("t"))
    review(sqlite_database, "t", "allow", {SECOND: "supported"})
    erase(sqlite_database, ADMIN, ["t"])
    assert exported(sqlite_database, unlabelled=True) == exported(sqlite_database, "released") == []


def test_an_export_does_not_show_a_reviewer_what_their_blind_review_hides(sqlite_database):
    add_verified(sqlite_database, make_trace("t"))
    review(sqlite_database, "t", "block", second=True)
    assert [len(exported(sqlite_database, by=who)) for who in (COLLEAGUE, REVIEWER, ADMIN)] == [0, 1, 1]
    with pytest.raises(NotAllowedError):
        export(sqlite_database, VIEWER, "jsonl", ExportFilter())


def test_released_answers_do_not_show_a_reviewer_that_a_spot_check_was_allowed(sqlite_database):
    sample(sqlite_database, add_verified(sqlite_database, verdicts=["supported"]).name, 1)
    assert [len(exported(sqlite_database, "released", by=who)) for who in (REVIEWER, ADMIN)] == [0, 1]


def test_released_answers_wait_for_the_undo_window(database):
    add_verified(database, make_trace("allowed"), ["supported"])
    for name, decision in [("overridden", "allow"), ("rejected", "block")]:
        add_verified(database, make_trace(name))
        review(database, name, decision)
    found = exported(database, "released")
    assert [(out["trace_id"], out["released_by"]) for out in found] == [("allowed", None), ("overridden", "rosa")]
    assert found[0]["answer"] == make_trace().answer
    assert [out["trace_id"] for out in exported(database, "released", undo_window_seconds=3600)] == ["allowed"]


def test_memory_does_not_grow_with_the_export(sqlite_database):
    for _ in range(60):
        add_trace(sqlite_database, make_trace(answer_label="allow", metadata={"bulk": "x" * 200_000}))
    tracemalloc.start()
    try:
        size = sum(map(len, export(sqlite_database, ADMIN, "jsonl", ExportFilter())))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < size / 3


def test_loading_an_export_back_does_not_revive_a_label_that_was_undone_since(sqlite_database):
    add_verified(sqlite_database, make_trace("t"))
    review_id = review(sqlite_database, "t", "block", {SECOND: "wrong_source"})
    submit(sqlite_database, ADMIN, Trace.parse(exported(sqlite_database)[0]))
    undo(sqlite_database, REVIEWER, review_id, 10)
    (out,) = exported(sqlite_database)
    assert (out["labels"], out.get("answer_label"), out["sourcedesk"]["reviews"]) == ([], None, [])
