"""The OpenTelemetry conventions for GenAI and MCP, current and older, with the names that common SDKs add."""

from typing import Any

from sourcedesk.core.readers.attributes import Attributes, first, first_text, indexed
from sourcedesk.core.readers.formats import gemini
from sourcedesk.core.readers.formats.mcp import READ_RESOURCE
from sourcedesk.core.readers.messages import blocks_of, message_list, role_of, words_of
from sourcedesk.core.readers.spans import Span
from sourcedesk.core.readers.stops import incomplete_for
from sourcedesk.core.readers.values import Node, decoded

FORMAT = "otel-genai"

HOW_TO_RECORD = (
    "set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY and "
    "OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental where the agent runs"
)

_MODEL_OPERATIONS = ("chat", "text_completion", "generate_content")
_AGENT_OPERATIONS = ("invoke_agent", "invoke_workflow", "create_agent", "chain")
_TOOL_NAMES = ("gen_ai.tool.name", "ai.toolcall.name", "mcp.tool.name", "traceloop.entity.name")
_ARGUMENTS = ("gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args", "tool_arguments", "ai.toolcall.args")
_RESULTS = ("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "tool_response", "ai.toolcall.result")
_INPUTS = ("gen_ai.prompt", "traceloop.entity.input", "ai.prompt.messages", "ai.prompt", "input.value")
_OUTPUTS = ("gen_ai.completion", "traceloop.entity.output", "ai.response.text", "final_result", "output.value")
_MESSAGE_EVENTS = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}

_NOT_RECORDED = ("{}", "<not specified>")
"""What Google ADK writes when content is off."""

Events = list[tuple[str, Attributes]]


def describe(span: Span, attributes: Attributes, events: Events) -> None:
    for name, fields in events:
        if name.startswith(("gen_ai.client.inference", "gen_ai.content.")):
            attributes = fields | attributes
    # Pydantic AI, before the conventions had messages, kept the events in an attribute.
    events = events + [(each.text("event.name"), each.data) for each in Node(attributes).children("events")]
    operation = first_text(attributes, "gen_ai.operation.name").lower()
    span.is_agent = operation == "invoke_agent"
    method = first_text(attributes, "mcp.method.name")
    named_kind = first_text(attributes, "traceloop.span.kind", "langsmith.span.kind").lower()
    is_tool = operation == "execute_tool" or named_kind == "tool" or method in ("tools/call", READ_RESOURCE)
    if is_tool or (not operation and first(attributes, *_TOOL_NAMES[:2])):
        _describe_tool(span, attributes, events)
    elif operation == "retrieval" or named_kind == "retriever":
        span.kind = "retriever"
        span.name = first_text(attributes, "gen_ai.data_source.id") or span.name
        span.input = first(attributes, "gen_ai.retrieval.query.text", *_INPUTS)
        span.output = first(attributes, "gen_ai.retrieval.documents", *_OUTPUTS)
    elif operation == "search_memory":
        span.kind, span.name = "retriever", operation
        span.input, span.output = attributes.get("gen_ai.memory.query.text"), attributes.get("gen_ai.memory.records")
    elif operation in ("embeddings", "evaluate", "evaluation") or "_memory" in operation:
        span.is_aside = True
    elif operation != "plan":
        _describe_exchange(span, attributes, events)
        has_model = first(attributes, "gen_ai.request.model", "llm.request.type", "gen_ai.prompt.0.role") is not None
        if operation in _MODEL_OPERATIONS or (has_model and operation not in _AGENT_OPERATIONS):
            span.kind = "model"


def _describe_tool(span: Span, attributes: Attributes, events: Events) -> None:
    if span.name.endswith("(merged)") or first_text(attributes, "gen_ai.tool.name").startswith("(merged"):
        return  # Google ADK repeats parallel calls in one more span.
    span.kind = "tool"
    span.name = first_text(attributes, *_TOOL_NAMES) or span.name
    span.call_id = first_text(attributes, "gen_ai.tool.call.id", "ai.toolcall.id")
    span.server = first_text(attributes, "mcp.server.name", "server.address")
    if attributes.get("gen_ai.tool.status") == "error":
        span.error = span.error or ""
    by_name = dict(events)
    span.input = first(attributes, *_ARGUMENTS, *_INPUTS) or by_name.get("gen_ai.tool.message", {}).get("content")
    span.output = first(attributes, *_RESULTS, *_OUTPUTS)
    if span.output in _NOT_RECORDED and "gcp.vertex.agent.tool_response" in attributes:
        span.output = None
    if span.output is None:
        span.output = by_name.get("gen_ai.choice", {}).get("message")
    if span.output is None and (replies := Node(attributes).children("gen_ai.output.messages")):
        span.output = next((part.get("response", "result") for part in replies[0].children("parts")), None)
    if first_text(attributes, "mcp.method.name") == READ_RESOURCE:
        span.name, span.input = READ_RESOURCE, {"uri": first_text(attributes, "mcp.resource.uri")}


def _describe_exchange(span: Span, attributes: Attributes, events: Events) -> None:
    instructions = decoded(attributes.get("gen_ai.system_instructions"))
    parts = [Node(part).text("content", "text") for part in instructions] if isinstance(instructions, list) else []
    span.system = "\n".join(parts) or (instructions if isinstance(instructions, str) else "")
    said = [_event_message(_MESSAGE_EVENTS[name], fields) for name, fields in events if name in _MESSAGE_EVENTS]
    chosen = [_chosen_message(fields) for name, fields in events if name == "gen_ai.choice" and not fields.get("index")]
    request, response = (_adk_content(attributes, f"gcp.vertex.agent.llm_{side}") for side in ("request", "response"))
    span.input = (
        attributes.get("gen_ai.input.messages")
        or _indexed_messages(attributes, "gen_ai.prompt")
        or said
        or request
        or first(attributes, *_INPUTS)
    )
    span.output = (
        _first_choice(
            attributes.get("gen_ai.output.messages") or _indexed_messages(attributes, "gen_ai.completion"), span
        )
        or chosen[-1:]
        or (gemini.reply_in(Node(response)).data if Node(response).get("content", "error_code") else None)
        or first(attributes, *_OUTPUTS)
    )
    reasons = decoded(first(attributes, "gen_ai.response.finish_reasons", "ai.response.finishreason"))
    span.incomplete = incomplete_for(str(next(iter(reasons), "") if isinstance(reasons, list) else reasons))


def _first_choice(recorded: Any, span: Span) -> Any:
    """A model's output lists alternatives, of which the user saw the first. An agent's lists its steps."""
    messages = message_list(recorded)
    are_choices = all(role_of(each) == "assistant" and words_of(each) and not _calls(each) for each in messages)
    return [messages[0].data] if len(messages) > 1 and are_choices and not span.is_agent else recorded


def _calls(message: Node) -> bool:
    return bool(message.get("tool_calls")) or any("call" in block.word("type") for block in blocks_of(message))


def _adk_content(attributes: Attributes, name: str) -> Any:
    """Google ADK writes `{}` when content is not recorded."""
    return decoded(attributes.get(name)) or None


def _indexed_messages(attributes: Attributes, name: str) -> list[dict[str, Any]]:
    if name in attributes and not isinstance(attributes[name], dict):
        return []
    default_role = "assistant" if name == "gen_ai.completion" else "user"
    return [
        {"role": default_role} | entry | {"tool_calls": indexed(entry, "tool_calls")}
        for entry in indexed(attributes, name)
        if any(key.startswith(("content", "tool_calls")) for key in entry)
    ]


def _event_message(role: str, fields: Attributes) -> dict[str, Any]:
    return {"content": None} | fields | {"role": role, "tool_call_id": fields.get("id")}


def _chosen_message(fields: Attributes) -> dict[str, Any]:
    message = decoded(fields.get("message"))
    reply = {"role": "assistant", "finish_reason": fields.get("finish_reason")}
    if Node(message).has("content", "tool_calls"):
        return reply | {"tool_calls": fields.get("tool_calls")} | Node(message).data
    return reply | {"content": message if isinstance(message, list) else fields.get("message")}
