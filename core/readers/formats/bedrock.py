"""Amazon Bedrock's Converse API: Anthropic's blocks, each named by its one field."""

import base64
from typing import Any

from sourcedesk.core.readers import blocks
from sourcedesk.core.readers.values import Node, without_empty

FORMAT = "bedrock-converse"

_MEDIA = ("image", "video", "audio")
_BLOCKS = ("toolUse", "toolResult", "document", "citationsContent", "guardContent", "searchResult", "reasoningContent")
_TEXT_FORMATS = ("txt", "md", "csv", "html")


def as_message(node: Node) -> Node | None:
    content = node.get("content")
    if "role" not in node or node.word("role") == "tool" or not isinstance(content, list):
        return None
    if not any("type" not in block and block.child(*_BLOCKS, *_MEDIA) for block in map(Node, content)):
        return None
    return Node(node.without("content") | {"content": [_block(Node(block)) for block in content]})


def messages_in_response(response: Node) -> list[Node]:
    message = response.child("output").child("message")
    return [message] if "role" in message else []


def _block(block: Node) -> blocks.Block:
    if use := block.child("toolUse"):
        by_bedrock = use.word("type") == "server_tool_use"
        return blocks.call(use.text("toolUseId"), use.text("name"), use.get("input"), by_bedrock)
    if result := block.child("toolResult"):
        content = [part.data if part.has("json", "text") else _block(part) for part in result.children("content")]
        failed = result.word("status") == "error"
        return {"type": "tool_result", "tool_use_id": result.text("toolUseId"), "content": content, "is_error": failed}
    if document := block.child("document"):
        known = without_empty(title=document.text("name"), context=document.text("context"))
        return {"type": "document", "source": _source(document)} | known
    if found := block.child("searchResult"):
        return found.data | {"type": "search_result"}
    if cited := block.child("citationsContent"):
        notes = [_citation(note) for note in cited.children("citations")]
        return blocks.text(_joined(cited, "content", "")) | {"citations": notes}
    if block.child(*_MEDIA) or block.child("guardContent").child("image"):
        return {"type": "image", "source": {}}
    guarded = block.child("guardContent").child("text")
    if "grounding_source" in guarded.items("qualifiers"):
        return {"type": "document", "source": {"type": "text", "data": guarded.text("text")}}
    return blocks.text(block.text("text") or guarded.text("text"))


def _source(document: Node) -> dict[str, Any]:
    source = document.child("source")
    text = source.text("text") or _joined(source, "content", "\n")
    if not text and document.word("format") in _TEXT_FORMATS:
        try:
            text = base64.b64decode(source.text("bytes"), validate=True).decode("utf-8-sig")
        except ValueError:
            return {}
    return {"type": "text", "data": text}


def _citation(note: Node) -> dict[str, Any]:
    location = note.child("location")
    return without_empty(
        title=note.text("title"),
        source=note.text("source") if location.child("searchResultLocation") else "",
        url=location.child("web").text("url"),
        document_index=location.child("documentChar", "documentPage", "documentChunk").get("documentIndex"),
        search_result_index=location.child("searchResultLocation").get("searchResultIndex"),
        cited_text=_joined(note, "sourceContent", "\n"),
    )


def _joined(holder: Node, field: str, separator: str) -> str:
    return separator.join(part.text("text") for part in holder.children(field))
