"""LangSmith runs: flat or nested under `child_runs`, whole or split into post and patch operations."""

from collections.abc import Iterator
from typing import Any

from sourcedesk.core.readers.format import Context, Draft, GatheredFormat
from sourcedesk.core.readers.metadata import metadata_in
from sourcedesk.core.readers.runs import drafts_of_run
from sourcedesk.core.readers.spans import Kind, Run, Span, merged, seconds
from sourcedesk.core.readers.values import Node, decoded

FORMAT = "langsmith"

_KINDS: dict[str, Kind] = {"llm": "model", "chat_model": "model", "tool": "tool", "retriever": "retriever"}
_UUID_LENGTH = 36
_HOW_TO_RECORD = "select inputs and outputs in the export, and unset LANGSMITH_HIDE_INPUTS and LANGSMITH_HIDE_OUTPUTS"


def _split(record: Node) -> Iterator[tuple[str, dict[str, Any]]]:
    trace_id = (
        record.text("trace_id")
        or record.text("dotted_order").partition(".")[0][-_UUID_LENGTH:]
        # With neither, runs that name a parent can only be told apart from other traces by the file they are in.
        or (record.text("id") if record.children("child_runs") else "")
    )
    unvisited = [(record, "")]
    while unvisited:
        run, parent = unvisited.pop()
        fields = run.without("child_runs", "serialized", "events", "parent_run_id")
        yield trace_id, fields | {"trace_id": trace_id, "parent_run_id": _parent_of(run) or parent}
        unvisited += [(child, run.text("id")) for child in reversed(run.children("child_runs"))]


def _parent_of(run: Node) -> str:
    """`parent_run_ids` and `dotted_order` both lead from the root down."""
    above = run.items("parent_run_ids") or [step[-_UUID_LENGTH:] for step in run.text("dotted_order").split(".")[:-1]]
    return run.text("parent_run_id") or (str(above[-1]) if above else "")


def _read(parts: list[Node], context: Context) -> Iterator[Draft]:
    spans = [_span(run) for run in merged(parts, "id", "run_id")]
    yield from drafts_of_run(Run(spans, FORMAT, parts[0].text("trace_id"), _HOW_TO_RECORD), context)


def _span(run: Node) -> Span:
    tags = [] if run.text("parent_run_id") else run.get("tags")
    span = Span(
        run.text("id", "run_id"),
        run.text("parent_run_id"),
        run.text("name"),
        _KINDS.get(run.word("run_type"), "other"),
        seconds(run.get("start_time")),
        seconds(run.get("end_time")),
        decoded(run.get("inputs")) or None,
        decoded(run.get("outputs")) or None,
        run.text("error") or ("" if run.word("status") == "error" else None),
        children=tuple(map(str, run.items("child_run_ids", "direct_child_run_ids"))),
        # A run's own `session_id` is its project's, and the tags of an inner run only name its step.
        metadata=metadata_in(run.child("extra"), run.child("metadata"), Node({"tags": tags})),
    )
    if span.kind == "tool":
        span.input, span.output = _sole(span.input, "input"), _sole(span.output, "output")
        message = Node(span.output)
        span.call_id = (message.child("kwargs") or message).text("tool_call_id")
    return span


def _sole(value: Any, key: str) -> Any:
    """LangSmith stores anything that is not an object under one key."""
    node = Node(value)
    return node.get(key) if len(node.data) == 1 and key in node else value


LANGSMITH = GatheredFormat(
    FORMAT, lambda record: record.has("run_type", "dotted_order"), _split, _read, part_id=("id", "run_id")
)
