"""The UI messages of Vercel's AI SDK, in which one part holds a call together with its result."""

from sourcedesk.core.readers import blocks
from sourcedesk.core.readers.values import Node, without_empty

FORMAT = "vercel-ui"

_OWN_PARTS = ("step-start", "dynamic-tool", "tool-invocation", "source-url", "source-document", "source")
_FAILED = ("output-error", "output-denied")


def as_message(node: Node) -> Node | None:
    if "role" not in node or not node.has("parts", "toolInvocations"):
        return None
    # Up to version 4, the text is also in `content`, and the calls may be in a list of their own.
    parts = node.children("parts") or [
        *(Node({"type": "tool-invocation", "toolInvocation": each}) for each in node.items("toolInvocations")),
        Node(blocks.text(node.text("content"))),
    ]
    if not any(part.word("type") in _OWN_PARTS or "state" in part for part in parts):
        return None
    is_streaming = any(part.word("state") == "streaming" for part in parts)
    reason = "streaming" if is_streaming else node.child("metadata").get("finishReason")
    content = [block for part in parts for block in _blocks(part)]
    pages = [part.child("source").data or part.data for part in parts if part.word("type").startswith("source")]
    beside = without_empty(finish_reason=reason, retrieved=pages, metadata=node.get("metadata"))
    return Node({"role": node.get("role"), "content": content} | beside)


def _blocks(part: Node) -> list[blocks.Block]:
    kind = part.word("type")
    if not kind.startswith("tool-") and kind != "dynamic-tool":
        return [part.data]
    use = part.child("toolInvocation") or part
    call_id, state = use.text("toolCallId"), use.word("state")
    name = use.text("toolName") or part.text("type")[len("tool-") :]
    call = blocks.call(call_id, name, use.get("input", "args", "rawInput"), inside_reply=True)
    if state in _FAILED:
        return [call, blocks.result(call_id, name, use.text("errorText") or "The call was denied.", failed=True)]
    if state in ("output-available", "result"):
        gap = "truncated" if use.flag("preliminary") else None
        # A tool that runs a sub-agent returns that agent's own message.
        call[blocks.RELAYED] = use.child("output").word("role") == "assistant" and "parts" in use.child("output")
        return [call, blocks.result(call_id, name, use.get("output", "result")) | {"gap": gap}]
    return [call]
