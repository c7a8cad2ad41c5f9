"""Gemini: contents made of parts, each named by its one field, and grounding beside the reply."""

from sourcedesk.core.readers import blocks
from sourcedesk.core.readers.calls import Call
from sourcedesk.core.readers.conversation import Conversation
from sourcedesk.core.readers.reply import Cited
from sourcedesk.core.readers.stops import incomplete_for
from sourcedesk.core.readers.values import Node, fold, without_empty

FORMAT = "gemini"

UNSEEN_RESULTS = ("google_search", "google_search_web", "google_search_image", "url_context")
"""The tools that Gemini runs itself, and of which it returns only addresses or suggestions."""

_ENDS_WELL = ("", "stop", "finish_reason_unspecified", "0", "1")
"""The older SDK gives reasons and outcomes as numbers."""
_CODE_TOOL = "code_execution"
_MEDIA = ("inlineData", "fileData")
_CALLS = ("functionCall", "functionResponse", "executableCode", "codeExecutionResult", "toolCall", "toolResponse")
_PARTS = ("text", *_CALLS, *_MEDIA)

Support = tuple[Node, str]
"""A segment of the reply, and the id of a source that Gemini credits for it."""


def as_message(node: Node) -> Node | None:
    field = "parts" if "parts" in node else "content"
    parts = [Node(part) for part in listed] if isinstance(listed := node.get(field), list) else []
    # Tracers keep Gemini's parts under `content` too, where text alone could be anyone's.
    if not any("type" not in part and part.has(*_PARTS[field == "content" :]) for part in parts):
        return None
    if field == "content" and "role" not in node:
        return None
    content = [block for part in parts for block in _blocks(part)]
    return Node(node.without(field) | {"role": node.text("role") or "user", "content": content})


def _blocks(part: Node) -> list[blocks.Block]:
    if call := part.child("functionCall"):
        # This is how ADK calls an agent that is given as a tool.
        asks_an_agent = list(call.child("args").data) == ["request"] and " " in call.child("args").text("request")
        return [blocks.call(call.text("id"), call.text("name"), call.get("args")) | {blocks.RELAYED: asks_an_agent}]
    if call := part.child("toolCall"):
        return [blocks.call(call.text("id"), call.word("toolType"), call.get("args"), inside_reply=True)]
    if result := part.child("toolResponse"):
        tool = result.word("toolType")
        output = None if tool in UNSEEN_RESULTS else result.get("response")
        return [blocks.result(result.text("id"), tool, output, gap=None if output else "missing")]
    if result := part.child("functionResponse"):
        output = result.get("response")
        gap = "missing" if output is None else "media" if result.items("parts") else None
        return [blocks.result(result.text("id"), result.text("name"), output) | {"gap": gap}]
    if code := part.child("executableCode"):
        return [blocks.call(code.text("id"), _CODE_TOOL, {"code": code.text("code")}, inside_reply=True)]
    if ran := part.child("codeExecutionResult"):
        failed = not ran.word("outcome").endswith(("ok", "1"))
        return [blocks.result(ran.text("id"), _CODE_TOOL, ran.text("output"), failed)]
    if part.child(*_MEDIA):
        return [blocks.MEDIA]
    return [blocks.text(part.text("text"))] if part.text("text") and not part.flag("thought") else []


def messages_in_response(response: Node) -> list[Node]:
    """The first candidate. A prompt that was blocked has none."""
    candidate = next(iter(response.children("candidates")), Node(None))
    if candidate.has("content", "finishReason") and not isinstance(candidate.get("content"), str):
        return [reply_in(candidate)]
    is_adk_response = "parts" in response.child("content") and response.child("content").word("role") != "user"
    return [reply_in(response)] if is_adk_response or response.child("promptFeedback").text("blockReason") else []


def joined(chunks: list[Node]) -> Node:
    """The response that the chunks of a stream make. It is cut off unless one of them says why it ended."""
    candidates = [candidate for chunk in chunks for candidate in chunk.children("candidates")[:1]]
    if not candidates:
        return Node(None)
    parts = [part for candidate in candidates for part in candidate.child("content").items("parts")]
    beside = {fold(key): value for candidate in candidates for key, value in candidate.data.items() if value}
    whole = {fold("finishReason"): "incomplete"} | beside | {"content": {"parts": parts}}
    return Node(chunks[-1].without("candidates") | {"candidates": [whole]})


def reply_in(holder: Node) -> Node:
    """The reply in a candidate or an ADK event, with what stands beside it."""
    reason = holder.word("errorCode", "finishReason").rpartition(".")[2]
    # Gemini keeps adding reasons, and every one but `STOP` leaves the reply unfinished.
    has_failed = (reason not in _ENDS_WELL or holder.text("errorMessage")) and not incomplete_for(reason)
    beside = without_empty(
        finish_reason="error" if has_failed else reason,
        groundingMetadata=holder.get("groundingMetadata"),
        urlContextMetadata=holder.get("urlContextMetadata"),
    )
    return Node({"role": "model", "parts": holder.child("content").items("parts") or [{"text": ""}]} | beside)


def add_grounding(conversation: Conversation, message: Node) -> list[Support]:
    """Add what Gemini retrieved by itself. The text of a web page is never returned."""
    for page in message.child("urlContextMetadata").children("urlMetadata"):
        conversation.calls.append(Call("url_context", extra=without_empty(url=page.text("retrievedUrl"))))
    grounding = message.child("groundingMetadata")
    chunks = [chunk.child("retrievedContext", "web", "maps") for chunk in grounding.children("groundingChunks")]
    if not chunks:
        return []
    queries = grounding.items("webSearchQueries", "retrievalQueries")
    call = Call.search("grounding", chunks, f"grounding_{len(conversation.calls) + 1}")
    call.arguments = {"queries": queries} if queries else None
    conversation.calls.append(call)
    return [
        (support.child("segment"), f"{call.id}#{index + 1}")
        for support in grounding.children("groundingSupports")
        for index in support.items("groundingChunkIndices")
        if isinstance(index, int) and 0 <= index < len(chunks)
    ]


def citations(text: str, supports: list[Support]) -> list[Cited]:
    """A segment's offsets count bytes of UTF-8. Its own text, where it is given, also shows which part it is in."""
    cited = []
    encoded = text.encode(errors="replace") if supports else b""
    for segment, source in supports:
        start, end = (
            len(encoded[:offset].decode(errors="ignore")) if isinstance(offset := segment.get(key), int) else 0
            for key in ("startIndex", "endIndex")
        )
        if (words := segment.text("text")) and text[start:end] != words:
            start, end = (at := text.find(words)), at + len(words)
        cited.append((start, end, source))
    return cited
