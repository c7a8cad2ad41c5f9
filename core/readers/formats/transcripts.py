"""Records that hold a conversation: a list of messages, a request with its response, or a response alone."""

from collections.abc import Iterator
from typing import Any

from sourcedesk.core.readers.conversation import Conversation
from sourcedesk.core.readers.format import Context, Draft, Format, GatheredFormat
from sourcedesk.core.readers.formats import (
    anthropic_messages,
    bedrock,
    gemini,
    langchain_messages,
    openai_responses,
    pydantic_ai,
    vercel,
)
from sourcedesk.core.readers.messages import is_message, message_list, reply_messages, role_of, text_of, words_of
from sourcedesk.core.readers.metadata import metadata_in
from sourcedesk.core.readers.records import NoReplyError
from sourcedesk.core.readers.stops import incomplete_in, stopped
from sourcedesk.core.readers.turns import add_messages
from sourcedesk.core.readers.values import Node, as_text, without_empty

OPENAI_CHAT = "openai-chat"

_DIALECTS = (
    langchain_messages.FORMAT,
    pydantic_ai.FORMAT,
    vercel.FORMAT,
    gemini.FORMAT,
    bedrock.FORMAT,
    openai_responses.FORMAT,
    anthropic_messages.FORMAT,
)
"""By precedence, since a framework's messages hold a provider's blocks."""
_REQUESTS = ("request", "responses_create_params", "request_body", "body", "params", "inputs", "input", "values")
_RESPONSES = ("response", "response_body", "completion", "result", "outputs", "output")
_HISTORIES = ("messages", "traj", "trajectory", "conversation", "history", "chat_history", "transcript", "contents")
_PROMPTS = ("input", "prompt")
_STRUCTURED_REPLY = "structured_response"
_GIVEN_REPLIES = ("final_answer", "response", "output", "completion", "answer", "reply", _STRUCTURED_REPLY)
_CALLS_APART = ("tool_calls", "tool_results", "tool_outputs", "tools_called", "intermediate_steps", "steps")


def request_of(record: Node) -> Node:
    if not record.has(*_HISTORIES) and (request := record.child(*_REQUESTS)):
        return request.child("body", "inputBodyJson") or request
    return record


def response_of(record: Node) -> Node:
    response = record.child(*_RESPONSES) or gemini.joined(record.children(*_RESPONSES))
    response = response.child("body", "outputBodyJson", "message") or response
    return response if reply_messages(response) else record


def history_of(request: Node) -> list[Node]:
    return next(filter(None, (message_list(request.items(key)) for key in (*_HISTORIES, *_PROMPTS))), [])


def system_prompt(request: Node) -> str:
    given = request.get("system", "instructions", "system_prompt", "system_instruction")
    given = given or request.child("config").get("system_instruction")
    return text_of(Node(given).get("parts") or given)


def add_request(conversation: Conversation, request: Node, without_last: bool = False) -> None:
    conversation.system(system_prompt(request))
    history, prompt = history_of(request), request.text(*_PROMPTS, "question", "contents")
    if prompt and not any(role_of(message) == "user" for message in history):
        conversation.user(prompt)
    add_messages(conversation, history[:-1] if without_last else history)


def _replies(record: Node) -> list[Node]:
    response = response_of(record)
    if response is record and is_message(record) and not record.has("stop_reason"):
        return []  # One message of many, as opposed to a saved response.
    return reply_messages(response) or message_list(record.items("completion", "response"))


def _matches(record: Node) -> bool:
    is_saved_response = record.word("type") == "message" and record.has("stop_reason") and record.has("model")
    return is_saved_response or bool(history_of(request_of(record)) or (_replies(record) and not is_message(record)))


def _read(record: Node, context: Context) -> Iterator[Draft]:
    conversation = Conversation(context)
    request, response, envelope = request_of(record), response_of(record), record.child(*_RESPONSES)
    label = record.text("id", "trace_id", "conversation_id", "task_id", "custom_id")
    conversation.metadata = without_empty(record_id=label) | metadata_in(response, request, record)
    _warn_of_calls_elsewhere(conversation, record, request, response)
    replies = _add_exchange(conversation, record, context)
    error = any(each.get("error") for each in (record, envelope, envelope.child("body")))
    conversation.stop_last(incomplete_in(envelope) or incomplete_in(record) or ("failed" if error else None))
    if replies and not conversation.ends_in_reply:
        raise NoReplyError("there is no answer: this response is a tool call, not an answer")
    if response.has("stop_reason") or "stop_reason" in record:
        conversation.dialects.add(anthropic_messages.FORMAT if response.has("type") else bedrock.FORMAT)
    response_id = response.text("id", "response_id") if replies else ""
    drafts = conversation.drafts(_format_of(conversation), label)
    previous = next(drafts)
    for draft in drafts:
        yield previous
        previous = draft
    previous.run_id = response_id if len(response_id) >= 16 else ""
    previous.fields["metadata"] |= without_empty(response_id=response_id)
    yield previous


def _add_exchange(conversation: Conversation, record: Node, context: Context) -> list[Node]:
    """Add the history and the reply, and return the messages of a response that stands apart from the history."""
    request, response = request_of(record), response_of(record)
    # Gemini's SDK calls functions by itself, and returns the whole history that this made.
    if called := response.items("automatic_function_calling_history"):
        request = Node(request.without(*_HISTORIES) | {"contents": called})
    replies, history = _replies(record), history_of(request)
    final_state = message_list(response.items("messages") or record.child(*_RESPONSES).items("messages"))
    if final_state and response.data is not request.data:
        if any(role_of(each) == "user" for each in final_state):
            request, replies, history = Node({"messages": [each.data for each in final_state]}), [], final_state
        else:
            replies = replies or (final_state if history and response is record and request is not record else [])
    if not request.has("instructions"):
        conversation.system(response.text("instructions"))
    # Some logs append the reply to the messages and keep the response too.
    repeated = bool(history) and len(replies) == 1 and _same_reply(history[-1], replies[0])
    if replies and not repeated and "messages" in request and _continues(history, response):
        joined = Node({"role": "assistant", "content": [*_content(history[-1]), *_content(response)]})
        replies, repeated = [stopped(joined, response)], True
    add_request(conversation, request, without_last=repeated)
    if replies:
        conversation.expect_reply()
        add_messages(conversation, replies)
    else:
        _add_given_reply(conversation, record, history, context)
    return replies


def _warn_of_calls_elsewhere(conversation: Conversation, record: Node, request: Node, response: Node) -> None:
    stored = any(each.text("conversation") or each.child("conversation") for each in (request, response))
    if stored or any(each.get("previous_response_id", "cached_content") for each in (request, response)):
        conversation.warn("it continues an earlier response, whose tool calls are not in this record")
    if unread := next((key for key in _CALLS_APART if record.items(key)), None):
        conversation.warn(f"the list {unread!r} beside the messages is not read as evidence")


def _continues(history: list[Node], response: Node) -> bool:
    """Anthropic's API goes on from a request's last message if it is the assistant's, and returns only the rest."""
    is_open = bool(history) and role_of(history[-1]) == "assistant"
    return is_open and response.has("stop_reason") and is_message(response)


def _content(message: Node) -> list[Any]:
    return message.items("content") or [{"type": "text", "text": message.text("content")}]


def _add_given_reply(conversation: Conversation, record: Node, history: list[Node], context: Context) -> None:
    """A question and a reply may stand beside the messages, in fields of their own."""
    given = {key: _given_reply(record, key) for key in _GIVEN_REPLIES if key in record}
    last_words = words_of(history[-1]).strip() if history else ""
    question = "" if record.items("input") or last_words in given.values() else record.text("question", "input").strip()
    asked = [words_of(message) for message in history if role_of(message) == "user"]
    if asked and conversation.ends_in_reply and not any(question in words for words in asked):
        conversation.user(question)
    if not conversation.ends_in_reply:
        if replies := [reply for reply in given.values() if reply is not None]:
            conversation.say(replies[0])
            conversation.stay_silent()
    # Otherwise such a field is a data set's expected answer, but a live agent may have meant it as its reply.
    elif context.last_reply_only and history:
        for key, reply in given.items():
            if (reply or "").strip() != last_words and "messages" not in record.child(key):
                raise NoReplyError(f"the last message and the field {key} are two different replies; send only one")


def _given_reply(record: Node, key: str) -> str | None:
    value = record.get(key)
    if key == _STRUCTURED_REPLY and value is not None:
        return as_text(value)
    if isinstance(value, list) and value and all("text" in Node(block) for block in value):
        return text_of(value)
    return record.text(key) if isinstance(value, str | int | float) else None


def _same_reply(last: Node, reply: Node) -> bool:
    return role_of(last) == "assistant" and words_of(last) == words_of(reply) != ""


def _format_of(conversation: Conversation) -> str:
    return next((name for name in _DIALECTS if name in conversation.dialects), OPENAI_CHAT)


def _read_bare(messages: list[Node], context: Context) -> Iterator[Draft]:
    conversation = Conversation(context)
    add_messages(conversation, messages)
    return conversation.drafts(_format_of(conversation))


TRANSCRIPT = Format(OPENAI_CHAT, _matches, _read)
BARE_MESSAGES = GatheredFormat(
    OPENAI_CHAT, is_message, lambda message: [("", message.data)], _read_bare, per_array=True
)
