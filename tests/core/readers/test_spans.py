import json

import pytest

from sourcedesk.core.sources import read_sources
from tests.core.readers.reading import lines, read, refusal, trace, traces
from tests.core.readers.samples import ANSWER, GENAI, GIVEN, KIND, OPENINFERENCE, POLICY
from tests.core.readers.shapes import QUESTION, assistant, model_span, run, span, tool_span, user


def test_interleaved_spans_in_any_order_are_gathered_by_trace():
    other = [each | {"trace_id": "b" * 32} for each in GENAI]
    mixed = [each for pair in zip(GENAI, reversed(other), strict=True) for each in pair]
    assert [len(each.tool_calls) for each in traces(lines(mixed))] == [2, 2]


def test_a_call_made_after_the_answer_is_no_evidence():
    spans = [
        tool_span(1, "plan", {}, "Pro"),
        model_span(2, [user("?")], assistant("Pro.")),
        tool_span(3, "log", {}, "ok"),
    ]
    assert [call.tool for call in trace(spans).tool_calls] == ["plan"]


def test_spans_without_content_say_what_to_turn_on():
    assert "record message content" in refusal([span(1, "chat", {"gen_ai.operation.name": "chat"})]).cause


def test_a_failed_span_is_an_error_and_one_without_a_result_is_missing():
    failed = tool_span(1, "plan", {}, None) | {"status": {"code": "STATUS_CODE_ERROR", "message": "Denied"}}
    calls = trace([failed, tool_span(2, "price", {}, None), model_span(3, [user("?")], assistant("No."))]).tool_calls
    assert [(call.output, call.is_error, call.gap) for call in calls] == [
        ("Denied", True, None),
        ("", False, "missing"),
    ]


def test_a_call_that_both_the_client_and_the_server_recorded_counts_once():
    attributes = {"mcp.method.name": "tools/call", "gen_ai.tool.name": "plan", "server.address": "crm.internal"}
    spans = [
        span(1, "tools/call plan", attributes),
        span(2, "tools/call plan", attributes | {"gen_ai.tool.call.result": "Pro"}, parent=1),
    ]
    assert refusal(spans).needs_answer
    assert [(call.server, call.output) for call in trace(spans, **GIVEN).tool_calls] == [("crm.internal", "Pro")]


def test_a_sub_agents_reply_is_no_answer_and_is_marked_as_relayed():
    spans = [
        tool_span(1, "ask_billing", {}, "The plan is Pro.", end=4),
        tool_span(2, "plan", {}, "Pro", parent=1),
        model_span(3, [user("Plan?")], assistant("The plan is Pro."), parent=1),
        model_span(5, [user(QUESTION)], assistant(ANSWER)),
    ]
    only = trace(spans)
    assert (only.question, only.answer) == (QUESTION, ANSWER)
    assert [call.get("relayed") for call in only.to_dict()["tool_calls"]] == [True, None]


@pytest.mark.parametrize("pasted", [POLICY, repr([POLICY]), json.dumps([POLICY])])
def test_retrieved_text_that_was_pasted_into_the_prompt_stays_the_retrievers(pasted):
    prompt = {"llm.input_messages.0.message.role": "system", "llm.input_messages.0.message.content": f"Use: {pasted}"}
    spans = [
        OPENINFERENCE[0],
        span(1, "search", {KIND: "RETRIEVER", "retrieval.documents.0.document.content": POLICY}),
        span(2, "chat", {KIND: "LLM", **prompt, "output.value": ANSWER}),
    ]
    assert [source.tool for source in read_sources(trace(spans)) if "30-day" in source.text] == ["search"]


def test_a_chains_question_is_its_latest_message():
    history = [user("Hello."), assistant("Hello!"), user(QUESTION)]
    first_only = {"llm.input_messages.0.message.role": "user", "llm.input_messages.0.message.content": "Hello."}
    attributes = {KIND: "CHAIN", **first_only, "input.value": json.dumps({"messages": history}), "output.value": ANSWER}
    assert trace([span(0, "graph", attributes)]).question == QUESTION


def test_a_langfuse_trace_without_its_observations_is_flagged():
    (record,) = read({"id": "t", "input": QUESTION, "output": ANSWER, "observations": ["o1"]})
    assert "observations are not in this file" in record.warnings[0]


def test_runs_that_are_each_others_parent_do_not_hang():
    runs = [
        run(0, "chain", "a", {"input": "?"}, {"output": ANSWER}) | {"parent_run_id": "r1"},
        run(1, "tool", "b", {}, {}),
    ]
    assert trace(runs).answer == ANSWER


def cut(recorded, side, by):
    name = f"gen_ai.{side}.messages"
    return recorded | {"attributes": recorded["attributes"] | {name: recorded["attributes"][name][:-by]}}


def test_a_prompt_that_the_tracer_cut_is_completed_from_the_tools_spans():
    (record,) = read([*GENAI[:-1], cut(GENAI[-1], "input", 30)])
    assert (record.trace.question, record.trace.tool_calls[-1].output) == (QUESTION, POLICY)
    assert "cut a prompt short" in record.warnings[0]


def test_an_answer_that_the_tracer_cut_is_refused():
    assert "cut the answer short" in refusal([*GENAI[:-1], cut(GENAI[-1], "output", 12)]).cause


def test_redacted_output_is_missing():
    hidden = span(1, "plan", {KIND: "TOOL", "output.value": "__REDACTED__"})
    assert trace([OPENINFERENCE[0], hidden]).tool_calls[0].gap == "missing"


def test_a_tool_that_runs_an_agent_is_marked_as_relayed():
    spans = [
        OPENINFERENCE[0],
        span(1, "delegate", {KIND: "TOOL", "output.value": "It is Pro."}, end=4),
        span(2, "helper", {KIND: "AGENT"}, parent=1),
        span(3, "plan", {KIND: "TOOL", "output.value": "Pro"}, parent=2),
    ]
    assert [call.get("relayed") for call in trace(spans).to_dict()["tool_calls"]] == [True, None]


def test_spans_of_other_services_alone_say_what_is_lacking():
    assert "none with GenAI" in refusal(GENAI[:1]).cause
