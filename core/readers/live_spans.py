"""Reads the spans of one trace as they stand so far, for an intake that receives them in pieces."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from sourcedesk.core.errors import InputError
from sourcedesk.core.limits import Limits
from sourcedesk.core.readers.drafts import Namer
from sourcedesk.core.readers.format import Context
from sourcedesk.core.readers.formats import otel
from sourcedesk.core.readers.records import AnswerNeededError, NoContentError, NoReplyError, Record
from sourcedesk.core.readers.runs import drafts_of_run
from sourcedesk.core.readers.spans import Run
from sourcedesk.core.readers.values import Node

Problem = Literal["no_answer", "no_content", "unreadable"]


@dataclass(frozen=True)
class SpanTrace:
    records: tuple[Record, ...] = ()
    """One for each answer, and nearly always just one. The first has the trace's id as its own."""
    problem: Problem | None = None
    """Why there is no record: no agent answered, the instrumentation left out the text, or the spans are refused."""
    cause: str = ""
    missing: tuple[str, ...] = ()
    """The spans that others refer to and that are absent, a sentence for each. More may yet arrive."""


def read_spans(spans: Iterable[Mapping[str, Any]], limits: Limits | None = None) -> SpanTrace:
    """From OTLP-JSON spans of one trace, in any order and with repeats. A span may carry its `resource`."""
    context = Context(limits or Limits())
    run = _run_of(spans)
    missing = tuple(run.missing)
    if not run.has_agent:
        return SpanTrace((), "no_answer", "no span is an agent's, a model's or a tool's", missing)
    namer = Namer("spans", context.limits)
    try:
        records = tuple(namer.record(draft, run.format, "") for draft in drafts_of_run(run, context))
    except NoContentError as error:
        return SpanTrace((), "no_content", str(error), missing)
    except (NoReplyError, AnswerNeededError):
        return SpanTrace((), "no_answer", "no span holds an agent's answer", missing)
    except InputError as error:
        return SpanTrace((), "unreadable", str(error), missing)
    return SpanTrace(records, missing=missing)


def metadata_of_spans(spans: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """What each says about its session, whether or not they hold an answer."""
    run = _run_of(spans)
    return [{"trace_id": run.id}, *(span.metadata for span in run.spans)]


def _run_of(spans: Iterable[Mapping[str, Any]]) -> Run:
    return otel.run_of([Node(part) for span in spans for _, part in otel.OTEL.split(Node(dict(span)))])
