"""Pydantic AI's message history: requests and responses made of parts."""

from sourcedesk.core.readers import blocks
from sourcedesk.core.readers.values import Node

FORMAT = "pydantic-ai"

_ROLES = {"request": "user", "response": "assistant"}
_ACCEPTED = "Final result processed."
_TEXT_ITEMS = ("text-content", "structured-content")


def as_message(node: Node) -> Node | None:
    role = _ROLES.get(node.word("kind"))
    if role is None or "parts" not in node:
        return None
    content = [blocks.system(node.text("instructions"))] if node.text("instructions") else []
    content += [block for part in node.children("parts") for block in _blocks(part)]
    fields = {"role": role, "content": content, "status": node.get("state"), "model": node.get("model_name")}
    return Node(fields | {key: node.get(key) for key in ("finish_reason", "conversation_id", "metadata")})


def _blocks(part: Node) -> list[blocks.Block]:
    kind, content = part.word("part_kind"), part.get("content")
    call_id, tool = part.text("tool_call_id"), part.text("tool_name")
    if kind in ("user-prompt", "text"):
        items = content if isinstance(content, list) else [content or ""]
        return [_user_content(item) for item in items if Node(item).word("kind") != "cache-point"]
    if kind == "speech":
        return [blocks.text(part.text("transcript"))]
    if kind in ("system-prompt", "instruction"):
        return [blocks.system(part.text("content"))]
    if kind in ("tool-call", "builtin-tool-call"):
        return [blocks.call(call_id, tool, part.get("args"), inside_reply=kind != "tool-call")]
    if kind == "tool-return" and content == _ACCEPTED:
        return [{"type": blocks.ACCEPTANCE, "id": call_id, "name": tool}]
    if kind in ("tool-return", "builtin-tool-return"):
        return [blocks.result(call_id, tool, content, failed=part.word("outcome") not in ("", "success"))]
    if kind in ("retry-prompt", "retry-feedback"):
        return [blocks.result(call_id, tool, content, failed=True) if tool else {"type": blocks.REJECTION}]
    return []


def _user_content(item: object) -> blocks.Block:
    if isinstance(item, str):
        return blocks.text(item)
    return blocks.text(Node(item).text("content")) if Node(item).word("kind") in _TEXT_ITEMS else blocks.MEDIA
