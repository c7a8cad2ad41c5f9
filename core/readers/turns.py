"""Feeds messages to a conversation. Tracers store them in whichever shape the framework used."""

import re
from collections.abc import Iterable
from typing import cast, get_args

from sourcedesk.core.readers import blocks as kinds
from sourcedesk.core.readers.calls import Call
from sourcedesk.core.readers.conversation import Conversation
from sourcedesk.core.readers.formats import anthropic_messages, gemini, openai_chat, openai_responses
from sourcedesk.core.readers.injected import add_injected, other_speaker
from sourcedesk.core.readers.messages import block_text, blocks_of, role_of, text_of, translated
from sourcedesk.core.readers.metadata import metadata_in
from sourcedesk.core.readers.outputs import MEDIA_BLOCKS
from sourcedesk.core.readers.stops import incomplete_in
from sourcedesk.core.readers.values import Node
from sourcedesk.core.trace import Gap

_CLIENT_CALLS = ("tool_use", "function_call", *kinds.CALLS)
_RESULT_FIELDS = ("response", "result", "output", "content", "server_tool_call_response", "error")
_THINKING_START = re.compile(r"\s*<(think|thinking)>")
_THINKING_END = re.compile(r"^</think>|</think>$", re.MULTILINE)


def add_messages(conversation: Conversation, messages: Iterable[Node]) -> None:
    for message in messages:
        add_message(conversation, message)


def add_message(conversation: Conversation, message: Node, whole: bool = True) -> None:
    """`whole` is False where a reply may go on in the next message."""
    if "role" not in message and openai_responses.is_item(message):
        openai_responses.add_item(conversation, message)
        return
    dialect, message = translated(message)
    conversation.dialects.add(dialect)
    role, blocks = role_of(message), blocks_of(message)
    if role in ("system", "user") and add_injected(conversation, message, [*filter(None, map(block_text, blocks))]):
        blocks = [block for block in blocks if _is_result(block)]
        role = "tool" if blocks else "injected"
    if role == "assistant" and (speaker := other_speaker(message, words := "".join(map(block_text, blocks)))):
        conversation.calls.append(Call.relayed(speaker, words))
    elif role == "assistant":
        _add_reply(conversation, message, blocks, whole)
    elif role == "system":
        conversation.system("\n".join(map(block_text, blocks)))
    elif role == "user":
        _add_user(conversation, blocks)
    elif role == "tool":
        if not [block for block in blocks if _is_result(block) and _add_block(conversation, block)]:
            openai_chat.add_result(conversation, message)
    elif not role and (message.has("role", "content", "text", "parts", "message") or "type" not in message):
        conversation.unread(message.word("role"))


def _add_user(conversation: Conversation, blocks: list[Node]) -> None:
    # What the framework adds to a user's message comes before the question, and is no new question by itself.
    added = [_is_result(block) or block.word("type") in (kinds.SYSTEM, kinds.REJECTION) for block in blocks]
    for block, is_added in zip(blocks, added, strict=True):
        if is_added:
            _add_block(conversation, block)
    text = "\n".join(filter(None, map(block_text, blocks)))
    if text.strip() or not any(added):
        conversation.user(text)
    for block, is_added in zip(blocks, added, strict=True):
        if not is_added and not _add_block(conversation, block) and block.word("type") in (*MEDIA_BLOCKS, "uri"):
            conversation.calls.append(Call("attachment").answer("", gap="media"))


def _add_reply(conversation: Conversation, message: Node, blocks: list[Node], whole: bool) -> None:
    listed = openai_chat.calls_in(message)
    types = [block.word("type") for block in blocks]
    openai_chat.add_retrieved(conversation, message)
    supports = gemini.add_grounding(conversation, message)
    separator, has_calls = "\n\n", bool(listed)
    for block, kind in zip(blocks, types, strict=True):
        if text := block_text(block):
            notes = block.children("annotations") or message.children("annotations")
            cited = openai_responses.citations(conversation, text, notes)
            cited += anthropic_messages.citations(conversation, text, block.children("citations"))
            cited += gemini.citations(text, supports)
            conversation.say(text if cited else _after_thinking(text), cited, separator)
            separator = ""
        elif kind == "step-start":
            separator = "\n\n"
        # LangChain keeps the provider's own blocks beside its list of the same calls.
        elif not (listed and kind in _CLIENT_CALLS):
            has_calls |= _add_block(conversation, block) and kind != "reasoning"
    if not blocks:
        conversation.say(message.text("refusal") or message.child("audio").text("transcript"))
    for call in listed:
        conversation.call(call)
    if "output_text" in types:
        conversation.dialects.add(openai_responses.FORMAT)
    conversation.metadata |= metadata_in(message) | conversation.metadata
    if _leads_to_a_call(message, types):
        conversation.drop_reply()
    elif whole and not has_calls and not conversation.is_replying:
        conversation.stay_silent()
    conversation.stop(incomplete_in(message) or ("refused" if "refusal" in types or message.text("refusal") else None))
    # The messages of the Responses API and of Claude Code follow one another within a reply.
    goes_on = not whole or "output_text" in types or message.word("type") == "message"
    if conversation.is_replying and not conversation.submitted and not goes_on:
        conversation.end_turn()


def _leads_to_a_call(message: Node, types: list[str]) -> bool:
    is_interim = message.word("stop_reason") in ("pause_turn", "tool_use") or message.word("phase") == "commentary"
    return is_interim or any(kind in _CLIENT_CALLS for kind in types)


def _after_thinking(text: str) -> str:
    """Open models print their reasoning before the reply. Some chat templates supply its opening tag themselves."""
    if opened := _THINKING_START.match(text):
        return text.partition(f"</{opened[1]}>")[2].lstrip()
    closed = _THINKING_END.search(text)
    return text[closed.end() :].lstrip() if closed and "<think>" not in text[: closed.start()] else text


def _add_block(conversation: Conversation, block: Node) -> bool:
    """Add a block other than text, and say whether it is of a known kind."""
    kind = block.word("type")
    call_id, name = block.text("toolCallId", "id"), block.text("name", "toolName")
    if kind in (*kinds.CALLS, kinds.INNER_CALL):
        extras = block.child("extras")
        arguments = block.get("arguments", "args", "input", kinds.INNER_CALL)
        call = Call.to(extras.text("tool_name") or name, arguments, call_id, extras.text("server_label"))
        if block.flag(kinds.RELAYED):
            call.extra["relayed"] = True
        conversation.call(call, inside_reply=kind == kinds.INNER_CALL)
    elif kind in kinds.RESULTS:
        denied = block.child("output").word("type") == "execution-denied"
        failed = denied or kind == "tool-error" or block.word("status") == "error" or block.flag("is_error")
        stated = cast(Gap, block.text("gap")) if block.text("gap") in get_args(Gap) else None
        conversation.result(
            call_id, block.get(*_RESULT_FIELDS), failed, name, stated if block.has(*_RESULT_FIELDS) else "missing"
        )
    elif kind == kinds.SYSTEM:
        # Some frameworks repeat their instructions in every request.
        if {"role": "system", "content": (text := text_of(block.get("content")))} not in conversation.messages:
            conversation.system(text)
    elif kind == kinds.REJECTION:
        conversation.reject_reply()
    elif kind == kinds.ACCEPTANCE:
        conversation.accept_call(call_id, name)
    elif anthropic_messages.is_block(block):
        anthropic_messages.add_block(conversation, block)
    elif openai_responses.is_item(block):
        openai_responses.add_item(conversation, block)
    else:
        return False
    return True


def _is_result(block: Node) -> bool:
    return (kind := block.word("type")) in (*kinds.RESULTS, kinds.ACCEPTANCE) or kind.endswith("tool_result")
