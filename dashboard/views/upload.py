"""The upload page: drop files, see what was understood, then watch them being verified."""

import io
from collections.abc import Iterator
from dataclasses import dataclass

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from sourcedesk.core.readers import Record, Refusal, read_file
from sourcedesk.dashboard.components.connecting import show_how_to_connect
from sourcedesk.dashboard.components.examples import offer_examples
from sourcedesk.dashboard.components.preview import SHOWN_PROBLEMS, Preview, preview_of
from sourcedesk.dashboard.components.upload_results import show_uploads
from sourcedesk.dashboard.components.wording import counted
from sourcedesk.dashboard.context import Context
from sourcedesk.dashboard.static import add_styles
from sourcedesk.dashboard.text import empty_state, escape, notice, page_header, table
from sourcedesk.db.reviews.listing import has_traces
from sourcedesk.db.traces.ingest import UploadResult, ingest


@dataclass(frozen=True)
class _Dropped:
    file: UploadedFile
    question: str | None = None
    answer: str | None = None

    def records(self, context: Context, stream: io.BytesIO) -> Iterator[Record | Refusal]:
        return read_file(stream, self.file.name, context.settings, self.question, self.answer)


def render(context: Context) -> None:
    add_styles("upload.css")
    page_header(
        "Upload traces",
        "Native JSON, OpenAI, Anthropic, Claude Code, LangChain, LangSmith, Langfuse, OpenTelemetry, OpenInference, "
        "RAGAS or raw MCP logs, zipped or not.",
    )
    # A new key is the only way to empty the drop zone.
    generation = st.session_state.setdefault("upload_generation", 0)
    files = st.file_uploader(
        "Trace files", accept_multiple_files=True, key=f"files-{generation}", label_visibility="collapsed"
    )
    if files:
        _confirm(context, files)
    elif not has_traces(context.database):
        empty_state(
            "No traces at hand?", "Try a dozen clinical, support and finance answers, verified on this machine."
        )
        offer_examples(context)
        show_how_to_connect(context)
    show_uploads(st.session_state.get("upload_files", 0))


def _confirm(context: Context, files: list[UploadedFile]) -> None:
    action = st.container(horizontal=True, vertical_alignment="center")
    shown = [_show_file(context, file) for file in files]
    answers = sum(preview.answers for _, preview in shown)
    label = f"Verify {counted(answers, 'answer')}" if all(preview.complete for _, preview in shown) else "Verify all"
    unanswered = any(preview.needs_answer for _, preview in shown)
    pressed = action.button(
        label, key="verify", type="primary", disabled=label == "Verify 0 answers" and not unanswered
    )
    action.html('<span class="sd-muted">Nothing is stored until you press it.</span>')
    if pressed and unanswered:
        action.html('<span class="sd-badge sd-held">A raw MCP log still needs its answer</span>')
    elif pressed:
        for dropped, _ in shown:
            _store(context, dropped)
        st.session_state["upload_generation"] += 1
        st.session_state["upload_files"] = len(files)
        st.session_state.pop("previews", None)
        st.rerun()


def _store(context: Context, dropped: _Dropped) -> None:
    stream, bar = io.BytesIO(dropped.file.getvalue()), st.progress(0.0)

    def show(result: UploadResult) -> None:
        bar.progress(min(1.0, stream.tell() / max(1, dropped.file.size)), f"Stored {counted(result.stored, 'answer')}")

    ingest(context.database, context.actor, dropped.file.name, dropped.records(context, stream), on_progress=show)


def _preview(context: Context, dropped: _Dropped) -> Preview:
    known: dict[tuple[str | None, ...], Preview] = st.session_state.setdefault("previews", {})
    key = (dropped.file.file_id, dropped.question, dropped.answer)
    if key not in known:
        known[key] = preview_of(dropped.records(context, io.BytesIO(dropped.file.getvalue())))
    return known[key]


def _show_file(context: Context, file: UploadedFile) -> tuple[_Dropped, Preview]:
    dropped = _Dropped(file)
    with st.container(border=True, key=f"preview-{file.file_id}"):
        heading = st.empty()
        if _preview(context, dropped).needs_answer:
            notice(
                "This is a raw MCP log. It has the tool calls, but not what the agent was asked or what it answered."
            )
            left, right = st.columns(2)
            question = left.text_area("Question", key=f"question-{file.file_id}")
            answer = right.text_area("The agent's answer", key=f"answer-{file.file_id}")
            dropped = _Dropped(file, question, answer) if answer.strip() else dropped
        preview = _preview(context, dropped)
        heading.html(_heading(file.name, preview))
        if preview.samples:
            table(("Id", "Question", "Answer", "Sources"), preview.samples)
        if warnings := preview.warnings.most_common(SHOWN_PROBLEMS):
            notice("\n".join(f"In {counted(count, 'answer')}, {text}." for text, count in warnings), "warning")
        if preview.refusals:
            more = preview.refused - len(preview.refusals)
            notice("\n".join(preview.refusals + [f"and {more:,} more"] * bool(more)), "error")
    return dropped, preview


def _heading(name: str, preview: Preview) -> str:
    facts = [counted(preview.answers, "answer"), counted(preview.tool_calls, "tool call")] if preview.answers else []
    facts += [f"{preview.refused:,} refused"] * bool(preview.refused)
    summary = " · ".join(facts) + ("" if preview.complete else " in its first part")
    formats = "".join(f'<span class="sd-badge sd-blind">{escape(title)}</span>' for title in preview.formats)
    header = f'<b>{escape(name)}</b>{formats}<span class="sd-muted">{summary}</span>'
    return f'<div class="sd-upload"><header>{header}</header></div>'
