"""Records that hold a conversation: a list of messages, a request with its response, or a response alone."""

from collections.abc import Iterator
from typing import Any

from sourcedesk.core.readers.conversation import Conversation
from sourcedesk.core.readers.format import Context, Draft, Format, GatheredFormat
from sourcedesk.core.readers.formats import anthropic_messages, langchain_messages, openai_responses
from sourcedesk.core.readers.messages import (
    add_messages,
    body_of,
    is_message,
    message_list,
    reply_messages,
    role_of,
    text_of,
)
from sourcedesk.core.readers.records import NoReplyError
from sourcedesk.core.readers.stops import incomplete_in, stopped
from sourcedesk.core.readers.values import Node, without_empty

OPENAI_CHAT = "openai-chat"

_REQUESTS = ("request", "responses_create_params", "request_body", "body", "params", "inputs", "input", "values")
_RESPONSES = ("response", "response_body", "completion", "result", "outputs", "output")
_GIVEN_REPLIES = ("final_answer", "response", "output", "completion", "answer", "reply")
_HISTORIES = (
    "messages",
    "traj",
    "trajectory",
    "conversation",
    "history",
    "chat_history",
    "transcript",
    "contents",
    "input",
    "prompt",
)


def request_of(record: Node) -> Node:
    if not record.has(*_HISTORIES[:-2]) and (request := record.child(*_REQUESTS)):
        return request.child("body") or request
    return record


def response_of(record: Node) -> Node:
    response = record.child(*_RESPONSES)
    response = response.child("body", "message") or response
    return response if reply_messages(response) else record


def history_of(request: Node) -> list[Node]:
    return next(filter(None, (message_list(request.items(key)) for key in _HISTORIES)), [])


def add_request(conversation: Conversation, request: Node, without_last: bool = False) -> None:
    conversation.system(text_of(request.get("system", "instructions", "system_prompt")))
    history = history_of(request)
    if not any(role_of(message) == "user" for message in history) and request.text("input", "prompt", "question"):
        conversation.user(request.text("input", "prompt", "question"))
    add_messages(conversation, history[:-1] if without_last else history)


def _replies(record: Node) -> list[Node]:
    response = response_of(record)
    if response is record and is_message(record) and not record.has("stop_reason"):
        return []  # One message of many, as opposed to a saved response.
    return reply_messages(response) or message_list(record.items("completion", "response"))


def _matches(record: Node) -> bool:
    return bool(history_of(request_of(record)) or (_replies(record) and not is_message(record)))


def _read(record: Node, context: Context) -> Iterator[Draft]:
    conversation = Conversation(context)
    request, response = request_of(record), response_of(record)
    replies, history = _replies(record), history_of(request)
    final_state = message_list(response.items("messages") or record.child(*_RESPONSES).items("messages"))
    if final_state and response.data is not request.data and any(role_of(each) == "user" for each in final_state):
        request, replies = Node({"messages": [each.data for each in final_state]}), []
    if not request.has("instructions"):
        conversation.system(response.text("instructions"))
    if replies and "messages" in request and _continues(history, response):
        joined = Node({"role": "assistant", "content": [*_content(history[-1]), *_content(response)]})
        replies = [stopped(joined, response)]
        request = Node(request.data | {"messages": [each.data for each in history[:-1]]})
    # Some logs append the reply to the messages and keep the response too.
    repeated = bool(history) and len(replies) == 1 and _same_reply(history[-1], replies[0])
    add_request(conversation, request, without_last=repeated)
    if replies:
        add_messages(conversation, replies)
        if not conversation.ends_in_reply and not incomplete_in(replies[-1]):
            raise NoReplyError("there is no answer: this response is a tool call, not an answer")
    else:
        _add_given_reply(conversation, record, history, context)
    if request.get("previous_response_id") or response.get("previous_response_id"):
        conversation.warnings.append("it continues an earlier response, whose tool calls are not in this record")
    if response.has("stop_reason"):
        conversation.dialects.add(anthropic_messages.FORMAT)
    label = record.text("id", "trace_id", "conversation_id", "task_id", "custom_id")
    drafts = _drafts(conversation, label)
    response_id = response.text("id") if replies else ""
    previous = next(drafts)
    for draft in drafts:
        yield previous
        previous = draft
    previous.run_id = response_id if len(response_id) >= 16 else ""
    previous.fields["metadata"] |= without_empty(response_id=response_id)
    yield previous


def _continues(history: list[Node], response: Node) -> bool:
    """Anthropic's API goes on from a request's last message if it is the assistant's, and returns only the rest."""
    is_open = bool(history) and role_of(history[-1]) == "assistant" and not _same_reply(history[-1], response)
    return is_open and response.has("stop_reason") and is_message(response)


def _content(message: Node) -> list[Any]:
    return message.items("content") or [{"type": "text", "text": message.text("content")}]


def _add_given_reply(conversation: Conversation, record: Node, history: list[Node], context: Context) -> None:
    """A reply that stands beside the messages as plain text."""
    given = next((key for key in _GIVEN_REPLIES if isinstance(record.get(key), str | int | float)), None)
    if given is None:
        return
    reply, question = record.text(given), record.text("question")
    if conversation.ends_in_reply:
        said = [text_of(body_of(message)).strip() for message in history]
        if question and question.strip() not in said and any(role_of(message) == "user" for message in history):
            conversation.user(question)
        elif context.last_reply_only and reply.strip() != said[-1]:
            raise NoReplyError(f"the last message and the field {given} are two different replies; send only one")
        else:
            return  # In a data set, it is the expected answer.
    conversation.say(reply)
    conversation.stay_silent()
    conversation.stop(incomplete_in(record))


def _same_reply(last: Node, reply: Node) -> bool:
    return role_of(last) == "assistant" and text_of(last.get("content")) == text_of(reply.get("content")) != ""


def _drafts(conversation: Conversation, label: str = "") -> Iterator[Draft]:
    by_precedence = (langchain_messages.FORMAT, openai_responses.FORMAT, anthropic_messages.FORMAT)
    form = next((name for name in by_precedence if name in conversation.dialects), OPENAI_CHAT)
    for draft in conversation.drafts():
        draft.format, draft.label = form, label
        draft.fields["metadata"] = without_empty(format=form, record_id=label)
        yield draft


def _read_bare(messages: list[Node], context: Context) -> Iterator[Draft]:
    conversation = Conversation(context)
    add_messages(conversation, messages)
    return _drafts(conversation)


def _is_saved_response(record: Node) -> bool:
    return record.word("type") == "message" and record.has("stop_reason") and record.has("model")


TRANSCRIPT = Format(OPENAI_CHAT, lambda record: _is_saved_response(record) or _matches(record), _read)
BARE_MESSAGES = GatheredFormat(
    OPENAI_CHAT, is_message, lambda message: [("", message.data)], _read_bare, per_array=True
)
