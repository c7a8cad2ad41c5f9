"""MLflow's spans, whose attributes are each encoded as JSON."""

from sourcedesk.core.readers.attributes import Attributes, first_text
from sourcedesk.core.readers.spans import Kind, Span
from sourcedesk.core.readers.values import unquoted

FORMAT = "mlflow"
SPAN_TYPE = "mlflow.spantype"

_KINDS: dict[str, Kind] = {"LLM": "model", "CHAT_MODEL": "model", "TOOL": "tool", "RETRIEVER": "retriever"}
_NEVER_THE_AGENT = ("EMBEDDING", "RERANKER", "GUARDRAIL", "EVALUATOR")


def describe(span: Span, attributes: Attributes) -> None:
    kind = first_text(attributes, SPAN_TYPE).strip('"').upper()
    span.kind, span.is_agent, span.is_aside = _KINDS.get(kind, "other"), kind == "AGENT", kind in _NEVER_THE_AGENT
    span.input, span.output = (
        None if (value := attributes.get(f"mlflow.span{side}")) == "null" else unquoted(value)
        for side in ("inputs", "outputs")
    )
