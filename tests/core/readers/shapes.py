"""Builders for the messages, items and spans of each format."""

import csv
import io
import json

QUESTION = "Can I still get a refund?"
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


def reply(blocks, stop_reason="end_turn"):
    return assistant(blocks) | {"type": "message", "model": "m", "stop_reason": stop_reason}


def output_message(words, *annotations):
    part = {"type": "output_text", "text": words, "annotations": list(annotations)}
    return {"type": "message", "role": "assistant", "content": [part]}


def function_call(call_id, name, arguments, output):
    return [
        {
            "type": "function_call",
            "id": f"fc_{call_id}",
            "call_id": call_id,
            "name": name,
            "arguments": json.dumps(arguments),
        },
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
