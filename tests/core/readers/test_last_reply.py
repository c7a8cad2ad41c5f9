"""The gate is given the last reply or a refusal, and a reply that is not whole is marked."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sourcedesk.core.readers import Record, read_last_reply
from tests.core.readers.reading import answers, as_bytes, lines, read, trace
from tests.core.readers.samples import ANSWER, GIVEN, NATIVE, SAMPLES
from tests.core.readers.shapes import (
    assistant,
    chat_call,
    model_span,
    output_message,
    reply,
    run,
    session_line,
    span,
    text,
    tool,
    user,
)
from tests.core.readers.test_properties import seeded

FIRST_TURN = [user("Plan?"), assistant("It is Pro.")]
ASKED = [*FIRST_TURN, user("Price?")]


def last(content, **options):
    return read_last_reply(as_bytes(content), **options)


@pytest.mark.parametrize("name", SAMPLES)
def test_the_gate_reads_the_same_trace_as_an_upload(name):
    assert last(SAMPLES[name], **GIVEN).trace == trace(SAMPLES[name], **GIVEN)


def _gemini(step, words):
    parts = {"call": {"functionCall": {"name": "f"}}, "result": {"functionResponse": {"name": "f", "response": words}}}
    return {"role": "user" if step in ("ask", "result") else "model", "parts": [parts.get(step, {"text": words})]}


def _chat(step, words):
    return {"ask": user(words), "say": assistant(words), "call": assistant(words, chat_call("c", "f"))}.get(
        step, tool("c", words)
    )


def _anthropic(step, words):
    blocks = {
        "call": {"type": "tool_use", "id": "c", "name": "f", "input": {}},
        "result": {"type": "tool_result", "tool_use_id": "c", "content": words},
    }
    return (user if step in ("ask", "result") else assistant)([blocks.get(step, text(words))])


def _responses(step, words):
    items = {
        "say": output_message(words),
        "call": {"type": "function_call", "call_id": "c", "name": "f"},
        "result": {"type": "function_call_output", "call_id": "c", "output": words},
    }
    return items.get(step, user(words))


def _pydantic(step, words):
    kind = {"ask": "user-prompt", "say": "text", "call": "tool-call", "result": "tool-return"}[step]
    part = {"part_kind": kind, "content": words, "tool_name": "f", "tool_call_id": "c"}
    return {"kind": "request" if step in ("ask", "result") else "response", "parts": [part]}


def _langchain(step, words):
    calls = [{"id": "c", "name": "f", "args": {}}] if step == "call" else []
    return {"type": {"ask": "human", "result": "tool"}.get(step, "ai"), "content": words, "tool_calls": calls}


def _adk(step, words):
    return {"author": "user" if step == "ask" else "helper", "content": _gemini(step, words)}


def _codex(step, words):
    return {"type": "response_item", "payload": _responses(step, words)}


def _claude_code(step, words):
    return {"type": "message", "sessionId": "s", "message": _anthropic(step, words)}


@settings(seeded, max_examples=250)
@given(
    st.sampled_from([_chat, _anthropic, _responses, _gemini, _pydantic, _langchain, _adk, _codex, _claude_code]),
    st.lists(st.tuples(st.integers(0, 2), st.booleans()), min_size=1, max_size=4),
    st.integers(0, 3),
)
def test_only_the_last_reply_is_ever_given(write, turns, dropped):
    steps = []
    for number, (calls, speaks) in enumerate(turns):
        steps += [("ask", f"Question {number}?"), *[("call", ""), ("result", "Data.")] * calls]
        steps.append(("say", f"Reply {number}." if speaks else ""))
    steps = steps[: max(len(steps) - dropped, 1)]
    result = last([write(*step) for step in steps])
    step, words = steps[-1]
    if step == "say" and words:
        assert (result.trace.answer, result.trace.question) == (words, words.replace("Reply", "Question")[:-1] + "?")
    elif step == "say":
        assert answers([result]) in ([""], [None])
    else:
        assert not isinstance(result, Record)


def test_earlier_turns_are_the_conversation_and_the_id_is_an_uploads():
    chat = {"messages": [*ASKED, assistant("It is $9.")]}
    assert [message.content for message in last(chat).trace.conversation] == ["Plan?", "It is Pro."]
    assert last(chat).trace == read(chat)[-1].trace


@pytest.mark.parametrize("field", ["answer", "response", "final_answer"])
def test_a_reply_beside_the_messages_is_the_last(field):
    assert last({"messages": ASKED, field: "It is $9."}).trace.answer == "It is $9."
    assert last({"messages": ASKED, field: ""}).trace.answer == ""
    assert last({"messages": FIRST_TURN, "question": "Price?", field: "It is $9."}).trace.answer == "It is $9."


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"messages": ASKED}, "ends with the user's message"),
        ({"messages": FIRST_TURN, "answer": "It is Free."}, "two different replies"),
        ({"messages": FIRST_TURN, "response": {"text": "It is $9."}}, "two different replies"),
        ({"request": {"messages": FIRST_TURN}, "response": {"choices": []}}, "two different replies"),
        ({"chat_history": FIRST_TURN, "input": "Price?"}, "ends with the user's message"),
        ([session_line(1, "assistant", "Hello."), session_line(2, "user", [{"type": "image"}])], "the user's message"),
        (
            [
                run(0, "chain", "agent", {"input": "Plan?"}, {"output": "Pro."}) | {"end_time": "2025-03-01T10:00:01"},
                run(2, "chain", "agent", {"input": "Price?"}, None) | {"parent_run_id": None},
            ],
            "no last reply",
        ),
        ([*FIRST_TURN, {"role": "narrator", "content": "It is $9."}], "the role 'narrator'"),
        ({"messages": [*FIRST_TURN, "It is $9."]}, "no role"),
        ({"input": FIRST_TURN, "output": [{"type": "reasoning"}]}, "no answer"),
        ({"input": FIRST_TURN, "output": [output_message("Done."), {"type": "mcp_approval_request"}]}, "tool call"),
        ([NATIVE, NATIVE], "several traces"),
        (lines([NATIVE]) + '{"answer": ', "cut short"),
        (
            [model_span(1, ASKED[:1], ASKED[1]), model_span(2, ASKED, assistant(None, chat_call("c", "price")))],
            "no last reply",
        ),
    ],
)
def test_a_refusal_says_why_there_is_no_last_reply(content, cause):
    assert cause in last(content).cause


def test_an_upload_keeps_the_answers_before_a_message_of_an_unknown_role():
    assert answers(read([*ASKED, {"role": "narrator", "content": "It is $9."}])) == ["It is Pro.", None]


def exchange(response):
    return {"request": {"messages": ASKED}, "response": response}


def chat(reason, content=ANSWER, **more):
    return {"choices": [{"finish_reason": reason, "message": assistant(content) | more}]}


def agent_and_model(agent_status, attributes):
    agent = span(0, "agent", {"gen_ai.operation.name": "invoke_agent", "input.value": "?", "output.value": ANSWER})
    model = model_span(1, ASKED, assistant(ANSWER))
    return [agent | {"status": {"code": agent_status}}, model | {"attributes": model["attributes"] | attributes}]


SAID = {"role": "model", "parts": [{"text": ANSWER}]}
INCOMPLETE = {
    "cut_off": [
        NATIVE | {"finish_reason": "length"},
        exchange([{"candidates": [{"content": SAID}]}]),
        exchange(chat("length")),
        exchange(chat("length", "")),
        exchange(reply([text(ANSWER)], "max_tokens")),
        exchange({"candidates": [{"content": SAID, "finishReason": "CONTINUATION"}]}),
        exchange({"status": "budget_exceeded", "steps": [{"type": "model_output", "content": [text(ANSWER)]}]}),
        exchange({"message": assistant(ANSWER), "done_reason": "length"}),
        exchange({"output": {"message": assistant([{"text": ANSWER}])}, "stopReason": "max_tokens"}),
        exchange({"object": "response", "status": "incomplete", "output": [{"type": "reasoning"}]}),
        exchange({"candidates": [{"content": SAID, "finishReason": "MAX_TOKENS"}]}),
        {"request": {"messages": [*ASKED, assistant(ANSWER)]}, "response": chat("length")},
        [*ASKED, {"type": "ai", "content": ANSWER, "response_metadata": {"finish_reason": "length"}}],
        [*ASKED, {"role": "assistant", "parts": [text(ANSWER, state="streaming")]}],
        [{"kind": "response", "state": "interrupted", "parts": [{"part_kind": "text", "content": ANSWER}]}],
        [{"author": "helper", "partial": True, "content": SAID}],
        [session_line(1, "assistant", ANSWER), session_line(2, "user", "[Request interrupted by user]")],
        agent_and_model(1, {"gen_ai.response.finish_reasons": ["length"]}),
    ],
    "filtered": [
        exchange(chat("content_filter", None)),
        exchange({"candidates": [{"finishReason": "SAFETY"}]}),
        exchange({"promptFeedback": {"blockReason": "BLOCKLIST"}}),
        exchange({"output": {"message": assistant([{"text": "Sorry."}])}, "stopReason": "guardrail_intervened"}),
        exchange({"output": [output_message(ANSWER)], "incomplete_details": {"reason": "content_filter"}}),
    ],
    "refused": [
        exchange(chat("stop", None, refusal="I cannot help.")),
        exchange(reply([], "refusal")),
        exchange({"output": [assistant([{"type": "refusal", "refusal": "I cannot help."}])]}),
    ],
    "failed": [
        exchange({"error": {"message": "Overloaded"}}),
        exchange(reply([text(ANSWER)], "server_timeout")),
        exchange(reply([text(ANSWER)], "schema_enforcement_failed")),
        exchange({"candidates": [{"content": SAID, "finishReason": "A_NEW_REASON"}]}),
        exchange({"candidates": [{"content": SAID, "finish_reason": 3}]}),
        [{"author": "helper", "content": SAID}, {"author": "helper", "invocationId": "i", "errorMessage": "Quota"}],
        exchange({"object": "response", "status": "failed", "output": []}),
        [{"author": "helper", "invocationId": "i", "errorCode": "RESOURCE_EXHAUSTED"}],
        [session_line(1, "assistant", ANSWER), {"type": "result", "session_id": "s-1", "subtype": "error_max_turns"}],
        [run(0, "chain", "agent", {"input": "?"}, None) | {"error": "Timeout"}, run(1, "llm", "m", {}, chat("stop"))],
        agent_and_model(2, {}),
    ],
}


@pytest.mark.parametrize(("content", "why"), [(each, why) for why, cases in INCOMPLETE.items() for each in cases])
def test_a_reply_that_is_not_whole_is_marked(content, why):
    assert last(content).trace.incomplete == read(content)[-1].trace.incomplete == why
    assert last(content).trace.answer != "It is Pro."


def test_a_reply_that_was_tried_again_is_whole():
    failed = assistant("") | {"finish_reason": "length"}
    assert trace([user("?"), failed, assistant(ANSWER)]).incomplete is None
    broken = model_span(1, [user("?")], assistant("")) | {"status": {"code": 2}}
    assert trace(json.dumps([broken, model_span(2, [user("?")], assistant(ANSWER))])).incomplete is None
