"""OpenAI Chat: calls listed beside an assistant message's text, results in messages of their own."""

from sourcedesk.core.readers.calls import Call
from sourcedesk.core.readers.conversation import Conversation
from sourcedesk.core.readers.stops import stopped
from sourcedesk.core.readers.values import Node


def calls_in(message: Node) -> list[Call]:
    """Also reads the flat shape of LangChain and RAGAS, and the single `function_call` of older models."""
    more = message.child("additional_kwargs")
    listed = message.children("tool_calls") or more.children("tool_calls") or message.children("invalid_tool_calls")
    if not listed and (single := message.child("function_call") or more.child("function_call")):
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
    error = message.child("error").text("message")
    failed = message.word("status") == "error" or message.flag("is_error", "error") or bool(error)
    if not call_id and conversation.awaits(message.text("id")):
        call_id = message.text("id")
    tool = message.text("name", "tool_name", "function")
    output = content or error if error else content
    conversation.result(call_id, output, failed, tool, None if "content" in message else "missing")


def messages_in_response(response: Node) -> list[Node]:
    """The first choice. Further ones are alternatives that the user did not see."""
    choice = next(iter(response.children("choices")), Node(None))
    if not choice.has("message", "finish_reason"):
        return []
    message = {"role": "assistant", "content": choice.get("text")} | choice.child("message").data
    return [stopped(Node(message | {"retrieved": _search_results(response)}), choice)]


def _search_results(response: Node) -> list[object]:
    """Perplexity's, in the order in which the reply numbers them."""
    found = {page.text("url"): page.data for page in response.children("search_results")}
    cited = [found.pop(url, {"url": url}) for url in response.items("citations") if isinstance(url, str)]
    return [*cited, *found.values()]


def add_retrieved(conversation: Conversation, message: Node) -> None:
    """What the provider searched for by itself. Azure lists it in the message's `context`."""
    if pages := message.children("retrieved") or message.child("context").children("citations"):
        conversation.calls.append(Call.search("search", pages, f"search_{len(conversation.calls) + 1}"))
