"""A reply that was saved as it streamed, by OpenAI, Anthropic or Gemini. One that ends early is cut off."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from sourcedesk.core.readers.format import Context, Draft, GatheredFormat
from sourcedesk.core.readers.formats import gemini
from sourcedesk.core.readers.formats.transcripts import OPENAI_CHAT, TRANSCRIPT
from sourcedesk.core.readers.values import Node, decoded

_ANTHROPIC_EVENT = re.compile(r"(?:message|content_block)_(?:start|delta|stop)")
_CUT_OFF = "incomplete"


def _is_chunk(event: Node) -> bool:
    return event.word("object") == "chat.completion.chunk"


def _is_gemini_chunk(event: Node) -> bool:
    """A chunk looks like a whole response, and shares its id with the others."""
    return (
        "candidates" in event and "responseId" in event and not event.has("contents", "automaticFunctionCallingHistory")
    )


def _is_event(event: Node) -> bool:
    kind = event.word("type")
    return (
        _is_chunk(event)
        or _is_gemini_chunk(event)
        or kind.startswith("response.")
        or bool(_ANTHROPIC_EVENT.fullmatch(kind))
    )


def event_in(line: str) -> dict[str, Any] | None:
    """The event in a line of a server-sent event stream, or None for any other line."""
    event = Node(decoded(line.removeprefix("data:")))
    return event.data if _is_event(event) else None


def _split(event: Node) -> list[tuple[str, dict[str, Any]]]:
    if _is_chunk(event):
        return [(f"chat {event.text('id')}", event.data)] if event.items("choices") else []
    if _is_gemini_chunk(event):
        return [(f"gemini {event.text('responseId')}", event.data)]
    if event.word("type").startswith("response."):
        # The closing event repeats all that the others said.
        response = event.child("response")
        return [(f"response {response.text('id')}", event.data)] if response else []
    return [("", event.data)]


def _read(events: list[Node], context: Context) -> Iterator[Draft]:
    if _is_chunk(events[0]):
        record = _chat_response(events)
    elif _is_gemini_chunk(events[0]):
        record = gemini.joined(events).data
    elif events[-1].word("type").startswith("response."):
        ending = events[-1].word("type").removeprefix("response.")
        status = ending if ending in ("completed", "failed") else _CUT_OFF
        record = events[-1].child("response").data | {"object": "response", "status": status}
    else:
        record = {"type": "stream", "messages": list(_anthropic_messages(events)), "stop_reason": "end_turn"}
    yield from TRANSCRIPT.read(Node(record), context)


def _chat_response(chunks: list[Node]) -> dict[str, Any]:
    choices = [choice for chunk in chunks for choice in chunk.children("choices") if not choice.get("index")]
    reason = next(filter(None, (choice.text("finish_reason") for choice in choices)), _CUT_OFF)
    deltas = [choice.child("delta") for choice in choices]
    message = {
        "role": "assistant",
        "content": "".join(delta.text("content", "refusal") for delta in deltas),
        "refusal": "".join(delta.text("refusal") for delta in deltas),
        "annotations": [note for delta in deltas for note in delta.items("annotations")],
        # A chat stream never holds a call's result, so it is enough to know that one was made.
        "tool_calls": [call for delta in deltas for call in delta.items("tool_calls")][:1],
    }
    return chunks[-1].without("object") | {"choices": [{"message": message, "finish_reason": reason}]}


def _anthropic_messages(events: list[Node]) -> Iterator[dict[str, Any]]:
    reason = ""
    if events[-1].word("type") != "message_stop":
        ending = {"type": "message_delta", "delta": {"stop_reason": _CUT_OFF}}
        events = [*events, Node(ending), Node({"type": "message_stop"})]
    blocks: dict[str, Node] = {}
    deltas: dict[str, list[Node]] = defaultdict(list)
    for event in events:
        kind, index = event.word("type"), event.text("index")
        if kind == "content_block_start":
            blocks[index] = event.child("content_block")
        elif kind == "content_block_delta":
            deltas[index].append(event.child("delta"))
        elif kind == "message_delta":
            reason = event.child("delta").text("stop_reason")
        elif kind == "message_stop":
            content = [_completed(block, deltas[at]) for at, block in blocks.items()]
            yield {"role": "assistant", "content": content, "stop_reason": reason}
            blocks, deltas, reason = {}, defaultdict(list), ""


def _completed(block: Node, deltas: list[Node]) -> dict[str, Any]:
    if block.word("type") == "text":
        text = "".join(part.text("text") for part in (block, *deltas))
        return {"type": "text", "text": text, "citations": [delta.get("citation") for delta in deltas]}
    arguments = "".join(delta.text("partial_json") for delta in deltas)
    return block.data | ({"input": decoded(arguments)} if arguments else {})


STREAM = GatheredFormat(OPENAI_CHAT, _is_event, _split, _read)
