"""LangChain messages, whose class stands in for a role."""

from typing import Any

from sourcedesk.core.readers import blocks
from sourcedesk.core.readers.stops import stopped
from sourcedesk.core.readers.values import Node

FORMAT = "langchain-messages"

_ROLES = {"human": "user", "ai": "assistant", "system": "system", "tool": "tool", "function": "tool", "chat": ""}


def as_message(node: Node) -> Node | None:
    """The message with a `role`, from its flat form, `messages_to_dict` or `dumpd`; None for anything else."""
    kind, fields = node.word("type"), node
    if kind == "constructor" and (path := node.items("id")):
        kind, fields = str(path[-1]).lower(), node.child("kwargs")
    elif "content" not in node:
        fields = node.child("data")
    role = _ROLES.get(kind.removesuffix("chunk").removesuffix("message"))
    if role is None or not fields.has("content", "tool_calls"):
        return None
    converted: dict[str, Any] = {"role": role or fields.word("role")}
    if role == "tool" and fields.get("artifact"):
        converted["content"] = _with_artifact(fields.get("content"), fields.get("artifact"))
    elif role == "assistant" and isinstance(content := fields.get("content"), list):
        converted["content"] = [
            Node(block).get("value") if Node(block).word("type") == "non_standard" else block for block in content
        ]
    return Node(fields.without("type", "artifact", *converted) | converted)


def _with_artifact(content: Any, artifact: Any) -> Any:
    """An artifact holds the data behind a tool's text: an MCP server's structured content, or retrieved documents."""
    data = Node(artifact).get("structured_content") or artifact
    if not content:
        return data
    if not isinstance(data, dict | list):
        return content
    pages = [Node(item).child("kwargs") or Node(item) for item in data] if isinstance(data, list) else []
    if pages and all(page.text("page_content") and page.text("page_content") in str(content) for page in pages):
        return data
    return {"content": content if isinstance(content, list) else [blocks.text(content)], "structuredContent": data}


def generated(result: Node) -> list[Node]:
    """The reply in an `LLMResult`, which lists alternatives for each prompt."""
    first = next(iter(result.items("generations")), None)
    generation = Node(first[0] if isinstance(first, list) and first else first)
    if not generation:
        return []
    message = generation.child("message") or Node({"role": "assistant", "content": generation.text("text")})
    return [stopped(message, generation)]
