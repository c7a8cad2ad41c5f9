"""Claude Code: session logs and `--output-format stream-json`, with an Anthropic message on most lines."""

import re
from collections.abc import Iterator

from sourcedesk.core.readers.calls import Call
from sourcedesk.core.readers.conversation import Conversation
from sourcedesk.core.readers.format import Context, Draft, GatheredFormat
from sourcedesk.core.readers.formats import anthropic_messages
from sourcedesk.core.readers.injected import add_injected
from sourcedesk.core.readers.messages import text_of
from sourcedesk.core.readers.metadata import metadata_in
from sourcedesk.core.readers.stops import incomplete_in
from sourcedesk.core.readers.turns import add_message
from sourcedesk.core.readers.values import Node

FORMAT = "claude-code"

_SESSIONLESS_LINES = ("summary", "file-history-snapshot")
_SUB_AGENT_TOOLS = ("Task", "Agent")
_INTERRUPTED = "[Request interrupted"
_NOT_TYPED = re.compile(
    r"\s*(?:<(?:command-|local-command-|bash-|ide_|task-notification|system-reminder|user-prompt-submit-hook)"
    r"|\[Request interrupted|Caveat: The messages below)"
)
_REMINDER, _REMINDER_END = "<system-reminder>", "</system-reminder>"


def _matches(line: Node) -> bool:
    if line.word("type") in _SESSIONLESS_LINES:
        return line.has("leafUuid", "messageId")
    is_other_record = line.has("trace_id", "messages", "content") and not line.has("uuid", "operation")
    return "session_id" in line and "type" in line and not line.has("trace_id") and not is_other_record


def _split(line: Node) -> list[tuple[str, dict[str, object]]]:
    if not line.has("message", "result", "attachment") and line.word("type") != "result":
        return []
    return [(line.text("session_id"), line.without("toolUseResult"))]


def _read(lines: list[Node], context: Context) -> Iterator[Draft]:
    conversation = Conversation(context)
    conversation.metadata = metadata_in(lines[0])
    # A sub-agent's log is a file of its own in newer versions, and is then the conversation.
    has_main_thread = not all(map(_is_sub_agent, lines))
    seen: set[str] = set()
    for line in lines:
        if (uuid := line.text("uuid")) in seen:
            continue
        seen.update([uuid] if uuid else [])
        known = len(conversation.calls)
        if has_main_thread and _is_sub_agent(line):
            _add_tool_blocks(conversation, line.child("message"))
        else:
            _add_line(conversation, line)
        for call in conversation.calls[known:]:
            if call.tool in _SUB_AGENT_TOOLS and not call.server:
                call.extra["relayed"] = True
    if any(call.tool in _SUB_AGENT_TOOLS for call in conversation.calls) and not any(map(_is_sub_agent, lines)):
        conversation.warn("a sub-agent's calls are not in this file, and its report is no evidence")
    return conversation.drafts(FORMAT, lines[0].text("session_id")[:8])


def _is_sub_agent(line: Node) -> bool:
    return line.flag("isSidechain") or bool(line.get("parent_tool_use_id"))


def _add_line(conversation: Conversation, line: Node) -> None:
    message, attachment = line.child("message"), line.child("attachment")
    if file := attachment.child("content").child("file"):
        # What the user mentioned with @ is read for the model with no call.
        read = Call("Read", arguments={"file_path": file.text("filePath")})
        conversation.calls.append(read.answer(file.text("content"), gap=None if "content" in file else "media"))
    elif attachment.word("type") == "queued_command" and attachment.word("commandMode") in ("", "prompt"):
        _add_user(conversation, attachment, Node({"content": attachment.get("prompt")}))
    elif line.word("type") == "result":
        _add_outcome(conversation, line)
    elif message.word("role") == "user":
        _add_user(conversation, line, message)
    elif line.flag("isApiErrorMessage") or line.text("error"):
        conversation.stop("failed")
    elif "role" in message and message.text("model") != "<synthetic>":
        add_message(conversation, message, whole=False)


def _add_outcome(conversation: Conversation, line: Node) -> None:
    failed = line.flag("is_error") or line.word("subtype").startswith("error")
    if line.get("structured_output") is not None:
        conversation.call(Call.to("final_answer", {"answer": line.get("structured_output")}))
    elif not failed and not conversation.is_replying:
        conversation.say(line.text("result"))
        conversation.stay_silent()
    conversation.stop("failed" if failed else incomplete_in(line))
    conversation.end_turn(keep_empty=True)
    conversation.question = None


def _add_tool_blocks(conversation: Conversation, message: Node) -> bool:
    blocks = [block for block in message.children("content") if anthropic_messages.is_block(block)]
    for block in blocks:
        if isinstance(content := block.get("content"), str):
            block = Node(block.data | {"content": _without_reminder(content)})
        elif isinstance(content, list):
            output = [part for part in content if not Node(part).text("text").lstrip().startswith(_REMINDER)]
            block = Node(block.data | {"content": output or content})
        anthropic_messages.add_block(conversation, block)
    return bool(blocks)


def _add_user(conversation: Conversation, line: Node, message: Node) -> None:
    content = message.get("content")
    carried_results = _add_tool_blocks(conversation, message)
    texts = [text_of(block) for block in content] if isinstance(content, list) else [text_of(content)]
    typed = "\n".join(filter(None, map(_typed_by_user, texts)))
    origin = line.child("origin").word("kind")
    if line.flag("isMeta", "isCompactSummary", "isSynthetic"):
        conversation.end_turn()
    elif typed and origin not in ("", "human"):
        conversation.relay(origin, typed)
    elif typed:
        if not add_injected(conversation, message, [typed]):
            conversation.user(typed)
    elif any(block.word("type") == "image" for block in message.children("content")) and not carried_results:
        conversation.user("")
    elif not carried_results:
        conversation.stop("cut_off" if any(text.startswith(_INTERRUPTED) for text in texts) else None)
        conversation.end_turn()


def _typed_by_user(text: str) -> str:
    if text.lstrip().startswith(_REMINDER):
        text = text.rpartition(_REMINDER_END)[2].strip()
    if not _NOT_TYPED.match(text):
        return text
    tags = ("command-name", "command-args")
    return " ".join(text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0] for tag in tags).strip()


def _without_reminder(text: str) -> str:
    """Claude Code appends notes for the model to some results. They are not the tool's output."""
    return text.rpartition(_REMINDER)[0].rstrip() or text if text.rstrip().endswith(_REMINDER_END) else text


CLAUDE_CODE = GatheredFormat(FORMAT, _matches, _split, _read)
