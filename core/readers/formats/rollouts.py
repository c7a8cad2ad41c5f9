"""NeMo Gym rollouts, as NVFlow writes them: OpenAI Responses with one answer, and excerpts traced to their filing."""

import re
from collections.abc import Iterator
from typing import Any

from sourcedesk.core.readers.calls import Call
from sourcedesk.core.readers.conversation import Conversation
from sourcedesk.core.readers.format import Context, Draft, Format
from sourcedesk.core.readers.formats import openai_responses
from sourcedesk.core.readers.formats.transcripts import add_request
from sourcedesk.core.readers.messages import message_list, role_of
from sourcedesk.core.readers.metadata import metadata_in
from sourcedesk.core.readers.outputs import read_output
from sourcedesk.core.readers.stops import incomplete_in
from sourcedesk.core.readers.turns import add_message
from sourcedesk.core.readers.values import Node, as_text, decoded, without_empty

_QUESTION_MARK = re.compile(r"^Question:\s*", re.MULTILINE)
_STORAGE_KEY = re.compile(r"\{\{([^{}]{1,200})\}\}")
_STORED = re.compile(r"^\s*SUCCESS\b", re.MULTILINE)
_FILING = re.compile(r"sec\.gov/(?:ix\?doc=/)?Archives/edgar/data/(\d{1,10})/([\d-]{18,20})/([^?#\s]+)", re.IGNORECASE)


def _matches(record: Node) -> bool:
    return record.has("responses_create_params", "_ng_task_index", "_ng_rollout_index") and "response" in record


def _read(record: Node, context: Context) -> Iterator[Draft]:
    conversation = Conversation(context)
    response = record.child("response")
    add_request(conversation, record.child("responses_create_params"))
    _separate_instructions(conversation)
    conversation.forget_answers()
    for item in message_list(response.items("output")):
        # A user message here is the environment urging the agent on.
        if role_of(item) == "user":
            conversation.drop_reply()
        else:
            add_message(conversation, item, whole=False)
    for call in conversation.calls:
        _open_envelope(call)
    _attribute_excerpts(conversation)
    indices = {key: record.get(key) for key in ("_ng_task_index", "_ng_rollout_index")}
    conversation.metadata = without_empty(response_id=response.text("id"), **indices)
    conversation.metadata |= metadata_in(response)
    conversation.stop_last(incomplete_in(response))
    for draft in conversation.drafts(openai_responses.FORMAT, "rollout"):
        draft.run_id = response.text("id") if len(response.text("id")) >= 16 else ""
        yield draft


def _separate_instructions(conversation: Conversation) -> None:
    """The prompt's template comes first in the user's message, and the question after a marker."""
    if conversation.question is None:
        return
    message = conversation.messages[conversation.question]
    if marks := list(_QUESTION_MARK.finditer(message["content"])):
        conversation.system(message["content"][: marks[-1].start()])
        message["content"] = message["content"][marks[-1].end() :]


def _open_envelope(call: Call) -> None:
    envelope = Node(decoded(call.output))
    if envelope.get("error") or envelope.get("success") is False:
        call.answer(as_text(envelope.get("error", "result")), is_error=True)
    elif isinstance(payload := envelope.get("results", "result"), str) and len(envelope.data) <= 2:
        failed = payload.lstrip().startswith("ERROR:") or bool(Node(decoded(payload)).get("error"))
        call.answer(payload, failed)


def _attribute_excerpts(conversation: Conversation) -> None:
    """Follow each excerpt's `{{key}}` to the page that was stored under that key at the time."""
    stored: dict[str, str] = {}
    titles: dict[str, str] = {}
    for call in conversation.calls:
        arguments = Node(call.arguments)
        if call.is_error or not call.answered:
            continue
        if arguments.text("key") and arguments.text("url"):
            if _STORED.search(as_text(call.output)[:1000]):
                stored[arguments.text("key")] = arguments.text("url")
            else:
                call.is_error = True
        elif keys := _STORAGE_KEY.findall(arguments.text("prompt")):
            urls = {stored.get(key.strip()) for key in keys}
            if len(urls) == 1 and (url := urls.pop()):
                call.extra = without_empty(source_id=filing_id(url) or url, url=url, title=titles.get(url))
            elif not conversation.warnings:
                conversation.warnings.append(
                    "an excerpt cannot be traced to a single filing, so it is credited to none"
                )
        else:
            titles |= _listed_titles(read_output(call.output).value)
        call.changed()


def _listed_titles(output: Any) -> dict[str, str]:
    listed = decoded(output)
    titles = {}
    for entry in map(Node, listed if isinstance(listed, list) else []):
        company = entry.text("company_name", "companyNameLong").removesuffix(" (Filer)")
        form, period, filed = (
            entry.text("form", "formType"),
            entry.text("report_date"),
            entry.text("filing_date", "filedAt"),
        )
        parts = (company, form and f"Form {form}", period and f"period ended {period}", filed and f"filed {filed[:10]}")
        if title := entry.text("title") or ", ".join(filter(None, parts)):
            titles[entry.text("filing_url", "url", "linkToHtml")] = title
    return titles


def filing_id(url: str) -> str | None:
    """The id that NVFlow gives a document in SEC EDGAR."""
    match = _FILING.search(url)
    if not match:
        return None
    return f"sec:cik={match[1].zfill(10)}:accession={match[2].replace('-', '')}:doc={match[3].rsplit('/', 1)[-1]}"


ROLLOUT = Format(openai_responses.FORMAT, _matches, _read)
