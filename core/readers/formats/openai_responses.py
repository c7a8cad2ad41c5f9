"""OpenAI Responses: a list of typed items, some of which hold a call together with its result."""

import re
from typing import Any

from sourcedesk.core.readers.calls import Call
from sourcedesk.core.readers.conversation import Conversation
from sourcedesk.core.readers.reply import Cited
from sourcedesk.core.readers.values import Node, without_empty
from sourcedesk.core.trace import Gap

FORMAT = "openai-responses"

_NOT_EVIDENCE = frozenset(
    {"reasoning", "mcp_list_tools", "mcp_approval_request", "mcp_approval_response", "item_reference", "compaction"}
    | {"tool_search_call", "tool_search_output", "additional_tools", "configuration_update", "reasoning_deadline"}
)
_OTHER_ITEMS = ("program", "program_output", "current_time_reminder", "function_call_result")
_RUN_BY_THE_PROVIDER = ("mcp", "web_search", "file_search", "code_interpreter", "image_generation", "clock", "program")
_LINK = re.compile(
    r"\s*\(?(?:\[[^\]]{0,500}\](?:\(\S{0,2000}\))?|【[^】]{0,200}】|\ue200[^\ue201]{0,200}\ue201)\)?\.?\s*"
)
_SENTENCE_END = re.compile(r"[.!?][\"”’)*]{0,3}\s+(?=[^a-z(\s])|\n")
_LONGEST_SENTENCE = 1_000


def is_item(item: Node) -> bool:
    kind = item.word("type")
    is_call = kind.endswith(("_call", "_call_output")) and not kind.endswith(("server_tool_call", "invalid_tool_call"))
    return (
        kind in _NOT_EVIDENCE
        or (kind in _OTHER_ITEMS and item.has("id", "call_id"))
        or (is_call and kind != "tool_call")
    )


def add_item(conversation: Conversation, item: Node) -> None:
    conversation.dialects.add(FORMAT)
    kind = item.word("type")
    if kind == "mcp_approval_request":
        conversation.drop_reply()
    elif kind == "item_reference":
        conversation.warn("it refers to stored items, which are not in this record")
    elif kind == "current_time_reminder":
        conversation.calls.append(Call("current_time", item.text("id")).answer({"now": item.text("current_time")}))
    elif kind.endswith(("_output", "_result")) and kind not in _NOT_EVIDENCE:
        _add_output(conversation, item)
    elif kind not in _NOT_EVIDENCE:
        _add_call(conversation, item, kind)


def _add_output(conversation: Conversation, item: Node) -> None:
    output, failed = item.get("output", "result"), item.word("status") == "failed"
    gap: Gap | None = "truncated" if item.word("status") == "incomplete" else None
    if item.word("type") == "shell_call_output" and (commands := item.children("output")):
        output = "\n".join(text for each in commands for text in (each.text("stdout"), each.text("stderr")) if text)
        outcomes = [each.child("outcome") for each in commands]
        failed |= any(outcome.word("type") == "timeout" or bool(outcome.get("exit_code")) for outcome in outcomes)
    gap = gap if item.has("output", "result") else "missing"
    conversation.result(item.text("call_id", "id"), output, failed, item.text("name"), gap)


def _add_call(conversation: Conversation, item: Node, kind: str) -> None:
    failed = item.word("status") == "failed"
    arguments = item.get("arguments", "input", "action", "operation", "queries", "code")
    name = item.text("name") or kind.removesuffix("_call")
    call = Call.to(
        name,
        arguments,
        item.text("call_id", "id"),
        item.text("server_label", "namespace").removeprefix("mcp__").strip("_"),
    )
    if kind == "mcp_call" and item.get("error", "output") is not None:
        error = item.get("error")
        call.answer(Node(error).get("content", "message") or error or item.get("output"), failed or bool(error))
    elif kind == "web_search_call":
        _add_web_search(conversation, call.answer(None, failed), item)
    elif kind == "file_search_call":
        _add_file_search(conversation, call.answer(None, failed), item)
    elif kind == "code_interpreter_call" and (outputs := item.children("outputs", "results")):
        logs = [output.text("logs") for output in outputs if "logs" in output]
        call.answer("\n".join(logs), failed, "media" if len(logs) < len(outputs) else None)
    elif kind == "image_generation_call":
        call.answer("", failed, "media")
    if kind == "code_interpreter_call":
        conversation.searches["container"] = call
    conversation.call(call, inside_reply=kind.removesuffix("_call") in _RUN_BY_THE_PROVIDER)


def _add_web_search(conversation: Conversation, call: Call, item: Node) -> None:
    action = item.child("action")
    call.arguments = {key: value for key, value in action.data.items() if key != "sources"} or None
    call.documents, call.gap = {}, "missing"
    conversation.searches["web_search"] = call
    for page in (action, *action.children("sources"), *item.children("results")):
        if url := page.text("url"):
            text = page.text("text", "snippet")
            document = without_empty(url=url, title=page.text("title")) | {"text": text}
            call.documents[url] = document | {"gap": "truncated" if text else "missing"}
            conversation.searches[url] = call


def _add_file_search(conversation: Conversation, call: Call, item: Node) -> None:
    call.documents = {}
    call.gap = None if isinstance(item.get("results"), list) else "missing"
    conversation.searches["file_search"] = call
    passages: dict[str, list[str]] = {}
    for result in item.children("results"):
        # A citation names a file and not a passage, so the passages of one file make one source.
        key = result.text("file_id", "filename")
        call.documents.setdefault(key, without_empty(id=key, title=result.text("filename")))
        passages.setdefault(key, []).append(result.text("text"))
        conversation.searches[key] = call
    for key, texts in passages.items():
        call.documents[key]["text"] = "\n\n".join(texts)


def citations(conversation: Conversation, text: str, annotations: list[Node]) -> list[Cited]:
    cited = []
    for outer in annotations:
        note = outer.child("url_citation") or outer
        url, file = note.text("url"), note.text("file_id")
        start, end = note.get("start_index", "index"), note.get("end_index", "index")
        if outer.word("type") == "container_file_citation":
            source = wrote.id if (wrote := conversation.searches.get("container")) else ""
        elif outer.word("type") in ("url_citation", "file_citation", "citation") and (url or file):
            _ensure_source(conversation, url, file, note.text("title", "filename"))
            source = url or _name_of_file(conversation.searches[file], file, note.text("filename"))
        else:
            continue
        if isinstance(start, int) and isinstance(end, int) and 0 <= start <= end:
            start, end = min(start, len(text)), min(end, len(text))
            if start == end or _LINK.fullmatch(text, start, end):
                start = _sentence_start(text, start)
            cited.append((start, end, source))
    return cited


def _name_of_file(search: Call, file: str, filename: str) -> str:
    """Its name, unless another file has that too."""
    namesakes = sum(document.get("title") == filename for document in (search.documents or {}).values())
    return filename if filename and namesakes <= 1 else f"{search.id}#{file}"


def _sentence_start(text: str, position: int) -> int:
    """A citation that is only a position or a link credits the sentence that it follows."""
    earliest = max(position - _LONGEST_SENTENCE, 0)
    before = text[earliest:position].rstrip()
    return earliest + max((match.end() for match in _SENTENCE_END.finditer(before)), default=0)


def _ensure_source(conversation: Conversation, url: str, file: str, title: str) -> None:
    """A cited page was read, even where the recording leaves out the search's results."""
    key, tool = url or file, "web_search" if url else "file_search"
    call = conversation.searches.get(key) or conversation.searches.get(tool)
    if call is None:
        call = conversation.searches[tool] = Call(tool, answered=True, gap="missing", documents={})
        conversation.calls.append(call)
    if call.documents is not None:
        unseen: dict[str, Any] = without_empty(id=file, url=url) | {"text": "", "gap": "missing"}
        document = call.documents.setdefault(key, unseen)
        if title:
            document.setdefault("title", title)
        call.changed()
    conversation.searches[key] = call
