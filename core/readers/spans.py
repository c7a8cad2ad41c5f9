"""The steps of a run as every tracer records them, and how they relate."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

from sourcedesk.core.readers.calls import Call
from sourcedesk.core.readers.outputs import document
from sourcedesk.core.readers.values import Node, decoded
from sourcedesk.core.trace import Gap, Incomplete

_ID = re.compile(r"[\w-]{1,40}", re.ASCII)

Kind = Literal["model", "tool", "retriever", "other"]


@dataclass
class Span:
    id: str
    parent: str
    name: str
    kind: Kind = "other"
    start: float = 0.0
    end: float = 0.0
    input: Any = None
    output: Any = None
    error: str | None = None
    """Why it failed, which may be an empty text."""
    call_id: str = ""
    server: str = ""
    system: str = ""
    is_agent: bool = False
    """Whether the tracer itself calls it an agent."""
    is_aside: bool = False
    """The tracer calls it an evaluator, a guardrail or the like. Nothing in it is the answer, or evidence."""
    incomplete: Incomplete | None = None
    children: tuple[str, ...] = ()
    """The ids of the spans below it, where the tracer lists them."""
    metadata: dict[str, Any] = field(default_factory=dict)
    has_remote_parent: bool = False
    """Its parent is in another service, whose spans may never be sent here."""
    ancestors: "Ancestors" = field(default_factory=lambda: Ancestors())

    @property
    def finish(self) -> float:
        return self.end or math.inf

    def as_call(self) -> Call:
        call = Call.to(self.name, self.input, self.call_id, self.server)
        if self.output is not None and self.kind == "retriever":
            self._give_documents(call)
        elif self.output is not None:
            call.answer(self.output, self.error is not None)
        elif self.error is not None:
            call.answer(self.error, is_error=True)
        return call

    def _give_documents(self, call: Call) -> None:
        output = decoded(self.output)
        listed = output if isinstance(output, list) else Node(output).get("documents", "output", "nodes")
        documents = [_document(item) for item in listed] if isinstance(listed, list) else None
        gap: Gap | None = "missing" if documents and all("gap" in each for each in documents) else None
        call.answer(self.output if documents is None else {"results": documents}, self.error is not None, gap)


def _document(item: Any) -> dict[str, Any]:
    """OpenTelemetry's convention asks only for a document's id and score."""
    node = Node(item)
    if node.text("id") and not any(node.without("id", "score", "metadata").values()):
        return {"id": node.text("id"), "text": "", "gap": "missing"}
    return document(item)


@dataclass(frozen=True)
class Ancestors:
    top: Span | None = None
    """The outermost span above that recorded an input or an output."""
    call: Span | None = None
    """The nearest tool or retriever above."""
    failed: bool = False
    aside: bool = False


@dataclass
class Run:
    spans: list[Span]
    format: str
    id: str
    how_to_record: str
    """What to change when the spans hold no text."""
    metadata: dict[str, Any] = field(default_factory=dict)

    @property
    def missing(self) -> list[str]:
        """The spans that others refer to and that are absent."""
        ids = {span.id for span in self.spans}
        parents = {span.parent for span in self.spans if span.parent and not span.has_remote_parent} - ids
        children = {child for span in self.spans for child in span.children} - ids
        absent = [*(("parent", each) for each in sorted(parents)), *(("child", each) for each in sorted(children))]
        return [f"the {kin} span {each if _ID.fullmatch(each) else '?'} is missing" for kin, each in absent]

    @property
    def has_agent(self) -> bool:
        """An export holds the traces of every service, most of which never call a model."""
        return any(
            span.kind != "other" or span.is_agent or span.output is not None for span in self.spans if not span.is_aside
        )


def link(spans: list[Span]) -> list[Span]:
    """The spans in order of time, each knowing its ancestors. Parents may be absent, or even form a loop."""
    spans = sorted(spans, key=lambda span: span.start)
    ids = {span.id for span in spans if span.id}
    children: dict[str, list[Span]] = defaultdict(list)
    for span in spans:
        children[span.parent].append(span)
    unvisited = [span for span in spans if span.parent not in ids]
    while unvisited:
        parent = unvisited.pop()
        recorded = parent.kind == "other" and (parent.input is not None or parent.output is not None)
        is_call = parent.kind in ("tool", "retriever")
        above = Ancestors(
            parent.ancestors.top or (parent if recorded else None),
            parent if is_call else parent.ancestors.call,
            parent.ancestors.failed or parent.error is not None,
            parent.ancestors.aside or parent.is_aside,
        )
        for child in children.pop(parent.id, []) if parent.id else []:
            child.ancestors = above
            unvisited.append(child)
    return spans


def seconds(moment: Any) -> float:
    """A time in ISO form, or counted from 1970 in any unit from seconds to nanoseconds; 0 where there is none."""
    try:
        if isinstance(moment, list) and len(moment) == 2:
            return float(moment[0]) + float(moment[1]) / 1e9
        if isinstance(moment, str) and not moment.replace(".", "", 1).isdigit():
            parsed = datetime.fromisoformat(moment)
            return (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()
        count = float(moment)
    except (TypeError, ValueError, OverflowError):
        return 0.0
    if not math.isfinite(count):
        return 0.0
    while count > 1e11:
        count /= 1000
    return count


def merged(records: list[Node], *id_fields: str) -> list[Node]:
    """One record for each id, where a step was written in several parts or listed twice."""
    by_id: dict[str | int, dict[str, Any]] = {}
    for position, record in enumerate(records):
        fields = by_id.setdefault(record.text(*id_fields) or position, {})
        fields |= {
            key: value for key, value in record.data.items() if value is not None and (value or key not in fields)
        }
    return [Node(fields) for fields in by_id.values()]
