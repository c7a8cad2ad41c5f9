"""Feeds messages of any provider to a conversation. Tracers store them in whichever shape the framework used."""

from collections.abc import Iterable
from typing import Any

from sourcedesk.core.readers.calls import Call
from sourcedesk.core.readers.conversation import Conversation
from sourcedesk.core.readers.formats import anthropic_messages, langchain_messages, openai_chat, openai_responses
from sourcedesk.core.readers.outputs import MEDIA_BLOCKS, TEXT_BLOCKS
from sourcedesk.core.readers.stops import incomplete_in, stopped
from sourcedesk.core.readers.values import Node, as_text, decoded
from sourcedesk.core.trace import Gap

_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "agent", "bot", "chatbot"), "assistant"),
    **dict.fromkeys(("tool", "function", "ipython"), "tool"),
}
_CALL_PARTS = ("tool_call", "tool-call", "server_tool_call")
_RESULT_PARTS = ("tool_call_response", "tool-result", "server_tool_call_response")


def is_message(node: Node) -> bool:
    if "role" in node:
        return node.has("content", "parts", "blocks", "tool_calls", "function_call", "tool_call_id", "refusal")
    return openai_responses.is_item(node) or langchain_messages.as_message(node) is not None


def message_list(value: Any) -> list[Node]:
    """The messages in a value that is one or a list of them; empty for anything else."""
    value = decoded(value)
    items = value if isinstance(value, list) else [value]
    if len(items) == 1 and isinstance(items[0], list):
        items = items[0]
    nodes = [Node(_from_pair(item)) for item in items]
    return [node for node in nodes if node] if any(map(is_message, nodes[:3])) else []


def _from_pair(item: Any) -> Any:
    if isinstance(item, list) and len(item) == 2 and isinstance(item[0], str) and item[0] in _ROLES:
        return {"role": item[0], "content": item[1]}
    return item


def reply_messages(response: Node) -> list[Node]:
    """The messages in any provider's response."""
    if is_message(response):
        return [response]
    found = (
        openai_chat.messages_in_response(response)
        or langchain_messages.generated(response)
        or message_list(response.get("output", "message", "response"))
        or message_list(next(iter(response.children("candidates")), response).child("content").data)
    )
    wrappers = (response, *response.children("choices", "candidates")[:1])
    if not found or role_of(found[-1]) != "assistant":
        is_response = response.has("choices", "candidates", "prompt_feedback") or response.word("object") == "response"
        is_stopped = is_response and any(map(incomplete_in, wrappers))
        return [*found, stopped(Node({"role": "assistant", "content": ""}), *wrappers)] if is_stopped else found
    return [*found[:-1], stopped(found[-1], *reversed(wrappers))]


def role_of(message: Node) -> str:
    return _ROLES.get((langchain_messages.as_message(message) or message).word("role"), "")


def body_of(message: Node) -> Any:
    return (message.child("kwargs", "data") or message).get("content", "parts", "blocks")


def text_of(content: Any) -> str:
    """The words in a message's content, without its calls, results and reasoning."""
    return "\n".join(filter(None, map(_block_text, _blocks(content))))


def add_messages(conversation: Conversation, messages: Iterable[Node]) -> None:
    for message in messages:
        add_message(conversation, message)


def add_message(conversation: Conversation, message: Node, whole: bool = True) -> None:
    """`whole` is False where a reply may go on in the next message."""
    if "role" not in message and openai_responses.is_item(message):
        openai_responses.add_item(conversation, message)
        return
    if converted := langchain_messages.as_message(message):
        conversation.dialects.add(langchain_messages.FORMAT)
        message = converted
    role, blocks = _ROLES.get(message.word("role")), _blocks(message.get("content", "parts", "blocks"))
    if role == "assistant":
        _add_reply(conversation, message, blocks, whole)
    elif role == "system":
        conversation.system("\n".join(map(_block_text, blocks)))
    elif role == "user":
        _add_user(conversation, blocks)
    elif role == "tool" and not [
        block for block in blocks if _is_result(block) and _add_tool_block(conversation, block)
    ]:
        openai_chat.add_result(conversation, message)
    elif role is None and "role" in message and any(map(_block_text, blocks)):
        conversation.unknown_speaker(message.word("role"))


def _add_user(conversation: Conversation, blocks: list[Node]) -> None:
    text = "\n".join(filter(None, map(_block_text, blocks)))
    # A message that only carries results is the framework's doing, and no new question.
    if text.strip() or not any(map(_is_result, blocks)):
        results = [block for block in blocks if _is_result(block)]
        for block in results:
            _add_tool_block(conversation, block)
        conversation.user(text)
        blocks = [block for block in blocks if not _is_result(block)]
    for block in blocks:
        if not _add_tool_block(conversation, block) and block.word("type") in (*MEDIA_BLOCKS, "uri"):
            conversation.calls.append(Call("attachment").answer("", gap="media"))


def _add_reply(conversation: Conversation, message: Node, blocks: list[Node], whole: bool) -> None:
    listed = openai_chat.calls_in(message)
    separator = "\n\n"
    for block in blocks:
        if text := _block_text(block):
            notes = block.children("annotations") or message.children("annotations")
            cited = openai_responses.citations(conversation, text, notes)
            cited += anthropic_messages.citations(conversation, text, block.children("citations"))
            conversation.say(text if cited else _after_thinking(text), cited, separator)
            separator = ""
        # LangChain keeps the provider's own blocks beside its list of the same calls.
        elif not (listed and block.word("type") in ("tool_use", "function_call", *_CALL_PARTS)):
            _add_tool_block(conversation, block)
    if not blocks:
        conversation.say(message.text("refusal") or message.child("audio").text("transcript"))
    for call in listed:
        conversation.call(call)
    refused = message.text("refusal") or any(block.word("type") == "refusal" for block in blocks)
    incomplete = incomplete_in(message) or ("refused" if refused else None)
    if not listed and not conversation.is_replying and whole:
        conversation.stay_silent()
    if message.word("phase") == "commentary":
        conversation.drop_reply()
    elif any(block.word("type") == "output_text" for block in blocks):
        conversation.dialects.add(openai_responses.FORMAT)
    elif any(block.word("type") in ("tool_use", *_CALL_PARTS[:2]) for block in blocks) or _is_interim(message):
        conversation.drop_reply()
    elif whole and conversation.is_replying and not conversation.submitted and message.word("type") != "message":
        conversation.stop(incomplete)
        conversation.end_turn()
        return
    conversation.stop(incomplete)


def _is_interim(message: Node) -> bool:
    return message.word("stop_reason") in ("pause_turn", "tool_use")


def _after_thinking(text: str) -> str:
    """Open models print their reasoning before the reply, and chat interfaces hide it."""
    return text.partition("</think>")[2].lstrip() if text.lstrip().startswith("<think>") else text


def _add_tool_block(conversation: Conversation, block: Node) -> bool:
    """Add a call, a result or a document. The shapes are Anthropic's, OpenTelemetry's, Bedrock's and Gemini's."""
    kind = block.word("type")
    if anthropic_messages.is_block(block):
        anthropic_messages.add_block(conversation, block)
    elif use := block if kind in _CALL_PARTS else block.child("toolUse", "functionCall"):
        arguments, call_id = use.get("arguments", "args", "input"), use.text("id", "toolCallId", "toolUseId")
        conversation.call(Call.to(use.text("name", "toolName"), arguments, call_id))
    elif result := block if kind in _RESULT_PARTS else block.child("toolResult", "functionResponse"):
        fields = ("response", "result", "output", "content", "server_tool_call_response")
        call_id, failed = result.text("id", "toolCallId", "toolUseId"), result.word("status") == "error"
        gap: Gap | None = None if result.has(*fields) else "missing"
        conversation.result(call_id, result.get(*fields), failed, result.text("name", "toolName"), gap)
    elif openai_responses.is_item(block):
        openai_responses.add_item(conversation, block)
    else:
        return False
    return True


def _is_result(block: Node) -> bool:
    kind = block.word("type")
    return kind in _RESULT_PARTS or kind.endswith("tool_result") or bool(block.child("toolResult", "functionResponse"))


def _blocks(content: Any) -> list[Node]:
    if isinstance(content, str) and content.startswith("[{") and _are_blocks(inner := decoded(content)):
        content = inner
    if content is None or content == "":
        return []
    items = content if isinstance(content, list) else [content]
    return [Node(item) if _are_blocks([item]) else Node({"text": as_text(item)}) for item in items]


def _are_blocks(items: Any) -> bool:
    shapes = ("text", "toolUse", "toolResult", "functionCall", "functionResponse", "reasoningContent", "inlineData")
    return isinstance(items, list) and all(Node(item).has("type", "block_type", *shapes) for item in items)


def _block_text(block: Node) -> str:
    if block.word("type", "block_type") not in (*TEXT_BLOCKS, "refusal", "") or block.flag("thought"):
        return ""
    return block.text("text", "content", "refusal") or block.child("text").text("value")
