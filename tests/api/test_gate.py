"""The gate judges the last reply of what it is given, and no other."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import select

from sourcedesk.db.queue import jobs
from sourcedesk.db.queue.dispatch import Delivery
from sourcedesk.db.queue.jobs import JobLostError
from sourcedesk.db.tables.jobs import JobRow
from sourcedesk.db.traces.status import counts
from sourcedesk.settings import Settings
from sourcedesk.worker.run import work_until_idle
from tests.factories import add_trace, make_trace
from tests.fakes import light_verifier
from tests.web import web_client

FACTS = ["The account is on the Pro plan.", "The refund window is 30 days.", "The parcel was shipped from Leeds."]
ENDINGS = {"whole": None, "empty": "says nothing", "blank": "says nothing", "cut_off": "cut off", "filtered": "filter"}
"""Each with words of the reason for which it is held."""


def openai_chat(turns, stop):
    messages = []
    for number, (fact, reply) in enumerate(turns):
        call = {"id": f"c{number}", "type": "function", "function": {"name": "look_up", "arguments": "{}"}}
        messages += [
            {"role": "user", "content": f"What else, {number}?"},
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": f"c{number}", "content": fact},
            {"role": "assistant", "content": reply},
        ]
    reason = {"cut_off": "length", "filtered": "content_filter"}.get(stop, "stop")
    choice = {"message": messages.pop(), "finish_reason": reason}
    return {"request": {"messages": messages}, "response": {"object": "chat.completion", "choices": [choice]}}


def anthropic(turns, stop):
    messages = []
    for number, (fact, reply) in enumerate(turns):
        messages += [
            {"role": "user", "content": f"What else, {number}?"},
            {
                "role": "assistant",
                "content": [{"type": "tool_use", "id": f"c{number}", "name": "look_up", "input": {}}],
            },
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": f"c{number}", "content": fact}]},
            {"role": "assistant", "content": [{"type": "text", "text": reply}]},
        ]
    messages[-1]["stop_reason"] = {"cut_off": "max_tokens", "filtered": "content_filtered"}.get(stop, "end_turn")
    return {"messages": messages}


def native(turns, stop):
    said = [each for _, reply in turns for each in (("user", "What else?"), ("assistant", reply))]
    return {
        "conversation": [{"role": role, "content": content} for role, content in said[:-2]],
        "question": "What else?",
        "answer": turns[-1][1],
        "incomplete": stop if stop in ("cut_off", "filtered") else None,
        "tool_calls": [{"tool": "look_up", "output": fact} for fact, _ in turns],
    }


@pytest.fixture
def api(sqlite_database):
    return web_client(sqlite_database)


@pytest.fixture
def gate(api, sqlite_database):
    verifier = light_verifier()

    def verified(body):
        api.post("/api/v1/gate?wait=0", json=body)
        work_until_idle(sqlite_database, Settings(), verifier)
        return api.post("/api/v1/gate?wait=0", json=body)

    return verified


def test_released_text_is_only_ever_the_last_reply(gate):
    @settings(max_examples=45, derandomize=True, deadline=None)
    @given(
        st.sampled_from([openai_chat, anthropic, native]),
        st.permutations(FACTS),
        st.integers(1, len(FACTS)),
        st.sampled_from(list(ENDINGS)),
    )
    def check(write, facts, length, ending):
        turns = [(fact, fact) for fact in facts[:length]]
        reply = {"empty": "", "blank": " \n"}.get(ending, turns[-1][1])
        if length > 1:
            assert gate(write(turns[:-1], "whole")).json()["released_text"] == turns[-2][1]

        outcome = gate(write([*turns[:-1], (turns[-1][0], reply)], ending)).json()

        if reason := ENDINGS[ending]:
            assert (outcome["state"], outcome["released_text"]) == ("held", None)
            assert reason in outcome["report"]["error"]
        else:
            assert outcome["released_text"] == reply

    check()


@pytest.mark.parametrize("unsent", [1, 2, 3], ids=["a tool's result", "a call", "a question"])
def test_a_conversation_with_no_last_reply_is_refused(api, sqlite_database, unsent):
    messages = anthropic([(fact, fact) for fact in FACTS], "whole")["messages"][:-unsent]

    assert api.post("/api/v1/gate?wait=0", json={"messages": messages}).status_code == 422
    assert counts(sqlite_database).traces == 0


def test_an_answer_given_beside_the_messages_is_the_reply(gate):
    messages = anthropic([(fact, fact) for fact in FACTS[:2]], "whole")["messages"][:-1]

    outcome = gate({"messages": messages, "answer": "The refund window is 90 days."}).json()

    assert (outcome["state"], outcome["report"]["answer"]) == ("held", "The refund window is 90 days.")


@pytest.mark.parametrize("route", ["gate", "traces"])
def test_an_unknown_parameter_is_refused(api, sqlite_database, route):
    response = api.post(f"/api/v1/{route}?policy=strict", json=make_trace().to_dict())

    assert (response.status_code, response.json()["detail"]) == (422, "policy: this route has no such parameter")
    assert counts(sqlite_database).traces == 0


def test_a_trace_in_a_running_bulk_batch_moves_to_the_front_and_is_verified_once(api, sqlite_database):
    trace = make_trace()
    add_trace(sqlite_database, trace)
    with sqlite_database.transaction() as session:
        [in_batch] = jobs.start(session, "worker-1", [Delivery(1, 1)])

    api.post("/api/v1/gate?wait=0", json=trace.to_dict())

    [job] = jobs.oldest_waiting(sqlite_database)
    assert (job.id, job.lane) == (in_batch.id, "live")
    with pytest.raises(JobLostError), sqlite_database.transaction() as session:
        jobs.finish(session, in_batch)


def test_large_calls_have_a_lane_of_their_own_and_health_shows_who_waits(api, sqlite_database):
    add_trace(sqlite_database)
    for trace in (make_trace(tool_calls=[{"tool": "read_log", "output": "INFO " * 50_000}]), make_trace()):
        assert api.post("/api/v1/gate?wait=0", json=trace.to_dict()).status_code == 202

    health = api.get("/api/v1/health").json()

    assert (health["jobs_queued"], health["gate_calls_queued"]) == (3, 2)
    with sqlite_database.read() as session:
        assert list(session.scalars(select(JobRow.lane).order_by(JobRow.id))) == ["bulk", "live_large", "live"]
