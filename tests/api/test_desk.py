"""The desk through the API and its Python client."""

import csv
import io
import json

import pytest

from sourcedesk.client import ApiError, ClaimLabel
from sourcedesk.db.reviews.opening import open_answer
from tests.core.repair.cases import ORIGINAL, REPAIRED
from tests.db.repairs.helpers import verified, work
from tests.db.reviewing import review
from tests.db.reviews.helpers import COLLEAGUE, OPTIONS, SECOND, add, add_sampled, labels, reviews
from tests.factories import reload
from tests.web import as_person, as_token, web_client


@pytest.fixture
def desk(connect):
    return connect("review")


def refused(status, words):
    return pytest.raises(ApiError, match=words, check=lambda error: error.status == status)


def lines(pieces):
    return [json.loads(line) for line in b"".join(pieces).splitlines()]


def test_the_queue_is_listed_by_its_filters_and_a_misspelt_one_is_refused(sqlite_database, desk):
    add(sqlite_database, "low", risk=0.6, metadata={"agent": "a", "region": "eu"})
    add(sqlite_database, "high", ["contradicted"], metadata={"agent": "a"})
    add(sqlite_database, "fine", ["supported"])

    def names(**filters):
        return [entry.trace_id for entry in desk.queue(**filters).answers]

    assert names() == names(verdict=None) == ["high", "low"]
    assert (names(verdict="contradicted"), names(state="released")) == (["high"], ["fine"])
    assert names(meta=["agent=a", "region=eu"]) == ["low"]
    for call in (lambda: names(verdcit="contradicted"), lambda: list(desk.export(undo_window_seconds=0))):
        with refused(422, "no such parameter"):
            call()


def test_an_answer_is_labelled_decided_exported_and_reopened(sqlite_database, desk):
    name = "../a/labels?\n"
    add(sqlite_database, name)
    answer = desk.label(desk.answer(name), ClaimLabel(claim=1, label="fine"), ClaimLabel(start=4, end=11, label="fine"))
    answer = desk.label(answer, removed=[answer.labels[1]])
    assert [claim.check.verdict for claim in answer.claims] == ["supported", "wrong_source"]
    assert labels(sqlite_database) == [(SECOND, "supported", "person")]

    answer = desk.decide(answer, "allow", "credited", note="Near enough.")
    [trace], [released] = lines(desk.export()), lines(desk.export("released"))
    assert (answer.state, trace["answer_label"], trace["labels"][0]["reviewer"]) == (
        "released",
        "allow",
        "token:review",
    )
    assert (released["reason"], released["note"]) == ("credited", "Near enough.")
    assert released["citations"]["markdown"].endswith("[^1]: Account record\n[^2]: Policy")

    with refused(409, "does not wait for review"):
        desk.label(answer, ClaimLabel(claim=0, label="unsupported"))
    assert desk.reopen(answer).state == "held"


def test_a_step_is_refused_once_the_answer_has_moved_on(sqlite_database, desk):
    for name in ("relabelled", "decided", "open"):
        add(sqlite_database, name)
    read = {name: desk.answer(name) for name in ("relabelled", "decided", "open")}
    desk.label(read["relabelled"], ClaimLabel(claim=1, label="contradicted"))
    review(sqlite_database, "decided", "block")
    open_answer(sqlite_database, COLLEAGUE, OPTIONS, "open")

    for name, answer in read.items():
        with refused(409, "carl has this answer open" if name == "open" else "changed since you read it"):
            desk.decide(answer, "allow", "known")
    assert [reload(sqlite_database, name).state for name in read] == ["held", "rejected", "held"]


def test_a_release_needs_a_reason_that_fits_the_labels(sqlite_database, desk):
    add(sqlite_database, "t")
    answer = desk.label(desk.answer("t"), ClaimLabel(claim=1, label="contradicted"))
    for reason, words in ((None, "needs a reason"), ("other", "Say in the note"), ("supported", "labelled wrong")):
        with refused(422, words):
            desk.decide(answer, "allow", reason)
    assert reviews(sqlite_database) == []


@pytest.mark.parametrize(
    ("label", "words"),
    [
        ({"label": "fine"}, "labels.0: a label needs `claim`"),
        ({"label": "good", "claim": 0}, "labels.0.label"),
        ({"label": "fine", "claim": 2}, "no claim at position 2"),
        ({"label": "fine", "start": 0, "end": 999}, "outside the answer"),
        ({"label": "fine", "claim": 0, "source_ids": ["elsewhere"]}, "does not have"),
    ],
)
def test_a_bad_label_is_explained_and_none_is_saved(sqlite_database, label, words):
    add(sqlite_database, "t")
    api = web_client(sqlite_database)
    step = {"version": api.get("/api/v1/answers/t").json()["version"], "labels": [label, {"label": "fine", "claim": 1}]}
    response = api.post("/api/v1/answers/t/labels", json=step)
    assert (response.status_code, labels(sqlite_database)) == (422, [])
    assert words in response.json()["detail"]


def test_a_body_that_is_too_large_or_not_json_is_explained(sqlite_database):
    api, path = web_client(sqlite_database), "/api/v1/answers/t/decision"
    assert api.post(path, json={"note": "x" * 5_000_000}).status_code == 413
    assert "Content-Type: application/json" in api.post(path, content="{}").json()["detail"]
    assert (
        api.post(path, content="{", headers={"Content-Type": "application/json"}).json()["detail"].startswith("body:")
    )


def repaired(database, desk):
    verified(database)
    asked = desk.repair(desk.answer("dose"), wait=0.05)
    assert (asked.status, asked.text) == ("queued", None)
    work(database)
    return desk.get_repair(asked.id)


def test_after_an_approved_repair_the_report_is_on_the_released_text(sqlite_database, desk, connect):
    repair, agent = repaired(sqlite_database, desk), connect("read")
    assert (repair.text, repair.report.decision) == (REPAIRED, "allow")
    assert agent.get("dose").report.answer == ORIGINAL

    desk.approve_repair(repair)
    assert list(agent.decisions())[-1].type == "released"
    outcome = agent.get("dose")
    assert (outcome.released_text, outcome.report.answer, outcome.decision) == (REPAIRED, REPAIRED, "allow")
    assert [source.source_id for source in outcome.citations.sources] == ["meds", "plan"]


def test_an_overridden_repair_is_exported_with_its_reviewer_and_reason(sqlite_database, desk):
    made = repaired(sqlite_database, desk)
    edited = desk.edit_repair(made, REPAIRED.replace("15 mg", "45 mg"), wait=0)
    with refused(409, "has to be verified"):
        desk.approve_repair(edited, "known")
    work(sqlite_database)
    with refused(409, "Read the new version"):
        desk.approve_repair(made)
    with refused(422, "needs a reason"):
        desk.approve_repair(edited)
    desk.approve_repair(edited, "known", "The ward rang.")

    said = ["token:review", "known", "The ward rang."]
    [released], [trace] = lines(desk.export("released")), lines(desk.export())
    row = next(csv.DictReader(io.StringIO(b"".join(desk.export("csv")).decode("utf-8-sig"))))
    assert [released[name] for name in ("released_by", "reason", "note")] == said
    assert [trace["sourcedesk"]["repair_approval"][name] for name in ("reviewer", "reason", "note")] == said
    assert [row[name] for name in ("repair_approved_by", "repair_reason", "repair_note")] == said


def test_a_rejected_repair_releases_nothing(sqlite_database, desk):
    repair = repaired(sqlite_database, desk)
    assert desk.reject_repair(repair).status == "rejected"
    with refused(409, "closed"):
        desk.approve_repair(repair)
    assert desk.answer("dose").state == "held"


@pytest.mark.parametrize("caller", ["token", "person"])
def test_blind_reviews_of_a_held_and_a_released_answer_look_alike_on_every_route(sqlite_database, caller):
    add_sampled(sqlite_database, "a", ["supported"])
    add_sampled(sqlite_database, "b", ["contradicted"])
    api = web_client(sqlite_database, undo_window_seconds=0)
    is_token = caller == "token"
    api.headers.update(as_token(sqlite_database, "review") if is_token else as_person(sqlite_database, "r", "reviewer"))

    def told(name):
        answer = api.get(f"/api/v1/answers/{name}").json()
        step = {"version": answer.pop("version")}
        [entry] = [entry for entry in api.get("/api/v1/queue").json()["answers"] if entry["trace_id"] == name]
        refusals = [
            *(api.get(f"/api/v1/{route}/{name}") for route in ("traces", "receipts")),
            *(api.post(f"/api/v1/answers/{name}/{route}", json=step) for route in ("repair", "reopening")),
            api.post(f"/api/v1/answers/{name}/decision", json=step | {"decision": "block"}),
        ]
        assert [response.status_code for response in refusals] == [403, 403, 403, 409, 422]
        hidden = {"trace_id": None, "received_at": None}
        return answer | hidden, entry | hidden, [response.text for response in refusals]

    assert told("a") == told("b")
    for query in ("state=held", "state=released", "verdict=contradicted", "decision=allow", "sampling=spot_check"):
        assert api.get(f"/api/v1/queue?{query}").json()["total"] == 0
    for query in ("unlabelled=true", "format=released"):
        assert api.get(f"/api/v1/export?{query}").content == b""


def test_only_a_token_that_cannot_read_verdicts_gives_a_blind_review(sqlite_database, desk, connect):
    add_sampled(sqlite_database, "t", ["not_a_claim", "supported"])
    fine = [ClaimLabel(claim=position, label="fine") for position in (0, 1)]
    reader = connect("review", "read")
    with refused(403, "review scope alone"):
        reader.label(reader.answer("t"), *fine)

    answer = desk.label(desk.answer("t"), *fine)
    assert [label.label for label in answer.labels] == ["fine", "fine"]
    assert desk.decide(answer, "allow", "supported").decision == "allow"
    assert [each.blind for each in reviews(sqlite_database)] == [True]
