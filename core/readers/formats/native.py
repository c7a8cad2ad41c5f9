"""Sourcedesk's own format."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from sourcedesk.core.errors import InputError
from sourcedesk.core.readers.format import Context, Draft, Format
from sourcedesk.core.readers.stops import incomplete_for
from sourcedesk.core.readers.values import Node, decoded, fold
from sourcedesk.core.trace import Citation, Label, Message, ToolCall, Trace

_LISTS: dict[str, type[BaseModel]] = {
    "conversation": Message,
    "tool_calls": ToolCall,
    "citations": Citation,
    "labels": Label,
}
_MODELS: tuple[type[BaseModel], ...] = (Trace, *_LISTS.values())
_FIELDS = {model: frozenset(model.model_fields) for model in _MODELS}
_SPELLINGS = {model: {fold(name): name for name in fields} for model, fields in _FIELDS.items()}


def _respell(data: Any, model: type[BaseModel]) -> Any:
    if not isinstance(data, dict) or data.keys() <= _FIELDS[model]:
        return data
    respelled = {}
    for key, value in data.items():
        name = _SPELLINGS[model].get(fold(key), key)
        if name != key and (name in data or name in respelled):
            raise InputError(f"{name}: the field is given twice, in different spellings")
        respelled[name] = value
    return respelled


def _read(record: Node, context: Context) -> Iterator[Draft]:
    fields = dict(_respell(record.data, Trace))
    # Tables and data frames hold the nested fields as JSON text.
    if "metadata" in fields:
        fields["metadata"] = decoded(fields["metadata"])
    for name, model in _LISTS.items():
        if isinstance(items := decoded(fields.get(name)), list):
            fields[name] = [_respell(item, model) for item in items]
    if incomplete := incomplete_for(record.text("finish_reason", "stop_reason")):
        fields["incomplete"] = fields.get("incomplete") or incomplete
    unread = [key for key, value in fields.items() if key not in _FIELDS[Trace] and isinstance(value, list) and value]
    warnings = []
    if unread and not fields.get("tool_calls"):
        warnings.append(f"there are no tool_calls, and the list {unread[0][:40]!r} is not read as evidence")
    yield Draft(fields, warnings)


def _matches(record: Node) -> bool:
    if "answer" in record:
        return record.has("tool_calls", "conversation")
    # With its answer missing, a native trace must be refused and not read as a transcript of the earlier turns.
    if record.has("role", "type", "messages", "run_type", "user_input"):
        return False
    return "tool_calls" in record or ("question" in record and "conversation" in record)


NATIVE = Format("native", _matches, _read)

# Tried after every other format, since many of them have a field called `answer` or `question` too.
PARTLY_NATIVE = Format("native", lambda record: record.has("answer", "question", "tool_calls"), _read)
