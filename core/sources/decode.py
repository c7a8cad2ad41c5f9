"""From a tool's output, however it is wrapped, to the data in it."""

import ast
import json
import re
import warnings
from dataclasses import dataclass
from typing import Any

from sourcedesk.core.sources.grids import name_cells
from sourcedesk.core.trace import Gap

_ERROR_TEXT = re.compile(
    r"\s{0,9}(?:(?:tool |http )?(?:error|exception)\b ?(?::|\d{3}|executing|calling|occurred|-)|Traceback \(most)", re.I
)
_MCP_KEYS = frozenset({"content", "structuredContent", "isError", "is_error", "_meta", "meta", "resultType"})
_BLOCK_TYPES = frozenset({"text", "image", "audio", "resource", "resource_link"})
_DEEPEST_ENCODING = 8
_LONGEST_LITERAL = 200_000


@dataclass
class Decoded:
    data: Any = None
    is_error: bool = False
    gap: Gap | None = None


def decode_output(output: Any) -> Decoded:
    decoded = Decoded()
    decoded.data = _decode(output, decoded, 0)
    decoded.is_error = decoded.is_error or _reports_an_error(decoded.data)
    return decoded


def _decode(data: Any, found: Decoded, encodings: int) -> Any:
    if isinstance(data, str):
        parsed = _parse(data) if encodings < _DEEPEST_ENCODING else data
        return data if parsed is data else _decode(parsed, found, encodings + 1)
    if isinstance(data, list | tuple):
        if data and all(map(_is_block, data)):
            return _decode_blocks(list(data), found, encodings)
        return name_cells([_decode(item, found, encodings) for item in data])
    if not isinstance(data, dict):
        return data
    if _is_mcp_result(data):
        found.is_error = found.is_error or bool(data.get("isError") or data.get("is_error"))
        return _decode_mcp_result(data, found, encodings)
    if data.keys() <= {"contents", "_meta"} and isinstance(data.get("contents"), list):
        return _decode_blocks([{"type": "resource", "resource": item} for item in data["contents"]], found, encodings)
    return name_cells({str(key): _decode(value, found, encodings) for key, value in data.items()})


def _parse(text: str) -> Any:
    """JSON, JSON Lines or a Python literal in a string; else the string itself."""
    body = text.strip()
    if body[:1] + body[-1:] not in ("{}", "[]") and not body.startswith(('"{', '"[')):
        return text
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        pass
    try:
        return [json.loads(line) for line in body.split("\n") if line.strip()]
    except (ValueError, RecursionError):
        pass
    try:
        with warnings.catch_warnings(action="ignore"):
            literal = ast.literal_eval(body) if len(body) <= _LONGEST_LITERAL else text
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return text
    return literal if isinstance(literal, dict | list) else text


def _is_block(item: Any) -> bool:
    if not isinstance(item, dict) or not isinstance(item.get("type"), str) or item["type"] not in _BLOCK_TYPES:
        return False
    if item["type"] == "text":
        return "text" in item and item.keys() <= {"type", "text", "annotations", "_meta", "meta", "citations", "id"}
    return bool(item.keys() & {"data", "source", "resource", "uri"})


def _is_mcp_result(data: dict[str, Any]) -> bool:
    content = data.get("content")
    has_blocks = isinstance(content, list) and all(map(_is_block, content))
    return data.keys() <= _MCP_KEYS and (has_blocks or bool(data.keys() & {"structuredContent", "isError"}))


def _decode_mcp_result(result: dict[str, Any], found: Decoded, encodings: int) -> Any:
    content = _decode(result.get("content"), found, encodings)
    structured = _decode(result.get("structuredContent"), found, encodings)
    if structured is None or structured == {"result": content}:
        return content
    return structured if not content or content == structured else {"content": content, "data": structured}


def _decode_blocks(blocks: list[dict[str, Any]], found: Decoded, encodings: int) -> Any:
    parts = []
    for block in blocks:
        resource = block.get("resource")
        if block["type"] == "text":
            parts.append(_decode(block["text"], found, encodings))
        elif isinstance(resource, dict) and isinstance(resource.get("text"), str):
            text = _decode(resource["text"], found, encodings)
            parts.append({"uri": resource.get("uri"), "text": text} if len(blocks) > 1 else text)
        elif block["type"] == "resource_link":
            found.gap = found.gap or "missing"
            parts.append({key: block[key] for key in ("name", "title", "uri", "description") if block.get(key)})
        else:
            found.gap = "media"
    if all(isinstance(part, str) for part in parts):
        return "\n\n".join(parts)
    return parts[0] if len(parts) == 1 else parts


def _reports_an_error(data: Any) -> bool:
    """Many tools fail without setting a flag."""
    if isinstance(data, str):
        return bool(_ERROR_TEXT.match(data))
    if not isinstance(data, dict):
        return False
    about_the_failure = {"error", "errors", "message", "detail", "details", "code", "status", "success", "ok", "reason"}
    filled = {key.lower() for key, value in data.items() if value}
    failed = bool(filled & {"error", "errors"}) or data.get("success") is False or data.get("ok") is False
    return (failed and filled <= about_the_failure) or (len(data) == 1 and _reports_an_error(next(iter(data.values()))))
