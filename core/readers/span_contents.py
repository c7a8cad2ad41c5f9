"""Finds the question, the messages and the answer in a span's input and output, whose shape is the framework's."""

from typing import Any

from sourcedesk.core.readers.formats.transcripts import history_of
from sourcedesk.core.readers.messages import message_list, reply_messages, role_of, text_of, words_of
from sourcedesk.core.readers.spans import Span
from sourcedesk.core.readers.values import Node, decoded

_QUESTIONS = (
    "question",
    "query",
    "input",
    "prompt",
    "task",
    "user_input",
    "user_message",
    "user_msg",
    "message",
    "text",
    "content",
)
_ANSWERS = (
    "answer",
    "final_answer",
    "final_output",
    "output",
    "response",
    "result",
    "output_text",
    "generation",
    "completion",
    "text",
    "content",
    "raw",
)
_WRAPPERS = ("output", "outputs", "input", "inputs", "kwargs", "return_values", "response", "result")
_MOST_WRAPPERS = 3


def messages_in(value: Any, wrappers: int = _MOST_WRAPPERS) -> list[Node]:
    node = Node(decoded(value))
    found = history_of(node) or reply_messages(node) or message_list(value) or message_list(node.get("new_message"))
    if found or not wrappers or not node:
        return found
    return messages_in(node.get(*_WRAPPERS), wrappers - 1)


def reply_of(span: Span) -> list[Node]:
    if messages := messages_in(span.output):
        return messages
    return [Node({"role": "assistant", "content": text})] if (text := answer_in(span.output)) else []


def reply_text(span: Span) -> str:
    return next(map(words_of, reply_of(span)[-1:]), "")


def question_in(value: Any) -> str:
    if messages := messages_in(value):
        asked = (words_of(each) for each in reversed(messages) if role_of(each) == "user")
        return next(filter(None, asked), "")
    return _text_in(value, _QUESTIONS, _MOST_WRAPPERS)


def answer_in(value: Any) -> str:
    """The answer in an output that holds no messages."""
    return _text_in(value, _ANSWERS, _MOST_WRAPPERS)


def _text_in(value: Any, fields: tuple[str, ...], wrappers: int) -> str:
    value = decoded(value)
    if isinstance(value, list):
        is_blocks = bool(value) and all("text" in Node(item) and "type" in Node(item) for item in value)
        return text_of(value) if is_blocks else value[0] if len(value) == 1 and isinstance(value[0], str) else ""
    if not isinstance(value, dict):
        return value if isinstance(value, str) else ""
    node = Node(value)
    inner = [node.get(key) for key in (*fields, "args", "kwargs", "inputs", "outputs", "return_values")]
    found = (_text_in(each, fields, wrappers - 1) for each in inner if each and wrappers)
    return next(filter(None, found), "")
