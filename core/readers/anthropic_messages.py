"""Anthropic Messages: calls, results, documents and citations as content blocks."""

import html

from sourcedesk.core.readers.calls import Call
from sourcedesk.core.readers.conversation import Conversation
from sourcedesk.core.readers.outputs import DOCUMENT_BLOCKS, block_document
from sourcedesk.core.readers.values import Node, without_empty

FORMAT = "anthropic-messages"


def is_block(block: Node) -> bool:
    kind = block.word("type")
    return kind.endswith(("tool_use", "tool_result")) or kind in DOCUMENT_BLOCKS


def add_block(conversation: Conversation, block: Node) -> None:
    conversation.dialects.add(FORMAT)
    kind = block.word("type")
    if kind in DOCUMENT_BLOCKS:
        _add_attachment(conversation, block)
    elif kind.endswith("tool_use"):
        conversation.call(Call.to(block.text("name"), block.get("input"), block.text("id"), block.text("server_name")))
    else:
        _add_result(conversation, block)


def _add_attachment(conversation: Conversation, block: Node) -> None:
    kind, document = block.word("type"), block_document(block)
    call = Call(kind, f"{kind}_{len(conversation.calls) + 1}").answer(
        document.pop("text"), gap=document.pop("gap", None)
    )
    call.extra = document
    conversation.calls.append(call)
    if kind == "document":
        conversation.attachments.append(call.id)


def _add_result(conversation: Conversation, block: Node) -> None:
    content = block.get("content")
    call = conversation.result(block.text("tool_use_id"), content, block.flag("is_error"), block.text("name"))
    inner = Node(content)
    kind = inner.word("type")
    if kind.endswith("_error"):
        call.answer(inner.text("error_message", "error_code"), is_error=True)
    elif kind == "web_fetch_result":
        page = block_document(inner.child("content"))
        call.answer(page["text"], gap=page.get("gap"))
        call.extra = without_empty(title=page.get("title"), url=inner.text("url"))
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


def citations(conversation: Conversation, text: str, notes: list[Node]) -> list[tuple[int, int, str]]:
    """A text block is credited as a whole."""
    cited = []
    for note in notes:
        conversation.dialects.add(FORMAT)
        source = note.text("url", "source", "document_title", "title")
        index = note.get("document_index")
        if isinstance(index, int) and 0 <= index < len(conversation.attachments) and not source:
            source = conversation.attachments[index]
        _reveal(conversation, note.text("url"), html.unescape(note.text("cited_text")))
        cited.append((0, len(text), source))
    return cited


def _reveal(conversation: Conversation, url: str, quotation: str) -> None:
    """The API copies `cited_text` from the page, and it is all that can be read of an encrypted one."""
    call = conversation.searches.get(url)
    document = call.documents.get(url) if call and call.documents else None
    if call and document and quotation not in document["text"][-20_000:]:
        document["text"] += f"\n\n{quotation}" if document["text"] else quotation
        call.changed()
