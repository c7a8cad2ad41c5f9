"""The OpenAI Agents SDK's own traces: what `export()` gives for a trace and for each of its spans."""

from collections.abc import Iterator
from typing import Any

from sourcedesk.core.readers.format import Context, Draft, GatheredFormat
from sourcedesk.core.readers.metadata import metadata_in
from sourcedesk.core.readers.runs import drafts_of_run
from sourcedesk.core.readers.spans import Kind, Run, Span, merged, seconds
from sourcedesk.core.readers.values import Node

FORMAT = "openai-agents"

_KINDS: dict[str, Kind] = {"function": "tool", "generation": "model", "response": "model"}
_HOW_TO_RECORD = (
    "leave trace_include_sensitive_data on, and have your trace processor add span_data.input and span_data.response"
    " to each response span, whose export holds only an id"
)


def _matches(record: Node) -> bool:
    return "span_data" in record or (record.word("object") == "trace" and "workflow_name" in record)


def _split(record: Node) -> list[tuple[str, dict[str, Any]]]:
    return [(record.text("trace_id", "id"), record.data)]


def _read(parts: list[Node], context: Context) -> Iterator[Draft]:
    spans = [_span(record) for record in merged([part for part in parts if "span_data" in part], "id", "span_id")]
    metadata = metadata_in(*(part for part in parts if "span_data" not in part))
    return drafts_of_run(Run(spans, FORMAT, parts[0].text("trace_id", "id"), _HOW_TO_RECORD, metadata), context)


def _span(record: Node) -> Span:
    data, error = record.child("span_data"), record.child("error")
    kind = data.word("type")
    span = Span(
        record.text("id", "span_id"),
        record.text("parent_id"),
        data.text("name"),
        _KINDS.get(kind, "other"),
        seconds(record.get("started_at")),
        seconds(record.get("ended_at")),
        error=error.child("data").text("error") or error.text("message") if error else None,
        server=data.child("mcp_data").text("server"),
        is_agent=kind == "agent",
        is_aside=kind == "guardrail",
        metadata=metadata_in(data, data.child("response")) | ({"agent": data.text("name")} if kind == "agent" else {}),
    )
    if kind in _KINDS:
        span.input, span.output = data.get("input"), data.get("response", "output")
    # A generation that was streamed lists a whole response in place of its messages.
    if span.kind == "model" and isinstance(span.output, list) and span.output and "object" in Node(span.output[0]):
        span.output = span.output[0]
    return span


OPENAI_AGENTS = GatheredFormat(FORMAT, _matches, _split, _read, part_id=("id", "span_id"))
