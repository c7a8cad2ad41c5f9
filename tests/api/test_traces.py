import gzip
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from sourcedesk.db.access.actors import SYSTEM
from sourcedesk.db.tables.jobs import JobRow
from sourcedesk.db.traces.ingest import submit
from sourcedesk.db.traces.lookup import get_trace
from sourcedesk.db.traces.outcomes import apply_report
from sourcedesk.db.traces.states import change_state
from sourcedesk.db.traces.status import counts
from tests.factories import REVIEWER, add_verified, make_report, make_trace
from tests.processes import wait_for
from tests.web import web_client


@pytest.fixture
def api(sqlite_database):
    return web_client(sqlite_database, undo_window_seconds=0)


def lines(*traces):
    return "\n".join(json.dumps(trace.to_dict()) for trace in traces)


def test_sending_traces_again_stores_nothing_more(database):
    api, body = web_client(database), lines(make_trace("a"), make_trace("b"))
    first, second = (api.post("/api/v1/traces", content=body) for _ in range(2))
    assert (first.status_code, second.status_code) == (202, 200)
    assert [(each["trace_id"], each["duplicate"]) for each in second.json()["accepted"]] == [("a", True), ("b", True)]
    assert counts(database).traces == 2


def test_a_trace_with_no_id_gets_the_same_one_each_time(api):
    trace = {"answer": "Yes.", "tool_calls": []}
    first, second = (api.post("/api/v1/traces", json=trace).json()["accepted"][0]["trace_id"] for _ in range(2))
    assert first == second


def test_a_broken_record_is_named_and_its_neighbours_are_kept(api):
    response = api.post("/api/v1/traces", content=f'{lines(make_trace("a"))}\n{{"answer": \n{lines(make_trace("b"))}')
    assert response.status_code == 422
    assert [each["trace_id"] for each in response.json()["accepted"]] == ["a", "b"]
    assert [each["location"] for each in response.json()["refused"]] == ["line 2"]


@pytest.mark.parametrize("route", ["traces", "gate?wait=0"])
def test_another_trace_under_a_used_id_overwrites_nothing(api, sqlite_database, route):
    stored = make_trace("a")
    add_verified(sqlite_database, stored, ("supported",))
    response = api.post(f"/api/v1/{route}", content=lines(make_trace("a", answer="Something else.")))
    assert response.status_code == 409
    assert stored.answer not in response.text
    assert api.get("/api/v1/traces/a").json()["released_text"] == stored.answer


def test_other_formats_and_compression_are_read_as_in_an_upload(api):
    call = {"id": "c1", "type": "function", "function": {"name": "get_policy", "arguments": "{}"}}
    messages = [
        {"role": "user", "content": "Can I get a refund?"},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "Refunds take 30 days."},
        {"role": "assistant", "content": "Refunds take 30 days."},
    ]
    response = api.post("/api/v1/traces", content=gzip.compress(json.dumps({"messages": messages}).encode()))
    assert (response.status_code, len(response.json()["accepted"])) == (202, 1)


@pytest.mark.parametrize("route", ["traces", "gate?wait=0"])
@pytest.mark.parametrize(
    "body", [b"", b"[]", b"null", b"\xff\x00\xfe", b'{"question": "Why?"}', b"[" * 100_000], ids=len
)
def test_a_body_with_no_trace_is_refused(api, route, body):
    assert api.post(f"/api/v1/{route}", content=body).status_code == 422


@pytest.mark.parametrize("declares_length", [True, False])
def test_a_body_past_the_limit_is_refused_with_the_limits_name(sqlite_database, declares_length):
    body = lines(make_trace()).encode()
    api = web_client(sqlite_database, max_request_bytes=len(body) - 1)
    response = api.post("/api/v1/traces", content=body if declares_length else iter([body]))
    assert response.status_code == 413
    assert "SOURCEDESK_MAX_REQUEST_BYTES" in response.json()["detail"]


def test_only_a_released_answer_has_released_text(api, sqlite_database):
    submit(sqlite_database, SYSTEM, make_trace("queued"))
    add_verified(sqlite_database, make_trace("held"))
    add_verified(sqlite_database, make_trace("released", answer="Fine\0\ud800."), ("supported",))
    responses = [api.get(f"/api/v1/traces/{name}") for name in ("queued", "held", "released")]
    seen = [(each.status_code, each.json()["state"], each.json()["released_text"]) for each in responses]
    assert seen == [(202, "queued", None), (200, "held", None), (200, "released", "Fine\0\ud800.")]
    assert [claim["verdict"] for claim in responses[1].json()["report"]["claims"]] == ["supported", "wrong_source"]


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("traces/unknown", 404),
        ("traces/%00", 404),
        ("traces/a?wait=nan", 422),
        ("traces/a?wait=-1", 422),
        ("traces/a?until=later", 422),
        ("decisions?after=x", 422),
        (f"decisions?after={2**63}", 422),
        ("nothing", 404),
    ],
)
def test_a_mistaken_request_gets_one_sentence(api, path, status):
    response = api.get(f"/api/v1/{path}")
    assert response.status_code == status
    assert isinstance(response.json()["detail"], str)


def test_the_gate_goes_ahead_of_bulk_work_and_releases_nothing_when_time_runs_out(api, sqlite_database):
    api.post("/api/v1/traces", content=lines(make_trace()))
    response = api.post("/api/v1/gate?wait=0.05", content=lines(make_trace()))
    assert (response.status_code, response.json()["state"], response.json()["released_text"]) == (202, "queued", None)
    with sqlite_database.read() as session:
        assert list(session.scalars(select(JobRow.lane).order_by(JobRow.id))) == ["bulk", "live"]


def test_the_gate_takes_one_trace(api, sqlite_database):
    assert api.post("/api/v1/gate?wait=0", content=lines(make_trace(), make_trace())).status_code == 422
    assert counts(sqlite_database).traces == 0


def test_the_gate_can_wait_through_a_review(database):
    api, trace = web_client(database, undo_window_seconds=0), make_trace("a")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(api.post, "/api/v1/gate?wait=60&until=review", content=lines(trace))
        wait_for(lambda: counts(database).queued)
        with database.transaction() as session:
            apply_report(session, get_trace(session, "a"), make_report(trace))
        assert api.get("/api/v1/traces/a?until=review").status_code == 202
        with database.transaction() as session:
            change_state(session, get_trace(session, "a"), "released", REVIEWER, "overridden")
        api.get("/api/v1/decisions")
        outcome = waiting.result().json()
    assert (outcome["state"], outcome["decision"], outcome["released_text"]) == ("released", "block", trace.answer)


def test_a_cursor_pages_through_every_decision_once(api, sqlite_database):
    names = [add_verified(sqlite_database).name for _ in range(5)]
    pages = [{"cursor": 0}]
    for _ in range(4):
        pages.append(api.get("/api/v1/decisions", params={"after": pages[-1]["cursor"], "limit": 2}).json())
    assert [each["trace_id"] for page in pages[1:] for each in page["decisions"]] == names
    assert [page["more"] for page in pages[1:]] == [True, True, False, False]
    assert pages[-1]["cursor"] == pages[-2]["cursor"]


def test_the_documentation_page_loads_nothing_from_elsewhere(api):
    assert "://" not in api.get("/api/docs").text
    example = api.get("/api/openapi.json").json()["paths"]["/api/v1/gate"]["post"]["requestBody"]["content"]
    assert api.post("/api/v1/traces", json=example["application/json"]["example"]).status_code == 202
