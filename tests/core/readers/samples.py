"""One invented exchange, as each format records it: a question, two tool calls and an answer."""

import json

from tests.core.readers.reading import lines
from tests.core.readers.shapes import (
    QUESTION,
    TRACE_ID,
    assistant,
    chat_call,
    function_call,
    jaeger,
    model_span,
    observation,
    otlp,
    output_message,
    reply,
    rollout,
    rpc_call,
    rpc_result,
    run,
    session_line,
    span,
    table,
    text,
    tool,
    tool_span,
    user,
)

ANSWER = "Zoë’s Pro plan includes a 30-day refund window."
ACCOUNT = "Zoë is on the Pro plan."
POLICY = 'The Pro plan includes a 30-day refund window.\nSee "Refunds", part 2.'
CALLS = [("c1", "get_account", {"id": "A-1"}, ACCOUNT), ("c2", "get_policy", {"topic": "refunds"}, POLICY)]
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
    {
        "role": "assistant",
        "parts": [{"type": "tool_call", "id": f"fc_{c[0]}", "name": c[1], "arguments": c[2]} for c in CALLS],
    },
    {"role": "tool", "parts": [{"type": "tool_call_response", "id": c[0], "response": c[3]} for c in CALLS]},
]
VERCEL = [
    user([text(QUESTION)]),
    assistant([{"type": "tool-call", "toolCallId": c[0], "toolName": c[1], "input": c[2]} for c in CALLS]),
    {
        "role": "tool",
        "content": [
            {"type": "tool-result", "toolCallId": c[0], "output": {"type": "text", "value": c[3]}} for c in CALLS
        ],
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
LISTED_EVENTS = [
    user(QUESTION) | {"event.name": "gen_ai.user.message"},
    {"event.name": "gen_ai.choice", "message": CHAT[-1]},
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
BEDROCK = [
    user([{"text": QUESTION}, {"cachePoint": {"type": "default"}}]),
    assistant([{"toolUse": {"toolUseId": c[0], "name": c[1], "input": c[2]}} for c in CALLS]),
    user([{"toolResult": {"toolUseId": c[0], "content": [{"text": c[3]}]}} for c in CALLS]),
]
ADK = [
    {"author": "user" if each is GEMINI[0] else "support", "content": each}
    for each in (*GEMINI, GEMINI_REPLY["content"])
]
PYDANTIC = [
    {"kind": "request", "parts": [{"part_kind": "user-prompt", "content": QUESTION}]},
    {
        "kind": "response",
        "parts": [{"part_kind": "tool-call", "tool_call_id": c[0], "tool_name": c[1], "args": c[2]} for c in CALLS],
    },
    {"kind": "request", "parts": [{"part_kind": "tool-return", "tool_call_id": c[0], "content": c[3]} for c in CALLS]},
    {
        "kind": "response",
        "parts": [{"part_kind": "thinking", "content": "Hm."}, {"part_kind": "text", "content": ANSWER}],
    },
]
UI_PARTS = [
    {"type": f"tool-{c[1]}", "toolCallId": c[0], "state": "output-available", "input": c[2], "output": c[3]}
    for c in CALLS
]
INVOCATIONS = [{"state": "result", "toolCallId": c[0], "toolName": c[1], "args": c[2], "result": c[3]} for c in CALLS]
SPAN_DATA = [
    {"type": "agent", "name": "Support"},
    *({"type": "function", "name": c[1], "input": json.dumps(c[2]), "output": c[3]} for c in CALLS),
    {"type": "generation", "input": CHAT[:1], "output": CHAT[-1:]},
]
STEPS = [
    {"source": "user", "message": QUESTION},
    {
        "source": "agent",
        "message": "Let me look.",
        "tool_calls": [{"tool_call_id": c[0], "function_name": c[1], "arguments": c[2]} for c in CALLS],
        "observation": {"results": [{"source_call_id": c[0], "content": c[3]} for c in CALLS]},
    },
    {"source": "agent", "message": ANSWER},
]


def _mlflow_span(number, kind, name, given, returned):
    values = {"spanType": kind, "spanInputs": given, "spanOutputs": returned}
    return span(number, name, {f"mlflow.{key}": json.dumps(value) for key, value in values.items()})


def _langfuse(observations, given=None, returned=None):
    return {"trace": {"id": TRACE_ID, "input": given, "output": returned}, "observations": observations}


JSON_SAMPLES = {
    "native/object": NATIVE,
    "openai-chat/messages": {"messages": CHAT},
    "openai-chat/bare": CHAT,
    "openai-chat/request-and-response": {
        "request": {"messages": CHAT[:-1]},
        "response": {"choices": [{"message": CHAT[-1]}]},
    },
    "openai-responses/function-calls": {"input": QUESTION, "output": [*ITEMS, output_message(ANSWER)]},
    "openai-responses/mcp-calls": {
        "request": {"input": [user(QUESTION)]},
        "response": {"output": [*MCP_ITEMS, output_message(ANSWER)]},
    },
    "openai-chat/results-by-name": [
        user(QUESTION),
        assistant(None, *(chat_call("", *call[1:3]) for call in CALLS)),
        *({"role": "tool", "name": call[1], "content": call[3]} for call in reversed(CALLS)),
        assistant(f"<think>It may be 14 days.</think>\n\n{ANSWER}"),
    ],
    "openai-chat/results-by-own-id": [
        *CHAT[:2],
        *({"role": "tool", "id": call[0], "content": call[3]} for call in reversed(CALLS)),
        CHAT[-1],
    ],
    "openai-responses/commentary": [
        user(QUESTION),
        *ITEMS,
        output_message("Found it.") | {"phase": "commentary"},
        output_message(ANSWER) | {"phase": "final_answer"},
    ],
    "anthropic-messages/responses-as-turns": [
        ANTHROPIC[0],
        reply(USES, "tool_use"),
        ANTHROPIC[2],
        reply([text(ANSWER)]),
    ],
    "anthropic-messages/prefill": {
        "request": {"messages": [*ANTHROPIC, assistant(ANSWER[:9])]},
        "response": reply([text(ANSWER[9:])]),
    },
    "openai-responses/rollout": rollout(ANSWER, *ITEMS),
    "anthropic-messages/request-and-response": {
        "request": {"messages": ANTHROPIC},
        "response": reply([text(ANSWER)]),
    },
    "gemini/request-and-response": {"request": {"contents": GEMINI}, "response": {"candidates": [GEMINI_REPLY]}},
    "gemini/functions-called-by-the-sdk": {
        "contents": QUESTION,
        "response": {"candidates": [GEMINI_REPLY], "automatic_function_calling_history": GEMINI},
    },
    "gemini/history": [*GEMINI, GEMINI_REPLY["content"]],
    "google-adk/session": {"id": "s", "appName": "desk", "events": ADK},
    "google-adk/events": ADK,
    "bedrock-converse/request-and-response": {
        "request": {"messages": BEDROCK},
        "response": {"output": {"message": assistant([{"text": ANSWER}])}, "stopReason": "end_turn"},
    },
    "pydantic-ai/messages": PYDANTIC,
    "vercel-ui/parts": [
        {"role": "user", "parts": [text(QUESTION)]},
        {"role": "assistant", "parts": [text("Let me look."), *UI_PARTS, {"type": "step-start"}, text(ANSWER)]},
    ],
    "vercel-ui/invocations": [user(QUESTION), assistant(ANSWER) | {"toolInvocations": INVOCATIONS}],
    "openai-agents/spans": [
        {"object": "trace", "id": "trace_1", "workflow_name": "Support"},
        *(
            {"id": f"s{at}", "trace_id": "trace_1", "parent_id": "s0" if at else None, "span_data": data}
            for at, data in enumerate(SPAN_DATA)
        ),
    ],
    "atif/steps": {"schema_version": "ATIF-v1.6", "steps": STEPS},
    "codex/lines": [
        {"type": "session_meta", "payload": {"id": "s"}},
        *({"type": "response_item", "payload": each} for each in (user(QUESTION), *ITEMS, output_message(ANSWER))),
        {"type": "event_msg", "payload": {"type": "agent_message", "message": ANSWER}},
    ],
    "openai-chat/inspect-log": {
        "eval": {"task": "refunds"},
        "samples": [{"id": 1, "messages": CHAT, "output": {"choices": [{"message": CHAT[-1]}]}}],
        "reductions": [{"answer": ANSWER}],
    },
    "mlflow/trace": {
        "info": {"trace_id": "tr-1"},
        "data": {
            "spans": [
                _mlflow_span(0, "AGENT", "agent", {"question": QUESTION}, ANSWER),
                *(_mlflow_span(number, "TOOL", *call[1:]) for number, call in enumerate(CALLS, start=1)),
            ]
        },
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
    "langfuse/agent-with-its-steps": [
        observation(0, "AGENT", "agent", CHAT[:1], CHAT[1:]),
        *(each | {"parentObservationId": "o0"} for each in TOOL_OBSERVATIONS),
    ],
    "langfuse/gemini": [observation(1, "GENERATION", "call", {"contents": GEMINI}, {"candidates": [GEMINI_REPLY]})],
    "langfuse/vercel": [observation(1, "GENERATION", "ai.generateText.doGenerate", VERCEL, ANSWER)],
    "otel-genai/flat": GENAI,
    "otel-genai/otlp": otlp(GENAI),
    "otel-genai/tempo": otlp(GENAI, ("batches", "instrumentationLibrarySpans")),
    "otel-genai/jaeger": jaeger(GENAI),
    "otel-genai/events-in-an-attribute": [
        *GENAI[:-1],
        span(3, "chat", {"gen_ai.operation.name": "chat", "events": json.dumps(LISTED_EVENTS)}),
    ],
    "otel-genai/indexed": [*GENAI[:-1], span(3, "openai.chat", INDEXED)],
    "otel-genai/events": [
        span(0, "agent", {"gen_ai.operation.name": "invoke_agent"}) | {"events": EVENTS},
        *TOOL_SPANS,
    ],
    "openinference/flat": OPENINFERENCE,
    "openinference/otlp": otlp(OPENINFERENCE),
    "openinference/nested": {"spans": [OPENINFERENCE[0] | {"child_spans": OPENINFERENCE[1:]}]},
    "ragas/row": RAGAS,
    "ragas/split-frame": {"columns": list(RAGAS), "index": [0], "data": [list(RAGAS.values())]},
    "ragas/old-columns": {"question": [QUESTION], "contexts": [[ACCOUNT, POLICY]], "answer": [ANSWER]},
    "ragas/multi-turn": {"user_input": [{k: v for k, v in each.items() if k != "tool_call_id"} for each in LANGCHAIN]},
    "mcp-jsonrpc/messages": RPC,
}
"""By format, then shape."""

TEXT_SAMPLES = {
    "native/csv": table([NATIVE | {"tool_calls": json.dumps(NATIVE["tool_calls"])}]),
    "openai-chat/lines": lines(CHAT),
    "openai-chat/data-frame": table([{"id": 1, "messages": CHAT}]),
    "claude-code/lines": lines([*SESSION, {"type": "a-kind-from-a-later-version"}]),
    "mcp-jsonrpc/labelled-and-indented": "".join(f"Sent: {json.dumps(each, indent=2)}\n" for each in RPC),
    "langfuse/csv": table(OBSERVATIONS),
    "ragas/python-list": table([RAGAS]),
    "ragas/numpy-list": table(
        [{"": 0, "question": QUESTION, "contexts": f"[{ACCOUNT!r}\n {POLICY!r}]", "answer": ANSWER}]
    ),
    "mcp-jsonrpc/lines": lines(RPC),
    "mcp-jsonrpc/event-stream": "".join(f"event: message\ndata: {json.dumps(each)}\n\n" for each in RPC),
    "mcp-jsonrpc/desktop-log": "2025-03-01T10:00:00Z [crm] [info] Server started\n"
    + "".join(f"2025-03-01T10:00:01Z [crm] [info] Message from client: {json.dumps(each)}\n" for each in RPC),
}
SAMPLES = JSON_SAMPLES | TEXT_SAMPLES
GIVEN = {"question": QUESTION, "answer": ANSWER}
