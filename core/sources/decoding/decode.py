"""From a tool's output, however it is wrapped and written, to the data in it."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sourcedesk.core.pacing import checkpoint
from sourcedesk.core.readers.failures import reports_failure
from sourcedesk.core.readers.outputs import is_block_list, read_output
from sourcedesk.core.readers.values import decoded
from sourcedesk.core.sources.decoding.grids import name_cells
from sourcedesk.core.sources.decoding.layout import lay_out
from sourcedesk.core.sources.decoding.markup import parse_markup
from sourcedesk.core.sources.decoding.noise import is_binary
from sourcedesk.core.sources.decoding.yaml_data import parse_yaml
from sourcedesk.core.trace import Gap

_DEEPEST = 120
"""Below this, data stays as it is and strings are not opened, which bounds the recursion."""
_MAY_HOLD_DATA = re.compile(r"[\n<{\[=]")
_FENCE = re.compile(r"^```[\w-]*[ \t]*\r?\n((?:(?!```).*\n)*+)```[ \t\r]*$", re.MULTILINE)
_OPENING = re.compile(r"""(?:^|: )[ \t]{0,8}(?=\[?\s{0,20}\{\s{0,40}["']|\[\(|<\?xml)""", re.MULTILINE)
_LONGEST_PREAMBLE = 400


@dataclass
class Decoded:
    data: Any = None
    is_error: bool = False
    gap: Gap | None = None


def decode_output(output: Any) -> Decoded:
    peeled = read_output(output)
    found = Decoded(gap=peeled.gap)
    found.data = _open(peeled.value, found, 0)
    found.is_error = peeled.is_error or reports_failure(found.data)
    return found


def _decode(data: Any, found: Decoded, depth: int) -> Any:
    """A value inside an output. It may be a whole result, whose failure is not that of the call."""
    checkpoint()
    if depth > _DEEPEST or (isinstance(data, str) and not _MAY_HOLD_DATA.search(data)):
        return data
    if not (isinstance(data, str | list) or (isinstance(data, dict) and "content" in data)):
        return _open(data, found, depth)
    peeled = read_output(data)
    found.gap = found.gap or peeled.gap
    inner = _open(peeled.value, found, depth)
    return {"error": inner} if peeled.is_error and not reports_failure(inner) else inner


def _open(data: Any, found: Decoded, depth: int) -> Any:
    if isinstance(data, str):
        return _open_text(data, found, depth + 1)
    if isinstance(data, list | tuple):
        return name_cells([_decode(item, found, depth + 1) for item in data])
    if not isinstance(data, dict):
        return data
    if data.keys() <= {"content", "structuredContent"} and is_block_list(data.get("content")):
        content = _open_blocks(data["content"], found, depth + 1)
        structured = _decode(data.get("structuredContent"), found, depth + 1)
        if structured is None or lay_out(structured) in (lay_out(content), lay_out({"result": content})):
            return content
        return {"content": content, "data": structured} if content else structured
    if data.keys() <= {"contents", "_meta"} and isinstance(data.get("contents"), list):
        return _open_blocks([{"type": "resource", "resource": item} for item in data["contents"]], found, depth + 1)
    return name_cells({str(key): _decode(value, found, depth + 1) for key, value in data.items()})


def _open_blocks(blocks: list[dict[str, Any]], found: Decoded, depth: int) -> Any:
    parts = []
    for block in blocks:
        resource = block.get("resource")
        if "text" in block:
            parts.append(_decode(block["text"], found, depth))
        elif isinstance(resource, dict) and isinstance(resource.get("text"), str):
            text = _decode(resource["text"], found, depth)
            parts.append({"uri": resource.get("uri"), "text": text} if len(blocks) > 1 else text)
        elif block.get("type") == "resource_link":
            found.gap = found.gap or "missing"
            parts.append({key: block[key] for key in ("name", "title", "uri", "description") if block.get(key)})
        else:
            found.gap = "media"
    if all(isinstance(part, str) for part in parts):
        return "\n\n".join(parts)
    return parts[0] if len(parts) == 1 else parts


def _open_text(text: str, found: Decoded, depth: int) -> Any:
    if is_binary(text):
        return text
    if (data := decoded(text)) is not text or (data := parse_yaml(text)) is not None:
        return _open(data, found, depth)
    if not text.lstrip().startswith("<") and (parts := _embedded_data(text, found, depth)):
        return parts[0] if len(parts) == 1 else parts
    if markup := parse_markup(text):
        found.gap = found.gap or ("truncated" if markup.cut_short else None)
        return markup.value if isinstance(markup.value, str) else _open(markup.value, found, depth)
    return text


def _embedded_data(text: str, found: Decoded, depth: int) -> list[Any]:
    """Data in code fences, after a preamble, or one value a line. Each keeps the words that lead up to it."""
    parts: list[Any] = []
    at = words = 0
    within = Decoded()
    for start, end, body in list(_fenced(text)) or _unfenced(text):
        data = _decode(body, within, depth + 8)
        if isinstance(data, dict | list):
            parts.append(_with_note(data, text[at:start].strip()))
            at, words = end, words + start - at
    # A document with an example in it is still a document.
    if not parts or words + len(text) - at > max(_LONGEST_PREAMBLE, len(text) // 2):
        return []
    found.gap = found.gap or within.gap
    if closing := text[at:].strip():
        return [_with_note(parts[0] if len(parts) == 1 else parts, closing, "closing note")]
    return parts


def _fenced(text: str) -> Iterator[tuple[int, int, str]]:
    return ((*fence.span(), fence[1]) for fence in _FENCE.finditer(text if "```" in text else ""))


def _unfenced(text: str) -> Iterator[tuple[int, int, str]]:
    at = 0
    while (opening := _OPENING.search(text, at)) and opening.start() - at <= _LONGEST_PREAMBLE:
        start = opening.end()
        try:
            at = json.JSONDecoder(strict=False).raw_decode(text, start)[1]
        except (ValueError, RecursionError):
            at = len(text)  # It may be a repr, or cut short.
        if at - start < len(text):
            yield start, at, text[start:at]


def _with_note(data: Any, note: str, key: str = "note") -> Any:
    if not note:
        return data
    fields = data if isinstance(data, dict) and key not in data else {"data": data}
    return {key: note} | fields if key == "note" else fields | {key: note}
