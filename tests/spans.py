"""An agent's run as OTLP-JSON spans, written out by hand."""

import json

TRACE_ID = "5b8efff798038103d269b633813fc60c"
ROOT_ID = "eee19b7ec3c1b174"
POLICY = "The Pro plan includes a 30-day refund window."


def span(span_id, name, second, attributes, parent=ROOT_ID, trace_id=TRACE_ID):
    return {
        "traceId": trace_id,
        "spanId": span_id,
        "parentSpanId": parent,
        "name": name,
        "startTimeUnixNano": str((1_700_000_000 + second) * 10**9),
        "endTimeUnixNano": str((1_700_000_001 + (second or 9)) * 10**9),
        "attributes": [{"key": f"gen_ai.{key}", "value": {"stringValue": value}} for key, value in attributes.items()],
    }


def _exchange(answer, earlier=()):
    said = {"input.messages": [*earlier, ("user", "Can I get a refund?")], "output.messages": [("assistant", answer)]}
    return {
        key: json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]} for role, text in messages])
        for key, messages in said.items()
    }


def agent(answer=POLICY, earlier=(), trace_id=TRACE_ID):
    return span(
        ROOT_ID, "invoke_agent", 0, {"operation.name": "invoke_agent"} | _exchange(answer, earlier), "", trace_id
    )


def model(answer=POLICY):
    return span("00000000000000a2", "chat", 5, {"operation.name": "chat"} | (_exchange(answer) if answer else {}))


def tool(output=POLICY, span_id="00000000000000a1"):
    call = {"operation.name": "execute_tool", "tool.name": "get_policy", "tool.call.id": f"call-{span_id[-2:]}"}
    return span(span_id, "execute_tool get_policy", 2, call | {"tool.call.result": output})


def export(*spans):
    resource = {"service.name": "support-bot", "process.command_line": "agent --password hunter2"}
    attributes = [{"key": key, "value": {"stringValue": value}} for key, value in resource.items()]
    return {"resourceSpans": [{"resource": {"attributes": attributes}, "scopeSpans": [{"spans": list(spans)}]}]}
