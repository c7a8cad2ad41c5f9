"""Codex's session logs, with an item of the Responses API on most lines."""

from collections.abc import Iterator

from sourcedesk.core.readers.conversation import Conversation
from sourcedesk.core.readers.format import Context, Draft, GatheredFormat
from sourcedesk.core.readers.messages import role_of, words_of
from sourcedesk.core.readers.metadata import metadata_in
from sourcedesk.core.readers.turns import add_message
from sourcedesk.core.readers.values import Node, without_empty
from sourcedesk.core.trace import Incomplete

FORMAT = "codex"

_LINES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_ENDINGS: dict[str, Incomplete] = {"turn_aborted": "cut_off", "error": "failed"}
_NOT_TYPED = ("<environment_context>", "<user_instructions>", "# AGENTS.md instructions", "<turn_aborted>")


def _read(lines: list[Node], context: Context) -> Iterator[Draft]:
    conversation = Conversation(context)
    for line in lines:
        kind, payload = line.word("type"), line.child("payload")
        if kind in ("session_meta", "turn_context"):
            session = without_empty(session_id=payload.text("id")) if kind == "session_meta" else {}
            conversation.metadata |= metadata_in(payload) | session
        elif kind == "event_msg":
            conversation.stop(_ENDINGS.get(payload.word("type")))
        elif kind == "response_item" and role_of(payload) == "user" and words_of(payload).startswith(_NOT_TYPED):
            conversation.system(words_of(payload))
        elif kind == "response_item":
            add_message(conversation, payload)
    return conversation.drafts(FORMAT, conversation.metadata.get("session_id", "")[:8])


CODEX = GatheredFormat(
    FORMAT, lambda line: line.word("type") in _LINES and "payload" in line, lambda line: [("", line.data)], _read
)
