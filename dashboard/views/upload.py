"""The upload page: drop files, see what was understood, then watch them being verified."""

import threading
from dataclasses import dataclass, field

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from sourcedesk.dashboard.components.connecting import show_how_to_connect
from sourcedesk.dashboard.components.examples import offer_examples
from sourcedesk.dashboard.components.preview import SHOWN_PROBLEMS, Novelty, Preview, novelty_of, preview_of
from sourcedesk.dashboard.components.storing import DroppedFile, store_in_background
from sourcedesk.dashboard.components.upload_results import show_newest_uploads, show_uploads
from sourcedesk.dashboard.components.wording import counted
from sourcedesk.dashboard.context import Context, current_context
from sourcedesk.dashboard.static import add_styles
from sourcedesk.dashboard.text import empty_state, escape, explain, notice, page_header, table
from sourcedesk.db.reviews.listing import has_traces
from sourcedesk.db.reviews.uploads import stored_fingerprints

_MOST_LOGS = 20
"""How many raw logs of one archive are asked for their answers. The others are refused for the lack of one."""


@dataclass
class _Drop:
    """What is in the drop zone. A plain object, since Streamlit may end a run at any use of its session state."""

    number: int = 0
    """A new key is the only way to empty the drop zone."""
    previews: dict[tuple[object, ...], Preview] = field(default_factory=dict)
    problem: str | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)


def render(context: Context) -> None:
    add_styles("upload.css")
    page_header(
        "Upload traces",
        "Native JSON, OpenAI, Anthropic, Claude Code, LangChain, LangSmith, Langfuse, OpenTelemetry, OpenInference, "
        "RAGAS or raw MCP logs, zipped or not.",
    )
    drop: _Drop = st.session_state.setdefault("drop", _Drop())
    files = st.file_uploader(
        "Trace files", accept_multiple_files=True, key=f"files-{drop.number}", label_visibility="collapsed"
    )
    if files:
        _confirm(context, drop, files)
    elif not has_traces(context.database):
        empty_state(
            "No traces at hand?", "Try a dozen clinical, support and finance answers, verified on this machine."
        )
        offer_examples(context)
        show_how_to_connect(context)
    show_uploads()


def _confirm(context: Context, drop: _Drop, files: list[UploadedFile]) -> None:
    action = st.container(horizontal=True, vertical_alignment="center")
    known: dict[str, str] = {}
    shown = [_show_file(context, drop, file, known) for file in files]
    new = sum(novelty.new for _, novelty in shown)
    label, is_useful = f"Verify {counted(new, 'answer')}", True
    if not all(preview.complete and not preview.unanswered for preview, _ in shown):
        label = "Verify all"
    elif not new:
        is_useful = any(novelty.stored and preview.has_labels for preview, novelty in shown)
        label = "Import their labels" if is_useful else "Nothing new to verify"
    # A callback runs before anything else, so the press counts even if the page is left at once.
    action.button(
        label, key="verify", type="primary", disabled=not is_useful, on_click=_store, args=(drop, drop.number, files)
    )
    action.html('<span class="sd-muted">Nothing is stored until you press it.</span>')
    if drop.problem:
        with action:
            notice(drop.problem, "warning")
        drop.problem = None


def _store(drop: _Drop, number: int, files: list[UploadedFile]) -> None:
    try:
        context = current_context()
        dropped = [_with_answers(context, drop, file) for file in files]
        if any(len(each.answers) < len(_logs(context, drop, file)) for each, file in zip(dropped, files, strict=True)):
            drop.problem = "A raw MCP log still needs its answer."
            return
        with drop.lock:
            if drop.number == number:
                store_in_background(context, dropped)
                drop.number += 1
                drop.previews.clear()
        show_newest_uploads()
    except Exception as error:
        drop.problem = explain(error)


def _preview(context: Context, drop: _Drop, file: UploadedFile, dropped: DroppedFile) -> Preview:
    key = (file.file_id, *dropped.answers.items())
    if key not in drop.previews:
        drop.previews[key] = preview_of(dropped.records(context.settings))
    return drop.previews[key]


def _logs(context: Context, drop: _Drop, file: UploadedFile) -> list[str]:
    return list(_preview(context, drop, file, DroppedFile(file.name, file.getvalue())).unanswered)[:_MOST_LOGS]


def _with_answers(context: Context, drop: _Drop, file: UploadedFile) -> DroppedFile:
    answers = {}
    for position, log in enumerate(_logs(context, drop, file)):
        question, answer = (st.session_state.get(f"{part}-{file.file_id}-{position}", "") for part in "qa")
        if answer.strip():
            answers[log] = (question, answer)
    return DroppedFile(file.name, file.getvalue(), answers)


def _show_file(context: Context, drop: _Drop, file: UploadedFile, known: dict[str, str]) -> tuple[Preview, Novelty]:
    """`known` has the fingerprints of the files above this one, by id, and gains this one's."""
    with st.container(border=True, key=f"preview-{file.file_id}"):
        heading = st.empty()
        for position, log in enumerate(_logs(context, drop, file)):
            notice(f"{log} is a raw MCP log. It has the tool calls, but not what the agent was asked or answered.")
            left, right = st.columns(2)
            left.text_area("Question", key=f"q-{file.file_id}-{position}")
            right.text_area("The agent's answer", key=f"a-{file.file_id}-{position}")
        preview = _preview(context, drop, file, _with_answers(context, drop, file))
        known |= stored_fingerprints(context.database, context.actor, {name for name, _ in preview.identities})
        novelty = novelty_of(preview, known)
        heading.html(_heading(file.name, preview, novelty))
        if preview.samples:
            table(("Id", "Question", "Answer", "Sources"), preview.samples)
        if warnings := preview.warnings.most_common(SHOWN_PROBLEMS):
            notice("\n".join(f"In {counted(count, 'answer')}, {text}." for text, count in warnings), "warning")
        if preview.refusals:
            more = preview.refused - len(preview.refusals)
            notice("\n".join(preview.refusals + [f"and {more:,} more"] * bool(more)), "error")
    return preview, novelty


def _heading(name: str, preview: Preview, novelty: Novelty) -> str:
    facts = [counted(preview.answers, "answer"), counted(preview.tool_calls, "tool call")] if preview.answers else []
    facts += [f"{novelty.stored:,} already stored"] * bool(novelty.stored)
    facts += [f"{novelty.id_in_use:,} with the id of a different trace"] * bool(novelty.id_in_use)
    facts += [f"{preview.refused:,} refused"] * bool(preview.refused)
    summary = " · ".join(facts) + ("" if preview.complete else " in its first part")
    formats = "".join(f'<span class="sd-badge sd-blind">{escape(title)}</span>' for title in preview.formats)
    header = f'<b>{escape(name)}</b>{formats}<span class="sd-muted">{summary}</span>'
    return f'<div class="sd-upload"><header>{header}</header></div>'
