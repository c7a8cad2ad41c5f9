"""The content blocks that each provider's own are translated to."""

from typing import Any

from sourcedesk.core.trace import Gap

Block = dict[str, Any]

CALLS = ("tool_call", "tool-call")
INNER_CALL = "server_tool_call"
"""A call that is made and answered within one reply."""
RESULTS = ("tool_call_response", "tool-result", "tool-error", "server_tool_call_response", "server_tool_result")
SYSTEM = "mid_conv_system"
REJECTION = "rejection"
ACCEPTANCE = "acceptance"
"""The framework took the call of this id for the answer."""
RELAYED = "relayed"
"""A flag on a call whose output is another model's words."""
MEDIA: Block = {"type": "binary"}


def text(words: str) -> Block:
    return {"type": "text", "text": words}


def call(call_id: str, name: str, arguments: Any, inside_reply: bool = False) -> Block:
    return {"type": INNER_CALL if inside_reply else CALLS[0], "id": call_id, "name": name, "arguments": arguments}


def result(call_id: str, name: str, output: Any, failed: bool = False, gap: Gap | None = None) -> Block:
    return {"type": RESULTS[0], "id": call_id, "name": name, "response": output, "is_error": failed, "gap": gap}


def system(words: str) -> Block:
    return {"type": SYSTEM, "content": words}
