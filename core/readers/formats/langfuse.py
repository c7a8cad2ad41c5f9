"""Langfuse: a trace with its observations, or bulk exports with one trace or observation a record."""

from collections.abc import Iterator
from typing import Any

from sourcedesk.core.readers.format import Context, Draft, GatheredFormat
from sourcedesk.core.readers.metadata import metadata_in
from sourcedesk.core.readers.runs import drafts_of_run
from sourcedesk.core.readers.spans import Kind, Run, Span, merged, seconds
from sourcedesk.core.readers.values import Node, decoded, unquoted

FORMAT = "langfuse"

_KINDS: dict[str, Kind] = {"generation": "model", "tool": "tool", "retriever": "retriever"}
_NEVER_THE_AGENT = ("embedding", "evaluator", "guardrail", "event")
_TYPES = (*_KINDS, *_NEVER_THE_AGENT, "span", "agent", "chain")
_TRACE = "trace"
_HOW_TO_RECORD = "export them with their input and output: the API leaves these out unless it is asked for fields=io"


def _is_observation(record: Node) -> bool:
    return record.word("type") in _TYPES and "traceId" in record and not record.has("span_id")


def _is_trace(record: Node) -> bool:
    if isinstance(record.get("observations"), list):
        return record.has("trace", "id")
    marks = ("projectId", "htmlPath", "bookmarked", "environment")
    return all(key in record for key in ("id", "timestamp", "input", "output")) and record.has(*marks)


def _split(record: Node) -> Iterator[tuple[str, dict[str, Any]]]:
    if _is_observation(record):
        yield record.text("traceId"), record.data
        return
    trace = record.child("trace") or record
    observations = [*trace.children("observations"), *(record.children("observations") if trace is not record else ())]
    trace_id = trace.text("id") or next((each.text("traceId") for each in observations), "")
    said = {"input": trace.get("input"), "output": trace.get("output")}
    yield trace_id, {"type": _TRACE, "traceId": trace_id, "facts": metadata_in(trace)} | said
    for observation in observations:
        yield trace_id, observation.data


def _read(parts: list[Node], context: Context) -> Iterator[Draft]:
    spans = [_span(each) for each in merged([part for part in parts if part.word("type") != _TRACE], "id")]
    trace = next((part for part in reversed(parts) if part.word("type") == _TRACE), Node(None))
    warnings = [] if spans else ["the trace's observations are not in this file, so its answer has no evidence"]
    ids = {span.id for span in spans}
    roots = [span for span in spans if span.parent not in ids]
    question, answer = _value(trace.get("input")), _value(trace.get("output"))
    if answer is not None or (question is not None and all(span.kind != "other" or not span.output for span in roots)):
        for span in roots:
            span.parent = _TRACE
        spans.append(Span(_TRACE, "", _TRACE, input=question, output=answer))
    for draft in drafts_of_run(
        Run(spans, FORMAT, parts[0].text("traceId"), _HOW_TO_RECORD, trace.child("facts").data), context
    ):
        draft.warnings += warnings
        yield draft


def _span(observation: Node) -> Span:
    kind = observation.word("type")
    attributes = observation.child("metadata").child("attributes")
    span = Span(
        observation.text("id"),
        observation.text("parentObservationId"),
        observation.text("name"),
        _KINDS.get(kind, "other"),
        seconds(observation.get("startTime")),
        seconds(observation.get("endTime")),
        is_agent=kind == "agent",
        is_aside=kind in _NEVER_THE_AGENT,
        metadata=metadata_in(observation, attributes),
        # Langfuse makes up this parent for the outermost observations.
        has_remote_parent=observation.text("parentObservationId") == f"t-{observation.text('traceId')}",
        call_id=attributes.text("gen_ai.tool.call.id", "ai.toolCall.id"),
    )
    span.input, span.output = _value(observation.get("input")), _value(observation.get("output"))
    tool = attributes.text("gen_ai.tool.name", "ai.toolCall.name", "tool.name")
    returned = Node(decoded(span.output))
    if span.kind in ("other", "tool") and (tool or returned.text("tool_call_id")):
        span.kind, span.name = "tool", tool or span.name
        span.call_id = span.call_id or returned.text("tool_call_id")
    if span.kind == "tool" and list(Node(decoded(span.input)).data) == ["input"]:
        span.input = Node(decoded(span.input)).child("input").data or span.input
    if observation.word("level") == "error":
        span.error = observation.text("statusMessage")
    return span


def _value(recorded: Any) -> Any:
    """Langfuse encodes a value as JSON up to twice, plain text included."""
    return None if recorded in ("", "null") else unquoted(unquoted(recorded))


LANGFUSE = GatheredFormat(
    FORMAT, lambda record: _is_observation(record) or _is_trace(record), _split, _read, part_id=("id",)
)
