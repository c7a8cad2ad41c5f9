"""Why a model stopped, in each provider's words."""

from sourcedesk.core.readers.values import Node, fold
from sourcedesk.core.trace import Incomplete

_REASONS: dict[Incomplete, str] = {
    "cut_off": "length max_tokens max_output_tokens max_completion_tokens model_length max_messages token_limit"
    " model_context_window_exceeded incomplete in_progress streaming suspended interrupted abort aborted"
    " cancelled canceled queued continuation requires_continuation budget_exceeded compaction",
    "filtered": "content_filter content_filtered guardrail_intervened safety recitation language blocklist spii"
    " prohibited_content image_safety image_prohibited_content image_recitation model_armor error_toxic sensitive"
    " escalation pup_limited_disabled",
    "refused": "refusal",
    "failed": "error failed timeout error_limit insufficient_system_resource malformed_function_call"
    " unexpected_tool_call too_many_tool_calls missing_thought_signature malformed_response malformed_model_output"
    " malformed_tool_use server_timeout schema_enforcement_failed",
}
_INCOMPLETE = {fold(reason): kind for kind, reasons in _REASONS.items() for reason in reasons.split()}
_FIELDS = ("finish_reason", "stop_reason", "done_reason", "status")
_NESTED_IN = ("response_metadata", "generation_info")


def incomplete_for(reason: str) -> Incomplete | None:
    """Python's SDKs may print a reason with its class, as in `FinishReason.MAX_TOKENS`."""
    return _INCOMPLETE.get(fold(reason.rpartition(".")[2]))


def incomplete_in(node: Node) -> Incomplete | None:
    """What a message, a choice or a response says of its own end. None where it is whole, or does not say."""
    for holder in (node, *(node.child(key) for key in _NESTED_IN if key in node)):
        reasons = (holder.child("incomplete_details").text("reason"), *map(holder.text, _FIELDS))
        if found := next(filter(None, map(incomplete_for, reasons)), None):
            return found
    if node.child("prompt_feedback").text("block_reason"):
        return "filtered"
    if node.get("done") is False and node.has("model"):  # One chunk of an Ollama stream.
        return "cut_off"
    return None


def stopped(message: Node, *wrappers: Node) -> Node:
    """The message, with the reason for stopping that the choice or response around it gives."""
    found = next(filter(None, map(incomplete_in, wrappers)), None)
    if not found:
        return message
    reason = {"finish_reason": _REASONS[found].split()[0]}
    inner = next((key for key in ("kwargs", "data") if message.child(key)), None)  # LangChain's serialised forms.
    return Node(message.data | ({inner: message.child(inner).data | reason} if inner else reason))
