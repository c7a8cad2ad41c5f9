"""Recognises the messages of any provider, and puts them in one shape: a role and a list of blocks."""

from typing import Any

from sourcedesk.core.readers.formats import (
    bedrock,
    gemini,
    langchain_messages,
    openai_chat,
    openai_responses,
    pydantic_ai,
    vercel,
)
from sourcedesk.core.readers.outputs import TEXT_BLOCKS
from sourcedesk.core.readers.stops import incomplete_in, stopped
from sourcedesk.core.readers.values import Node, as_text, decoded

_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "agent", "bot", "chatbot"), "assistant"),
    **dict.fromkeys(("tool", "function", "ipython"), "tool"),
    # In its prompts, smolagents retells as text the calls that its spans record.
    **dict.fromkeys(("tool-call", "tool-response"), "retold"),
}
_MESSAGE_DIALECTS = (
    (langchain_messages.FORMAT, langchain_messages.as_message),
    (pydantic_ai.FORMAT, pydantic_ai.as_message),
    (vercel.FORMAT, vercel.as_message),
    (gemini.FORMAT, gemini.as_message),
    (bedrock.FORMAT, bedrock.as_message),
)
_BODIES = ("content", "parts", "blocks", "text")


def translated(message: Node) -> tuple[str, Node]:
    """The name of the message's format, where its shape shows it, and the message in the shared shape."""
    for name, as_message in _MESSAGE_DIALECTS:
        if converted := as_message(message):
            return name, converted
    return "", message


def is_message(node: Node) -> bool:
    if "role" in node:
        return len(node.data) == 1 or node.has(
            *_BODIES, "tool_calls", "function_call", "tool_call_id", "refusal", "audio"
        )
    return openai_responses.is_item(node) or bool(translated(node)[0])


def message_list(value: Any) -> list[Node]:
    """The messages in a value that is one or a list of them; empty for anything else."""
    value = decoded(value)
    items = value if isinstance(value, list) else [value]
    if len(items) == 1 and isinstance(items[0], list):
        items = items[0]
    return [Node(_as_object(item)) for item in items] if any(is_message(Node(_as_object(x))) for x in items[:3]) else []


def _as_object(item: Any) -> Any:
    if isinstance(item, list) and len(item) == 2 and isinstance(item[0], str) and item[0] in _ROLES:
        return {"role": item[0], "content": item[1]}
    return item if isinstance(item, dict) and item else {"content": as_text(item)}


def reply_messages(response: Node) -> list[Node]:
    """The messages in any provider's response. One that holds no reply has an empty one."""
    if is_message(response):
        return [response]
    found = (
        openai_chat.messages_in_response(response)
        or langchain_messages.generated(response)
        or gemini.messages_in_response(response)
        or bedrock.messages_in_response(response)
        or message_list(response.get("output", "message", "response"))
    )
    if found and role_of(found[-1]) == "assistant":
        return [*found[:-1], stopped(found[-1], response)]
    is_response = response.word("object") in ("response", "chat.completion")
    if (is_response and not found) or ((is_response or found) and incomplete_in(response)):
        return [*found, stopped(Node({"role": "assistant", "content": ""}), response)]
    return found


def role_of(message: Node) -> str:
    return _ROLES.get(translated(message)[1].word("role"), "")


def words_of(message: Node) -> str:
    return text_of(translated(message)[1].get(*_BODIES))


def text_of(content: Any) -> str:
    """The words in a message's content, without its calls, results and reasoning."""
    return "\n".join(filter(None, map(block_text, _blocks(content))))


def blocks_of(message: Node) -> list[Node]:
    return _blocks(message.get(*_BODIES))


def block_text(block: Node) -> str:
    if block.word("type", "block_type") not in (*TEXT_BLOCKS, "refusal", "") or block.flag("thought"):
        return ""
    return block.text("text", "content", "refusal") or block.child("text").text("value")


def _blocks(content: Any) -> list[Node]:
    if isinstance(content, str) and content.startswith("[{") and _are_blocks(inner := decoded(content)):
        content = inner
    if content is None or content == "":
        return []
    items = content if isinstance(content, list) else [content]
    return [Node(item) if _are_blocks([item]) else Node({"text": as_text(item)}) for item in items]


def _are_blocks(items: Any) -> bool:
    return isinstance(items, list) and all(Node(item).has("type", "block_type", "text", "cachePoint") for item in items)
