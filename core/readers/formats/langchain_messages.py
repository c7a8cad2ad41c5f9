"""LangChain messages, whose class stands in for a role."""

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
    return Node(fields.data | {"role": role or fields.word("role")})


def generated(result: Node) -> list[Node]:
    """The reply in an `LLMResult`, which lists alternatives for each prompt."""
    first = next(iter(result.items("generations")), None)
    generation = Node(first[0] if isinstance(first, list) and first else first)
    if not generation:
        return []
    return [generation.child("message") or Node({"role": "assistant", "content": generation.text("text")})]
