"""OpenAI Chat: calls listed beside an assistant message's text, results in messages of their own."""

from sourcedesk.core.readers.calls import Call
from sourcedesk.core.readers.conversation import Conversation
from sourcedesk.core.readers.values import Node


def calls_in(message: Node) -> list[Call]:
    """Also reads the flat shape of LangChain and RAGAS, and the single `function_call` of older models."""
    listed = message.children("tool_calls") or message.child("additional_kwargs").children("tool_calls")
    if not listed and (
        single := message.child("function_call") or message.child("additional_kwargs").child("function_call")
    ):
        listed = [single]
    calls = []
    for entry in listed:
        function = entry.child("function", "custom") or entry
        arguments = function.get("arguments", "args", "input")
        calls.append(Call.to(function.text("name") or entry.text("function"), arguments, entry.text("id", "call_id")))
    return calls


def add_result(conversation: Conversation, message: Node) -> None:
    content, call_id = message.get("content"), message.text("tool_call_id", "call_id")
    # Some tracers list the tools on offer as messages of this role.
    if not call_id and isinstance(content, dict) and Node(content).has("function", "parameters", "input_schema"):
        return
    failed = message.word("status") == "error" or message.flag("is_error", "error")
    if not call_id and conversation.awaits(message.text("id")):
        call_id = message.text("id")
    conversation.result(call_id, content, failed, message.text("name"), None if "content" in message else "missing")


def messages_in_response(response: Node) -> list[Node]:
    """The first choice. Further ones are alternatives that the user did not see."""
    return [message for choice in response.children("choices")[:1] if (message := choice.child("message"))]
