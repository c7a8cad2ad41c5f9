"""One invented exchange, as each format records it: a question, two tool calls and an answer."""

import csv
import io
import json

from tests.core.readers.reading import lines

QUESTION = "Can I still get a refund?"
ANSWER = "Zoë’s Pro plan includes a 30-day refund window."
ACCOUNT = "Zoë is on the Pro plan."
POLICY = 'The Pro plan includes a 30-day refund window.\nSee "Refunds", part 2.'
CALLS = [("c1", "get_account", {"id": "A-1"}, ACCOUNT), ("c2", "get_policy", {"topic": "refunds"}, POLICY)]
TRACE_ID = "0af7651916cd43dd8448eb211c80319c"


def chat_call(call_id, tool, arguments=None):
    return {"id": call_id, "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments or {})}}


def user(content):
    return {"role": "user", "content": content}


def assistant(content, *calls):
    return {"role": "assistant", "content": content} | ({"tool_calls": list(calls)} if calls else {})


def tool(call_id, content):
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def text(words, **more):
    return {"type": "text", "text": words, **more}


def output_message(words, *annotations):
    part = {"type": "output_text", "text": words, "annotations": list(annotations)}
    return {"type": "message", "role": "assistant", "content": [part]}


def function_call(call_id, name, arguments, output):
    return [
        {"type": "function_call", "id": f"fc_{call_id}", "call_id": call_id, "name": name, "arguments": json.dumps(arguments)},
        {"type": "function_call_output", "call_id": call_id, "output": output},
    ]


def rollout(answer, *items, task=0):
    submission = function_call("end", "submit_final_result", {"final_result": answer}, json.dumps({"results": answer}))
    return {
        "responses_create_params": {"input": [user(f"You are an analyst.\n\nQuestion:\n{QUESTION}")]},
        "response": {"id": f"resp_{task:020}", "output": [*items, *submission]},
        "expected_answer": "Never evidence.",
        "_ng_task_index": task,
        "_ng_rollout_index": 0,
    }


def rpc_call(number, name, arguments=None):
    return {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": {"name": name, "arguments": arguments}}


def rpc_result(number, **result):
    return {"jsonrpc": "2.0", "id": number, "result": result}


def session_line(number, role, content, **more):
    message = {"role": role, "content": content}
    return {"type": role, "sessionId": "s-1", "uuid": f"u{number}", "parentUuid": None, "message": message, **more}


def span(number, name, attributes, parent=0, end=None):
    return {
        "trace_id": TRACE_ID,
        "span_id": f"{number + 1:016x}",
        "parent_span_id": f"{parent + 1:016x}" if number else None,
        "name": name,
        "start_time": 1_700_000_000 + number,
        "end_time": 1_700_000_000 + (end or (number + 0.5 if number else 99)),
        "attributes": attributes,
    }


def model_span(number, history, reply, **more):
    messages = {"gen_ai.input.messages": json.dumps(history), "gen_ai.output.messages": json.dumps([reply])}
    return span(number, "chat", {"gen_ai.operation.name": "chat", **messages}, **more)


def tool_span(number, name, arguments, result, **more):
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.call.arguments": json.dumps(arguments)}
    return span(number, f"execute_tool {name}", attributes | {"gen_ai.tool.call.result": result}, **more)


def otlp(spans, levels=("resourceSpans", "scopeSpans")):
    converted = [
        {
            "traceId": each["trace_id"],
            "spanId": each["span_id"],
            "parentSpanId": each["parent_span_id"] or "",
            "name": each["name"],
            "startTimeUnixNano": str(int(each["start_time"] * 1e9)),
            "endTimeUnixNano": str(int(each["end_time"] * 1e9)),
            "attributes": [{"key": key, "value": {"stringValue": value}} for key, value in each["attributes"].items()],
        }
        for each in spans
    ]
    return {levels[0]: [{levels[1]: [{"spans": converted}]}]}


def jaeger(spans):
    converted = [
        {
            "traceID": each["trace_id"],
            "spanID": each["span_id"],
            "operationName": each["name"],
            "references": [{"refType": "CHILD_OF", "spanID": each["parent_span_id"]}] if each["parent_span_id"] else [],
            "startTime": int(each["start_time"] * 1e6),
            "duration": int((each["end_time"] - each["start_time"]) * 1e6),
            "tags": [{"key": key, "type": "string", "value": value} for key, value in each["attributes"].items()],
        }
        for each in spans
    ]
    return {"data": [{"traceID": TRACE_ID, "spans": converted, "processes": {}}]}


def observation(number, kind, name, given, returned):
    return {
        "id": f"o{number}",
        "traceId": TRACE_ID,
        "type": kind,
        "name": name,
        "startTime": f"2025-03-01T10:00:0{number}.000Z",
        "input": json.dumps(given),
        "output": json.dumps(returned),
    }


def run(number, kind, name, inputs, outputs):
    return {
        "id": f"r{number}",
        "trace_id": "r0",
        "parent_run_id": "r0" if number else None,
        "run_type": kind,
        "name": name,
        "start_time": f"2025-03-01T10:00:0{number}",
        "inputs": inputs,
        "outputs": outputs,
    }


def table(rows, delimiter=","):
    written = io.StringIO()
    writer = csv.DictWriter(written, list(rows[0]), delimiter=delimiter, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return written.getvalue()


NATIVE = {
    "question": QUESTION,
    "answer": ANSWER,
    "tool_calls": [dict(zip(("id", "tool", "arguments", "output"), call, strict=True)) for call in CALLS],
}
CHAT = [
    user(QUESTION),
    assistant("Let me look.", *(chat_call(*call[:3]) for call in CALLS)),
    *(tool(call[0], call[3]) for call in reversed(CALLS)),
    assistant(ANSWER),
]
ITEMS = [{"type": "reasoning", "summary": []}, *(item for call in CALLS for item in function_call(*call))]
MCP_ITEMS = [
    {"type": "mcp_call", "id": key, "server_label": "crm", "name": name, "arguments": json.dumps(given), "output": got}
    for key, name, given, got in CALLS
]
USES = [{"type": "tool_use", "id": key, "name": name, "input": given} for key, name, given, _ in CALLS]
RESULTS = [{"type": "tool_result", "tool_use_id": key, "content": [text(got)]} for key, _, _, got in CALLS]
ANTHROPIC = [user(QUESTION), assistant([{"type": "thinking", "thinking": "Hm."}, *USES]), user(RESULTS)]
LANGCHAIN = [
    {"type": "human", "content": QUESTION},
    {"type": "ai", "content": "", "tool_calls": [{"id": c[0], "name": c[1], "args": c[2]} for c in CALLS]},
    *({"type": "tool", "tool_call_id": key, "name": name, "content": got} for key, name, _, got in CALLS),
    {"type": "ai", "content": ANSWER},
]
GEMINI = [
    {"role": "user", "parts": [{"text": QUESTION}]},
    {"role": "model", "parts": [{"function_call": {"name": c[1], "args": c[2]}} for c in CALLS]},
    {"role": "user", "parts": [{"function_response": {"name": c[1], "response": c[3]}} for c in CALLS]},
]
GEMINI_REPLY = {"content": {"role": "model", "parts": [{"text": ANSWER}]}}
PARTS = [
    {"role": "user", "parts": [{"type": "text", "content": QUESTION}]},
    {"role": "assistant", "parts": [{"type": "tool_call", "id": f"fc_{c[0]}", "name": c[1], "arguments": c[2]} for c in CALLS]},
    {"role": "tool", "parts": [{"type": "tool_call_response", "id": c[0], "response": c[3]} for c in CALLS]},
]
VERCEL = [
    user([text(QUESTION)]),
    assistant([{"type": "tool-call", "toolCallId": c[0], "toolName": c[1], "input": c[2]} for c in CALLS]),
    {
        "role": "tool",
        "content": [{"type": "tool-result", "toolCallId": c[0], "output": {"type": "text", "value": c[3]}} for c in CALLS],
    },
]
TOOL_SPANS = [tool_span(number, *call[1:]) for number, call in enumerate(CALLS, start=1)]
GENAI = [
    span(0, "POST /chat", {"http.method": "POST"}),
    *TOOL_SPANS,
    model_span(3, PARTS, {"role": "assistant", "parts": [{"type": "text", "content": ANSWER}]}),
]
INDEXED = {"gen_ai.prompt.0.role": "user", "gen_ai.prompt.0.content": QUESTION, "gen_ai.completion.0.content": ANSWER}
EVENTS = [
    {"name": "gen_ai.user.message", "attributes": {"content": json.dumps([{"text": QUESTION}])}},
    {"name": "gen_ai.choice", "attributes": {"message": ANSWER}},
]
KIND = "openinference.span.kind"
OPENINFERENCE = [
    span(0, "agent", {KIND: "AGENT", "input.value": QUESTION, "output.value": ANSWER}),
    *(
        span(number, "step", {KIND: "TOOL", "tool.name": name, "input.value": json.dumps(given), "output.value": got})
        for number, (_, name, given, got) in enumerate(CALLS, start=1)
    ),
]
TOOL_OBSERVATIONS = [observation(number, "TOOL", *call[1:]) for number, call in enumerate(CALLS, start=1)]
OBSERVATIONS = [observation(3, "GENERATION", "chat", CHAT[:-1], CHAT[-1]), *TOOL_OBSERVATIONS]
RUNS = [
    run(0, "chain", "agent", {"input": QUESTION}, {"output": ANSWER}),
    *(run(number, "tool", name, given, {"output": got}) for number, (_, name, given, got) in enumerate(CALLS, start=1)),
]
RAGAS = {"user_input": QUESTION, "retrieved_contexts": [ACCOUNT, POLICY], "response": ANSWER, "reference": "Never."}
RPC = [
    {"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": {}},
    rpc_result(0, serverInfo={"name": "crm"}),
    *(rpc_call(number, call[1], call[2]) for number, call in enumerate(CALLS, start=1)),
    {"jsonrpc": "2.0", "method": "notifications/progress", "params": {"progress": 1}},
    rpc_result(2, content=[text(POLICY)], structuredContent={"result": POLICY}),
    rpc_result(1, content=[text(ACCOUNT)]),
]
SESSION = [
    {"type": "summary", "summary": "Refunds", "leafUuid": "u5"},
    session_line(1, "user", QUESTION),
    session_line(2, "assistant", [USES[0] | {"name": "mcp__crm__get_account"}]),
    session_line(3, "assistant", [USES[1]]),
    session_line(4, "user", RESULTS, toolUseResult="A copy."),
    session_line(5, "assistant", [text(ANSWER)]),
]


def _langfuse(observations, given=None, returned=None):
    return {"trace": {"id": TRACE_ID, "input": given, "output": returned}, "observations": observations}


JSON_SAMPLES = {
    "native/object": NATIVE,
    "openai-chat/messages": {"messages": CHAT},
    "openai-chat/bare": CHAT,
    "openai-chat/request-and-response": {"request": {"messages": CHAT[:-1]}, "response": {"choices": [{"message": CHAT[-1]}]}},
    "openai-responses/function-calls": {"input": QUESTION, "output": [*ITEMS, output_message(ANSWER)]},
    "openai-responses/mcp-calls": {"request": {"input": [user(QUESTION)]}, "response": {"output": [*MCP_ITEMS, output_message(ANSWER)]}},
    "openai-responses/rollout": rollout(ANSWER, *ITEMS),
    "anthropic-messages/request-and-response": {
        "request": {"messages": ANTHROPIC},
        "response": assistant([text(ANSWER)]) | {"type": "message", "stop_reason": "end_turn"},
    },
    "claude-code/session": SESSION,
    "langchain-messages/flat": {"messages": LANGCHAIN},
    "langchain-messages/to-dict": [{"type": each["type"], "data": each} for each in LANGCHAIN],
    "langchain-messages/constructor": [
        {"lc": 1, "type": "constructor", "id": ["langchain", f"{each['type'].title()}Message"], "kwargs": each}
        for each in LANGCHAIN
    ],
    "langsmith/flat": RUNS,
    "langsmith/nested": RUNS[0] | {"child_runs": RUNS[1:]},
    "langsmith/post-and-patch": [part for each in RUNS for part in (each | {"outputs": None}, each | {"inputs": None})],
    "langfuse/trace": _langfuse(TOOL_OBSERVATIONS, json.dumps(QUESTION), json.dumps(ANSWER)),
    "langfuse/observations": OBSERVATIONS,
    "langfuse/api-page": {"data": OBSERVATIONS, "meta": {"page": 1}},
    "langfuse/google-adk": _langfuse(
        [
            observation(3, "GENERATION", "call_llm", {"contents": GEMINI}, GEMINI_REPLY),
            *(each | {"name": f"execute_tool {each['name']}"} for each in TOOL_OBSERVATIONS),
        ],
        {"session_id": "s", "new_message": GEMINI[0]},
        GEMINI_REPLY,
    ),
    "langfuse/gemini": [observation(1, "GENERATION", "call", {"contents": GEMINI}, {"candidates": [GEMINI_REPLY]})],
    "langfuse/vercel": [observation(1, "GENERATION", "ai.generateText.doGenerate", VERCEL, ANSWER)],
    "otel-genai/flat": GENAI,
    "otel-genai/otlp": otlp(GENAI),
    "otel-genai/tempo": otlp(GENAI, ("batches", "instrumentationLibrarySpans")),
    "otel-genai/jaeger": jaeger(GENAI),
    "otel-genai/indexed": [*TOOL_SPANS, span(3, "openai.chat", INDEXED)],
    "otel-genai/events": [span(0, "agent", {"gen_ai.operation.name": "invoke_agent"}) | {"events": EVENTS}, *TOOL_SPANS],
    "openinference/flat": OPENINFERENCE,
    "openinference/otlp": otlp(OPENINFERENCE),
    "ragas/row": RAGAS,
    "ragas/old-columns": {"question": [QUESTION], "contexts": [[ACCOUNT, POLICY]], "answer": [ANSWER]},
    "ragas/multi-turn": {"user_input": [{k: v for k, v in each.items() if k != "tool_call_id"} for each in LANGCHAIN]},
    "mcp-jsonrpc/messages": RPC,
}
"""By format, then shape."""

TEXT_SAMPLES = {
    "native/csv": table([NATIVE | {"tool_calls": json.dumps(NATIVE["tool_calls"])}]),
    "openai-chat/lines": lines(CHAT),
    "claude-code/lines": lines(SESSION),
    "langfuse/csv": table(OBSERVATIONS),
    "ragas/python-list": table([RAGAS]),
    "ragas/numpy-list": table([{"": 0, "question": QUESTION, "contexts": f"[{ACCOUNT!r}\n {POLICY!r}]", "answer": ANSWER}]),
    "mcp-jsonrpc/lines": lines(RPC),
    "mcp-jsonrpc/event-stream": "".join(f"event: message\ndata: {json.dumps(each)}\n\n" for each in RPC),
    "mcp-jsonrpc/desktop-log": "2025-03-01T10:00:00Z [crm] [info] Server started\n"
    + "".join(f"2025-03-01T10:00:01Z [crm] [info] Message from client: {json.dumps(each)}\n" for each in RPC),
}
SAMPLES = JSON_SAMPLES | TEXT_SAMPLES
GIVEN = {"question": QUESTION, "answer": ANSWER}
