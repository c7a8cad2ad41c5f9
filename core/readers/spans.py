"""The steps of a run as every tracer records them, and how they relate."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

from sourcedesk.core.readers.calls import Call
from sourcedesk.core.readers.outputs import document
from sourcedesk.core.readers.values import Node, decoded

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
    has_remote_parent: bool = False
    """Its parent is in another service, whose spans may never be sent here."""
    ancestors: "Ancestors" = field(default_factory=lambda: Ancestors())

    @property
    def finish(self) -> float:
        return self.end or math.inf

    def as_call(self) -> Call:
        call = Call.to(self.name, self.input, self.call_id, self.server)
        if self.output is not None:
            call.answer(self._documents() if self.kind == "retriever" else self.output, self.error is not None)
        elif self.error is not None:
            call.answer(self.error, is_error=True)
        return call

    def _documents(self) -> Any:
        output = decoded(self.output)
        listed = output if isinstance(output, list) else Node(output).get("documents", "output", "nodes")
        return {"results": [document(item) for item in listed]} if isinstance(listed, list) else self.output


@dataclass(frozen=True)
class Ancestors:
    top: Span | None = None
    """The outermost span above that recorded an input or an output."""
    call: Span | None = None
    """The nearest tool or retriever above."""


@dataclass
class Run:
    spans: list[Span]
    format: str
    id: str

    @property
    def has_agent(self) -> bool:
        """An export holds the traces of every service, most of which never call a model."""
        return any(span.kind != "other" or span.is_agent or span.output is not None for span in self.spans)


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
            parent.ancestors.top or (parent if recorded else None), parent if is_call else parent.ancestors.call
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
