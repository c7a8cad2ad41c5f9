"""OpenTelemetry exports: OTLP, Tempo, Jaeger and flat lists of spans."""

import base64
import binascii
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from sourcedesk.core.readers.attributes import Attributes, first_text, flattened, read_attributes, untyped
from sourcedesk.core.readers.format import Context, Draft, GatheredFormat
from sourcedesk.core.readers.formats import mlflow, openinference, otel_genai
from sourcedesk.core.readers.metadata import metadata_in
from sourcedesk.core.readers.runs import drafts_of_run
from sourcedesk.core.readers.spans import Run, Span, merged, seconds
from sourcedesk.core.readers.values import Node

_LEVELS = ("resourceSpans", "batches", "scopeSpans", "instrumentationLibrarySpans", "spans")
_LOG_LEVELS = ("resourceLogs", "scopeLogs", "logRecords")
_REMOTE_PARENT = 0x200
_TRACE_IDS = ("trace_id", "context.trace_id")
_SPAN_IDS = ("span_id", "context.span_id")


def _is_span(node: Node) -> bool:
    context = node.child("context", "spanContext")
    return node.has(*_SPAN_IDS) or "span_id" in context or ("trace_id" in node and node.has("localEndpoint"))


def _matches(record: Node) -> bool:
    if record.has(*_LEVELS[:1], *_LOG_LEVELS[:1]) or (_is_span(record) and not record.has("answer", "messages")):
        return True
    record = _opened(record)
    return record.has(*_LEVELS) and next(_spans_in(record), None) is not None


def _opened(record: Node) -> Node:
    """MLflow keeps a trace's spans under `data`, and what is known of its session under `info`."""
    if not (info := record.child("info")):
        return record
    attributes = info.child("trace_metadata", "request_metadata").data
    return Node(record.child("data").data | {"resource": {"attributes": attributes}})


def _spans_in(node: Node, depth: int = 4, resource: Any = None) -> Iterator[Node]:
    resource = node.get("resource") or resource
    unvisited = [node] if _is_span(node) else []
    while unvisited:
        span = unvisited.pop()
        unvisited += reversed(span.children("child_spans"))
        yield Node(span.without("child_spans") | {"resource": resource})
    for level in (*_LEVELS, *_LOG_LEVELS) if depth else ():
        for child in node.children(level):
            yield from _spans_in(child, depth - 1, resource)


def _split(record: Node) -> Iterator[tuple[str, dict[str, Any]]]:
    for span in _spans_in(_opened(record)):
        trace_id = span.text(*_TRACE_IDS) or span.child("context", "spanContext").text("trace_id")
        yield _hex(trace_id), span.data | {"span_id": _span_id(span), "trace_id": _hex(trace_id)}


def _span_id(span: Node) -> str:
    return _hex(span.text(*_SPAN_IDS) or span.child("context", "spanContext").text("span_id") or span.text("id"))


def _hex(recorded: str) -> str:
    if recorded.endswith("=") and len(recorded) in (12, 24):
        try:
            return base64.b64decode(recorded, validate=True).hex()
        except (binascii.Error, ValueError):
            pass
    return recorded.lower().removeprefix("0x")


def _read(parts: list[Node], context: Context) -> Iterator[Draft]:
    if (run := run_of(parts)).has_agent:
        yield from drafts_of_run(run, context)


def run_of(parts: list[Node]) -> Run:
    # Message content may be exported apart from the spans, as log records that name their span.
    logged: dict[str, otel_genai.Events] = defaultdict(list)
    for record in (part for part in parts if _is_log_record(part)):
        logged[record.text("span_id")].append(_event(record))
    spans = []
    form, how_to_record = otel_genai.FORMAT, otel_genai.HOW_TO_RECORD
    for record in merged([part for part in parts if not _is_log_record(part)], "span_id"):
        attributes = _attributes(record)
        events = [_event(event) for event in record.children("events", "span_events", "logs")]
        span = _span(record, attributes, events)
        if mlflow.SPAN_TYPE in attributes:
            form = mlflow.FORMAT
            mlflow.describe(span, attributes)
        elif openinference.SPAN_KIND in attributes:
            form, how_to_record = openinference.FORMAT, openinference.HOW_TO_RECORD
            openinference.describe(span, attributes)
        else:
            otel_genai.describe(span, attributes, events + logged.get(span.id, []))
        spans.append(span)
    return Run(spans, form, parts[0].text("trace_id") if parts else "", how_to_record)


def _is_log_record(part: Node) -> bool:
    return part.has("body", "eventName", "observedTimeUnixNano") and not part.has("name", "operationName")


def _attributes(record: Node) -> Attributes:
    attributes = read_attributes(record.get("attributes", "span_attributes", "tags"))
    for key, value in record.data.items():  # A data frame has one column for each attribute.
        if key.lower().startswith("attributes.") and value is not None and value == value:
            attributes[key.lower().removeprefix("attributes.")] = value
    kind = record.word("span_kind")
    if kind in ("llm", "tool", "retriever", "chain", "agent", "embedding", "reranker", "guardrail"):
        attributes.setdefault(openinference.SPAN_KIND, kind)
    return attributes


def _event(event: Node) -> tuple[str, Attributes]:
    fields = read_attributes(event.get("attributes", "fields")) | flattened(untyped(event.get("body")), depth=0)
    return event.text("name", "event_name") or first_text(fields, "event.name", "event"), fields


def _span(record: Node, attributes: Attributes, events: otel_genai.Events) -> Span:
    references = record.children("references")
    parent = record.text("parent_span_id", "parent_id") or record.child("parentSpanContext").text("span_id")
    start = seconds(record.get("startTimeUnixNano", "start_time", "timestamp"))
    end = seconds(record.get("endTimeUnixNano", "end_time"))
    if not end and isinstance(microseconds := record.get("duration"), int) and 0 <= microseconds < 1e15:
        end = start + microseconds / 1e6
    span = Span(
        record.text("span_id"),
        _hex(parent or (references[0].text("span_id") if references else "")),
        record.text("name", "operationName", "span_name"),
        start=start,
        end=end,
        metadata=metadata_in(Node(attributes), Node(read_attributes(record.child("resource").get("attributes")))),
        has_remote_parent=isinstance(flags := record.get("flags"), int) and bool(flags & _REMOTE_PARENT),
    )
    status = record.child("status")
    code = (
        status.word("code", "status_code") or record.word("status_code") or first_text(attributes, "otel.status_code")
    )
    if code == "2" or code.lower().endswith("error") or attributes.get("error.type") or attributes.get("error") is True:
        raised = dict(events).get("exception", {})
        span.error = (
            status.text("message", "description")
            or record.text("status_message")
            or first_text(attributes | raised, "otel.status_description", "exception.message", "error.type")
        )
    return span


OTEL = GatheredFormat(otel_genai.FORMAT, _matches, _split, _read, part_id=("span_id",))
