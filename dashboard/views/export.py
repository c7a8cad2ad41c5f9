"""Export: choose what to download, and see how much that is."""

import streamlit as st

from sourcedesk.dashboard.cards import card, card_title
from sourcedesk.dashboard.context import Context
from sourcedesk.dashboard.downloads import EXPORT_PATH, FILES, ExportRequest
from sourcedesk.dashboard.links import page_url
from sourcedesk.dashboard.static import add_styles
from sourcedesk.dashboard.text import escape, notice, page_header, printable, show_text
from sourcedesk.db.export.selection import ExportFormat, count_traces, filter_choices
from sourcedesk.db.tables.traces import STATES

_FORMATS: dict[ExportFormat, tuple[str, str]] = {
    "jsonl": ("Labelled traces", "JSON Lines that any install loads back, and that calibration reads."),
    "csv": ("Claims as CSV", "One row a claim, with its evidence, scores, verdict and label. Opens in Excel."),
    "parquet": ("Claims as Parquet", "The same rows with typed columns, for pandas, DuckDB or a warehouse."),
    "released": ("Released answers", "JSON Lines with the exact text that was released, and on whose word."),
}


def render(context: Context) -> None:
    add_styles("figures.css")
    page_header("Export", "Take your labels and released answers with you.")
    uploads, reviewers = filter_choices(context.database, context.actor)
    left, right = st.columns(2, gap="medium")
    with card("format", left):
        card_title("What")
        format = st.radio(
            "Format",
            list(_FORMATS),
            format_func=lambda key: _FORMATS[key][0],
            captions=[caption for _, caption in _FORMATS.values()],
            label_visibility="collapsed",
        )
    with card("filters", right):
        card_title("Which traces")
        asked = _filters(format, uploads, reviewers)

    count = count_traces(context.database, context.actor, format, asked.filter(context.settings))
    if not count:
        nothing = "released answer" if format == "released" else "trace" if asked.unlabelled else "labelled trace"
        notice(f"No {nothing} matches. Decisions and labels from the Review page appear here at once.")
        return
    address, name = page_url(EXPORT_PATH, **asked.model_dump(exclude_defaults=True)), FILES[format][0]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.html(f'<a href="{escape(address)}" download class="sd-download">Download {name}</a>', width="content")
        show_text(f"{count:,} {'trace' if count == 1 else 'traces'}. {_small_print(context, format)}", "muted")


def _filters(format: ExportFormat, uploads: dict[int, str], reviewers: list[str]) -> ExportRequest:
    of_labels = format != "released"
    first, second = st.columns(2)
    since = first.date_input("Received from", value=None, format="YYYY-MM-DD")
    until = second.date_input("Received until", value=None, format="YYYY-MM-DD")
    reviewer = first.selectbox("Reviewer", reviewers, index=None, placeholder="Anyone", format_func=printable)
    state = second.selectbox("State", STATES, index=None, placeholder="Any", disabled=not of_labels)
    upload = st.selectbox(
        "Upload", list(uploads), index=None, placeholder="Any", format_func=lambda id: printable(f"{id}: {uploads[id]}")
    )
    unlabelled = st.checkbox("Include traces that nobody has labelled", disabled=not of_labels)
    return ExportRequest(
        format=format,
        since=since,
        until=until,
        upload=upload,
        reviewer=reviewer,
        state=state if of_labels else None,
        unlabelled=unlabelled and of_labels,
    )


def _small_print(context: Context, format: ExportFormat) -> str:
    if format == "released":
        return "A release that can still be undone is left out."
    blind = "" if context.actor.has("admin") else " Answers that await your blind review are left out too."
    return f"Undone labels are left out, and inferred ones are marked.{blind}"
