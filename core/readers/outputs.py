"""Takes the wrappings off a tool's output. Readers and the decoder share this, so every format agrees."""

import json
import re
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json

from sourcedesk.core.readers.failures import reports_failure
from sourcedesk.core.readers.python_repr import parse_repr
from sourcedesk.core.readers.values import DEEPEST_EMBEDDED, Node, as_text, decoded, fold, nests_deeper, without_empty
from sourcedesk.core.trace import Gap

MEDIA_BLOCKS = frozenset(
    {"image", "audio", "video", "image_url", "input_image", "input_audio", "input_file", "file", "blob", "binary"}
    | {"computer_screenshot"}
)
TEXT_BLOCKS = frozenset({"text", "input_text", "output_text"})
DOCUMENT_BLOCKS = frozenset({"search_result", "document"})
_BLOCKS = MEDIA_BLOCKS | TEXT_BLOCKS | DOCUMENT_BLOCKS | {"resource", "resource_link"}
_BLOCK_FIELDS = frozenset({"type", "text", "annotations", "meta", "cachecontrol", "citations", "id"})
_RESULT_FIELDS = frozenset({"content", "structuredcontent", "iserror", "meta", "resulttype", "data"})
_TYPED_VALUES = ("text", "json", "content", "error-text", "error-json")
"""How the Vercel AI SDK tags a tool's output."""

_MOST_WRAPPINGS = 8
_JSON_START = re.compile(r'\s*(?:\[\s*)?(?:\{\s*"|\[\s*")')
_REPR_START = re.compile(
    r"""\s*(?:[\[(]{0,2}\{(?:['"]|\d+: )|\[[\[(]?'|\[[\[(]-?\d|\[?[A-Z]\w{2,60}\(\w{1,60}="""
    r"""|(?:_?meta|content|page_content)=[\[{'"N])"""
)
_CUT_MARK = re.compile(
    r"^<persisted-output>|[\[(<](?:\.\.\. ?)?(?:\d[\d,]{0,15} )?(?:tool )?(?:(?:output|content|results?|response"
    r"|text|lines?|char(?:acter)?s|tokens|bytes) )?(?:was |is |are )?truncated\b"
    r"|(?:\.\.\.|…) ?truncated\W{0,5}$",
    re.IGNORECASE,
)
_LONGEST_CUT_NOTE = 300


@dataclass
class Output:
    value: Any
    is_error: bool = False
    gap: Gap | None = None


def read_output(recorded: Any) -> Output:
    """Peel off reprs, block lists and results inside results. Plain text and JSON are left as they were recorded."""
    output = Output(recorded)
    for _ in range(_MOST_WRAPPINGS):
        if not _unwrap(output):
            break
    output.is_error = output.is_error or reports_failure(output.value)
    if output.gap is None and isinstance(output.value, str) and _marked_as_cut(output.value):
        output.gap = "truncated"
    return output


def partial_json(text: str) -> Any:
    """What is whole in JSON that was cut short, or None. A number at the cut is dropped: it may have lost digits."""
    try:
        value = from_json(text.rstrip("0123456789.-"), allow_partial="trailing-strings")
    except (ValueError, TypeError):
        return None
    return None if nests_deeper(value, DEEPEST_EMBEDDED) else value


def _unwrap(output: Output) -> bool:
    value = decoded(output.value)
    if isinstance(value, str):
        return _parse_text(output)
    if isinstance(value, list):
        return _unwrap_list(output, value)
    node = Node(value)
    if "kwargs" in node and "lc" in node:
        node = node.child("kwargs")
    if "content" in node and (node.has("tool_call_id") or node.word("type") == "tool"):
        output.value = node.get("content")
        output.is_error |= node.word("status") == "error"
        return True
    if node.word("type") == "function_result" and "result" in node:  # Microsoft Agent Framework
        output.value = node.get("result")
        return True
    if "raw_output" in node and "raw_input" in node:  # LlamaIndex
        shown = node.get("content") or "\n".join(block.text("text") for block in node.children("blocks"))
        output.value = shown or node.get("raw_output")
        output.is_error |= node.flag("is_error")
        return True
    if "goto" in node and (messages := node.child("update").items("messages")):  # A LangGraph command
        output.value = messages[-1]
        return True
    if node.data.keys() == {"type", "value"} and node.word("type") in _TYPED_VALUES:
        output.value = node.get("value")
        output.is_error |= node.word("type").startswith("error")
        return True
    if node.has("content", "structuredContent") and all(fold(key) in _RESULT_FIELDS for key in node.data):
        return _unwrap_result(output, node)
    return False


def _parse_text(output: Output) -> bool:
    text = output.value
    mark = _CUT_MARK.search(text, max(0, len(text) - _LONGEST_CUT_NOTE))
    if mark and not re.search("['\"]", text[mark.start() :]):
        text = text[: mark.start()].rstrip(". \r\n…")
    if is_cut_json(text):
        output.gap = "truncated"
        if whole_part := partial_json(text):
            output.value = whole_part
            return True
    elif _REPR_START.match(text) and (parsed := parse_repr(text)) and parsed.value:
        output.value = parsed.value
        output.gap = "truncated" if parsed.cut_short else output.gap
        return True
    return False


def is_cut_json(text: str) -> bool:
    if not _JSON_START.match(text):
        return False
    try:
        json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        return error.msg.startswith("Unterminated") or (error.msg != "Extra data" and error.pos >= len(text) - 5)
    except (ValueError, RecursionError):
        pass
    return False


def _unwrap_result(output: Output, result: Node) -> bool:
    content, structured = result.get("content"), result.get("structuredContent")
    if isinstance(content, str) and content and "isError" in result:
        content = [{"type": "text", "text": content}]
    if not (is_block_list(content) if content else structured is not None or not result.get("data")):
        return False
    output.is_error |= result.flag("isError")
    if not content:
        output.value = "" if structured is None else structured
        return True
    if output.gap == "truncated" and _is_cut_copy(structured, content):
        output.gap = None
    # Structured content usually repeats the text, but may be the only place where the data is.
    elif structured is not None and not _repeats(structured, content):
        output.value = {"content": [_mcp_block(output, Node(block)) for block in content]}
        output.value["structuredContent"] = structured
        return False
    output.value = content
    return True


def _is_cut_copy(structured: Any, content: list[Any]) -> bool:
    """Whether the cut fell in the second copy of a result, which leaves the first whole."""
    copy, text = Node(structured).text("result"), Node(content[0]).text("text")
    return 0 < len(copy) < len(text) and text.startswith(copy)


def _repeats(structured: Any, content: list[Any]) -> bool:
    texts = [Node(block).text("text") for block in content]
    bare = structured["result"] if isinstance(structured, dict) and list(structured) == ["result"] else structured
    values = list(map(decoded, texts))
    return values in ([structured], [decoded(bare)], bare) or texts == [as_text(bare)]


def _unwrap_list(output: Output, items: list[Any]) -> bool:
    if not (items and Node(items[0]).has("page_content", "kwargs", "type", "text", "json")):
        return False
    blocks = [Node(item) for item in items]
    if all("page_content" in block or "page_content" in block.child("kwargs") for block in blocks):
        output.value = {"results": [document(item) for item in items]}
    elif is_block_list(items):
        if len(blocks) == 1 and blocks[0].word("type") in (*TEXT_BLOCKS, ""):
            output.value = blocks[0].get("text", "json") or ""
            return True
        if any(block.word("type") in DOCUMENT_BLOCKS for block in blocks):
            output.value = {"results": [block_document(block) for block in blocks]}
        else:
            output.value = {"content": [_mcp_block(output, block) for block in blocks]}
    return False


def is_block_list(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(map(_is_block, value))


def _is_block(item: Any) -> bool:
    """Data can have a `type` too, so a block must also have the fields that go with its type."""
    block = Node(item)
    kind = block.word("type")
    if kind in TEXT_BLOCKS or not kind:
        return block.has("text", "json") and all(
            fold(key) == "json" or fold(key) in (_BLOCK_FIELDS if kind else ("text",)) for key in block.data
        )
    payloads = ("data", "source", "resource", "uri", "image_url", "file_id", "file_data", "file_url", "input_audio")
    return kind in _BLOCKS and block.has(*payloads, "base64", "mimeType")


def _mcp_block(output: Output, block: Node) -> dict[str, Any]:
    kind = block.word("type")
    if kind in MEDIA_BLOCKS:
        output.gap = output.gap or "media"
        media_type = block.text("mimeType") or block.child("source").text("media_type")
        # The bytes cannot be checked, and would be stored again with every later answer.
        return {"type": "audio" if "audio" in kind else "image", "mimeType": media_type, "data": ""}
    if "blob" in (resource := block.child("resource")):
        output.gap = output.gap or "media"
        return {"type": kind, "resource": resource.without("blob")}
    if kind in ("resource", "resource_link"):
        return block.data
    return {"type": "text", "text": as_text(block.get("text", "json"))}


def block_document(block: Node) -> dict[str, Any]:
    """A content block as an entry of a result list."""
    source = block.child("source")
    passages = block.children("content") or source.children("content")
    text = "\n".join(passage.text("text") for passage in passages) or block.text("text") or source.text("content")
    if source.word("type") == "text":
        text = source.text("data")
    unreadable = not text and block.word("type") not in TEXT_BLOCKS
    url = block.text("source") or source.text("url")
    return without_empty(title=block.text("title"), url=url, gap="media" if unreadable else None) | {"text": text}


def document(item: Any) -> dict[str, Any]:
    """A retrieved document, in any of the usual shapes, as an entry of a result list."""
    item = decoded(item)
    if isinstance(item, str) and _REPR_START.match(item) and (parsed := parse_repr(item)):
        item = parsed.value
    node = Node(item).child("kwargs", "node") or Node(item)
    if not node.has("page_content", "content", "text"):
        return {"text": as_text(item)}
    metadata = node.child("metadata")
    origin = node.text("url", "source") or metadata.text("url", "source", "file_name", "file_path")
    is_url = "://" in origin
    return without_empty(
        id=node.text("id", "id_"),
        title=node.text("title") or metadata.text("title") or ("" if is_url else origin),
        url=origin if is_url else None,
    ) | {"text": as_text(node.get("page_content", "content", "text"))}


def _marked_as_cut(text: str) -> bool:
    return ("truncated" in text.lower() or text.startswith("<persisted")) and bool(_CUT_MARK.search(text))
