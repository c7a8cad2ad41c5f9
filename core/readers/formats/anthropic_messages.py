"""Anthropic Messages: calls, results, documents and citations as content blocks."""

import html
from typing import TypeVar

from sourcedesk.core.readers.calls import Call
from sourcedesk.core.readers.conversation import Conversation
from sourcedesk.core.readers.outputs import DOCUMENT_BLOCKS, block_document
from sourcedesk.core.readers.reply import Cited
from sourcedesk.core.readers.values import Node, as_text, without_empty

FORMAT = "anthropic-messages"

Item = TypeVar("Item")


def is_block(block: Node) -> bool:
    kind = block.word("type")
    return kind.endswith(("tool_use", "tool_result")) or kind in DOCUMENT_BLOCKS


def add_block(conversation: Conversation, block: Node) -> None:
    conversation.dialects.add(FORMAT)
    kind = block.word("type")
    if kind in DOCUMENT_BLOCKS:
        _add_attachment(conversation, block)
    elif kind.endswith("tool_use"):
        call = Call.to(block.text("name"), block.get("input"), block.text("id"), block.text("server_name"))
        conversation.call(call, inside_reply=kind != "tool_use")
    else:
        _add_result(conversation, block)


def _add_attachment(conversation: Conversation, block: Node) -> None:
    kind, document = block.word("type"), block_document(block)
    text = "\n\n".join(filter(None, (document.pop("text"), block.text("context"))))
    call = Call(kind, f"{kind}_{len(conversation.calls) + 1}").answer(text, gap=document.pop("gap", None))
    call.extra = document
    conversation.calls.append(call)
    if kind == "document":
        conversation.documents.append(call)
    else:
        conversation.passages.append((block.text("source"), call.id))


def _add_result(conversation: Conversation, block: Node) -> None:
    content = block.get("content")
    call = conversation.result(block.text("tool_use_id"), content, block.flag("is_error"), block.text("name"))
    inner = Node(content)
    kind = inner.word("type")
    if kind.endswith("_error"):
        call.answer(inner.text("error_message", "error_code"), is_error=True)
    elif kind.startswith("advisor"):
        call.answer(inner.text("text"), gap="encrypted" if "encrypted_content" in inner else None)
        call.extra["relayed"] = True
    elif kind == "web_fetch_result":
        page = block_document(inner.child("content"))
        call.answer(page["text"], gap=page.get("gap"))
        call.extra = without_empty(title=page.get("title"), url=inner.text("url"))
        conversation.documents.append(call)
    elif kind.endswith("code_execution_result"):
        printed = "\n".join(filter(None, (inner.text("stdout"), inner.text("stderr"))))
        call.answer(printed, bool(inner.get("return_code")), "encrypted" if "encrypted_stdout" in inner else None)
    elif block.word("type") == "web_search_tool_result":
        call.documents = {}
        for result in block.children("content"):
            url = result.text("url")
            known = without_empty(url=url, title=result.text("title"))
            call.documents[url] = known | {"text": "", "gap": "encrypted"}
            conversation.searches[url] = call
        call.gap = "encrypted" if call.documents else None
    else:
        for position, result in enumerate(block.children("content"), start=1):
            if result.word("type") == "search_result":
                conversation.passages.append((result.text("source"), f"{call.id}#{position}"))


def citations(conversation: Conversation, text: str, notes: list[Node]) -> list[Cited]:
    """A text block is credited as a whole."""
    cited = []
    for note in notes:
        conversation.dialects.add(FORMAT)
        source = note.text("url", "source", "document_title", "title")
        quotation = html.unescape(note.text("cited_text"))
        # Several passages can have one origin, and several documents one title or none.
        for origin, source_id in _at(conversation.passages, note.get("search_result_index")):
            source = source_id if origin == source else source
        titled = [call for call in conversation.documents if source and call.extra.get("title") == source]
        for call in _at(conversation.documents, note.get("document_index")) or titled[: len(titled) == 1]:
            if source in ("", call.extra.get("title")):
                source = call.id
                if call.gap == "media":
                    call.answer(_with_quotation(as_text(call.output), quotation), gap="media")
        _reveal(conversation, note.text("url"), quotation)
        cited.append((0, len(text), source))
    return cited


def _at(items: list[Item], index: object) -> list[Item]:
    return items[index : index + 1] if isinstance(index, int) and index >= 0 else []


def _with_quotation(text: str, quotation: str) -> str:
    """The API copies `cited_text` from its source, and it is all that can be read of a PDF or an encrypted page."""
    return text if quotation in text[-20_000:] else f"{text}\n\n{quotation}".lstrip()


def _reveal(conversation: Conversation, url: str, quotation: str) -> None:
    call = conversation.searches.get(url)
    document = call.documents.get(url) if call and call.documents else None
    if call and document:
        document["text"] = _with_quotation(document["text"], quotation)
        call.changed()
