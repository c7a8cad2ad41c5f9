"""What tells one chat from another: the ids that it carries, and words that are no stock phrase."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sourcedesk.core.readers.values import fold
from sourcedesk.core.trace import ToolCall, Trace
from sourcedesk.core.values.find import find_names

USER_ROLES = ("user", "human")

_SESSION_KEYS = ("session", "conversation", "thread", "chat")
_USER_KEYS = ("user", "customer", "patient")
_RANDOM_CALL_ID_CHARACTERS = 20
"""A provider's ids have at least this many. Shorter ones, such as `call_1`, recur in every chat."""
_TELLING_CHARACTERS = 60
_NUMBER_OR_ADDRESS = re.compile(r"\d{3}|[^\W\d]\d|\w@\w")
_WORD = re.compile(r"\w{3,}")


class ChatId(NamedTuple):
    key: str
    """As it is spelt in the trace's metadata."""
    value: str
    is_session: bool
    """Otherwise it is a user's, who may have many chats."""


class OwnWords(NamedTuple):
    """Which of a turn's words could hardly be another chat's: they are long or name something, and none has them."""

    question: bool = False
    question_in_place: bool = False
    """Together with the user's message before it."""
    exchange: bool = False
    """The question together with its answer."""


def chat_ids(trace: Trace) -> list[ChatId]:
    """A session's come first."""
    return [
        ChatId(key, str(value), name in _SESSION_KEYS)
        for name in (*_SESSION_KEYS, *_USER_KEYS)
        for key, value in trace.metadata.items()
        if fold(key) in (name, f"{name}id") and isinstance(value, str | int) and value != ""
    ]


def random_call_ids(calls: Iterable[ToolCall]) -> set[str]:
    return {
        call.id
        for call in calls
        if call.id and len(call.id) >= _RANDOM_CALL_ID_CHARACTERS and re.search(r"\d[a-zA-Z]", call.id)
    }


def user_messages(trace: Trace) -> list[str]:
    """What the user said before the question."""
    return [message.content for message in trace.conversation if message.role.lower() in USER_ROLES]


def message_before(trace: Trace) -> str:
    return "".join(user_messages(trace)[-1:])


def own_words(trace: Trace, answers_elsewhere: Collection[str]) -> OwnWords:
    """`answers_elsewhere` are those that other chats got to the same question."""
    exchange = trace.answer not in answers_elsewhere and _is_telling(trace.question, trace.answer)
    if answers_elsewhere:
        return OwnWords(exchange=exchange)
    # The answer shows a name for what it is, where the user typed it in lower case.
    names = {word for name in find_names(trace.answer) for word in _WORD.findall(name.text.casefold())}
    question = _is_telling(trace.question) or not names.isdisjoint(_WORD.findall(trace.question.casefold()))
    return OwnWords(question, question or _is_telling(message_before(trace), trace.question), exchange)


def _is_telling(*texts: str) -> bool:
    is_long = sum(map(len, texts)) >= _TELLING_CHARACTERS
    return is_long or any(_NUMBER_OR_ADDRESS.search(text) or find_names(text) for text in texts)
