"""The OpenInference conventions, used by Arize Phoenix."""

from typing import Any

from sourcedesk.core.readers.attributes import Attributes, first, first_text, indexed
from sourcedesk.core.readers.span_contents import messages_in
from sourcedesk.core.readers.spans import Kind, Span
from sourcedesk.core.readers.stops import incomplete_for, stopped
from sourcedesk.core.readers.values import Node

FORMAT = "openinference"
SPAN_KIND = "openinference.span.kind"

HOW_TO_RECORD = "unset OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS where the agent runs"

_KINDS: dict[str, Kind] = {"LLM": "model", "TOOL": "tool", "RETRIEVER": "retriever"}
_HIDDEN = "__REDACTED__"
_NEVER_THE_AGENT = ("EMBEDDING", "RERANKER", "GUARDRAIL", "EVALUATOR")


def describe(span: Span, attributes: Attributes) -> None:
    kind = first_text(attributes, SPAN_KIND).upper()
    span.is_aside = kind in _NEVER_THE_AGENT
    span.incomplete = incomplete_for(first_text(attributes, "llm.finish_reason"))
    attributes = {name: value for name, value in attributes.items() if value != _HIDDEN}
    span.kind, span.is_agent = _KINDS.get(kind, "other"), kind == "AGENT"
    span.input, span.output = (_content(attributes, side, span.kind) for side in ("input", "output"))
    if span.kind == "tool":
        span.name = first_text(attributes, "tool.name") or span.name
        span.call_id = first_text(attributes, "tool.id", "tool_call.id")
    elif span.kind == "retriever" and (documents := indexed(attributes, "retrieval.documents")):
        span.output = [
            {key: each.get(f"document.{key}") for key in ("id", "content", "metadata")} for each in documents
        ]


def _content(attributes: Attributes, side: str, kind: Kind) -> Any:
    """Only a model's span lists all its messages. A chain's may list just the first."""
    value = attributes.get(f"{side}.value")
    if value is not None and kind != "model":
        return value
    messages = [_message(entry) for entry in indexed(attributes, f"llm.{side}_messages")]
    if messages and side == "output":  # Only the provider's own response says why the model stopped.
        messages[-1] = stopped(Node(messages[-1]), *messages_in(value)[-1:]).data
    return messages or value


def _message(entry: Attributes) -> dict[str, Any]:
    blocks = [
        {"type": first(part, "message_content.type") or "text", "text": part.get("message_content.text")}
        for part in indexed(entry, "message.contents")
    ]
    blocks += [{"type": "text", "text": part[""]} for part in indexed(entry, "message.content") if "" in part]
    calls = [
        {
            key: call.get(f"tool_call.{name}")
            for key, name in (("id", "id"), ("name", "function.name"), ("args", "function.arguments"))
        }
        for call in indexed(entry, "message.tool_calls")
    ]
    if legacy := entry.get("message.function_call_name"):
        calls.append({"name": legacy, "args": entry.get("message.function_call_arguments_json")})
    call_id = entry.get("message.tool_call_id")
    return {
        # Anthropic's results keep the role `user` here, and only the call id tells them from a question.
        "role": "tool" if call_id else entry.get("message.role"),
        "content": entry.get("message.content") or blocks or None,
        "name": entry.get("message.name"),
        "tool_call_id": call_id,
        "tool_calls": calls,
    }
