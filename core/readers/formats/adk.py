"""Google's Agent Development Kit: the events of a session, each with an author and Gemini's content."""

from collections.abc import Iterator

from sourcedesk.core.readers.conversation import Conversation
from sourcedesk.core.readers.format import Context, Draft, Format, GatheredFormat
from sourcedesk.core.readers.formats import gemini
from sourcedesk.core.readers.messages import blocks_of, translated, words_of
from sourcedesk.core.readers.metadata import metadata_in
from sourcedesk.core.readers.turns import add_message
from sourcedesk.core.readers.values import Node, without_empty

FORMAT = "google-adk"


def _is_event(record: Node) -> bool:
    return bool(record.text("author")) and ("parts" in record.child("content") or "invocationId" in record)


def _is_session(record: Node) -> bool:
    return any(map(_is_event, record.children("events")[:3]))


def _read_events(events: list[Node], context: Context, session: Node | None = None) -> Iterator[Draft]:
    session = session or Node(None)
    conversation = Conversation(context)
    conversation.metadata = without_empty(session_id=session.text("id")) | metadata_in(session, *reversed(events))
    events = [each for each in map(_transcribed, events) if each.get("content", "errorCode", "errorMessage")]
    streamed = ""
    for event, following in zip(events, [*events[1:], None], strict=False):
        content = event.child("content")
        if event.text("author") == "user" or content.word("role") == "user":
            add_message(conversation, Node(content.data | {"role": "user"}))
        elif event.flag("partial"):
            # The pieces of a stream are repeated whole in the event that follows them.
            streamed += words_of(content)
            if following is None:
                conversation.say(streamed)
                conversation.stop("cut_off")
            continue
        elif following and following.text("author") not in ("user", event.text("author")) and _only_speaks(content):
            conversation.relay(event.text("author"), words_of(content))
        else:
            add_message(conversation, _reply_in(event))
        streamed = ""
    return conversation.drafts(FORMAT, session.text("id"))


def _transcribed(event: Node) -> Node:
    """In a spoken session, the words stand beside the content."""
    for field, role in (("inputTranscription", "user"), ("outputTranscription", "model")):
        if words := event.child(field).text("text"):
            content = {"role": role, "parts": [{"text": words}]}
            return Node(event.data | {"content": None if role == "user" and event.flag("partial") else content})
    return event


def _only_speaks(content: Node) -> bool:
    return all(block.word("type") == "text" for block in blocks_of(translated(content)[1]))


def _reply_in(event: Node) -> Node:
    reply = gemini.reply_in(event)
    return Node(reply.data | {"finish_reason": "interrupted"}) if event.flag("interrupted") else reply


SESSION = Format(FORMAT, _is_session, lambda record, context: _read_events(record.children("events"), context, record))
EVENTS = GatheredFormat(FORMAT, _is_event, lambda event: [("", event.data)], _read_events, per_array=True)
