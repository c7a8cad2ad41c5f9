"""OpenTelemetry attributes, from any of their encodings to one flat dictionary."""

from collections import defaultdict
from typing import Any

from sourcedesk.core.readers.values import Node, decoded

Attributes = dict[str, Any]

_DEEPEST_NAME = 6


def read_attributes(recorded: Any) -> Attributes:
    """From OTLP's typed pairs, Jaeger's tags, a flat object, or the nested one that Phoenix exports."""
    recorded = decoded(recorded)
    if isinstance(recorded, list):
        return {pair.text("key").lower(): untyped(pair.get("value")) for pair in map(Node, recorded)}
    return flattened(recorded)


def flattened(value: Any, prefix: str = "", depth: int = _DEEPEST_NAME) -> Attributes:
    """Objects are kept whole too, since one may be a value and not a part of a name."""
    flat = {}
    for key, item in Node(value).data.items():
        flat[name := f"{prefix}{key[:200].lower()}"] = item
        if depth and isinstance(item, dict) and (prefix or "." not in key):
            flat |= flattened(item, f"{name}.", depth - 1)
    return flat


def untyped(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    typed = Node(value)
    if "arrayValue" in typed:
        return [untyped(item) for item in typed.child("arrayValue").items("values")]
    if "kvlistValue" in typed:
        return {pair.text("key"): untyped(pair.get("value")) for pair in typed.child("kvlistValue").children("values")}
    if (whole := typed.text("intValue")).lstrip("-").isdecimal() and len(whole) < 30 and whole.count("-") < 2:
        return int(whole)
    scalars = ("stringValue", "boolValue", "doubleValue", "intValue", "bytesValue")
    return typed.get(*scalars) if typed.has(*scalars) or not value else value


def first(attributes: Attributes, *names: str) -> Any:
    return next((attributes[name] for name in names if attributes.get(name) is not None), None)


def first_text(attributes: Attributes, *names: str) -> str:
    values = (attributes.get(name) for name in names)
    return next((str(value) for value in values if isinstance(value, str | int) and value != ""), "")


def indexed(attributes: Attributes, name: str) -> list[Attributes]:
    """The entries of a list that was spread over `name.0.…`, `name.1.…`, or kept whole under `name`."""
    entries: dict[int, Attributes] = defaultdict(dict)
    prefix = f"{name}."
    for key, value in attributes.items():
        if key.startswith(prefix):
            index, _, rest = key[len(prefix) :].partition(".")
            if index.isdecimal() and len(index) < 10:
                entries[int(index)][rest] = value
    whole = decoded(attributes.get(name))
    if not entries and isinstance(whole, list):
        return [flattened(entry) for entry in whole]
    return [entries[index] for index in sorted(entries)]
