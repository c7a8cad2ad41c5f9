"""Export: choose what to download, and see how much that is."""

import streamlit as st

from sourcedesk.dashboard.cards import card, card_title
from sourcedesk.dashboard.components.filter_bar import filter_bar
from sourcedesk.dashboard.components.wording import counted
from sourcedesk.dashboard.context import Context, current_context
from sourcedesk.dashboard.downloads import EXPORT_PATH
from sourcedesk.dashboard.links import page_url
from sourcedesk.dashboard.static import add_styles
from sourcedesk.dashboard.text import escape, friendly_errors, notice, page_header, show_text
from sourcedesk.db.export.selection import ExportFilter, ExportFormat, count_traces
from sourcedesk.db.reviews.listing import filter_choices
from sourcedesk.downloads import FILES

_FORMATS: dict[ExportFormat, tuple[str, str]] = {
    "jsonl": ("Labelled traces", "JSON Lines that any install loads back, and that calibration reads."),
    "csv": ("Claims as CSV", "One row a claim, with its evidence, scores, verdict and label. Opens in Excel."),
    "parquet": ("Claims as Parquet", "The same rows with typed columns, for pandas, DuckDB or a warehouse."),
    "released": (
        "Released answers",
        "JSON Lines with the exact text that was released, its citations, and on whose word.",
    ),
}


def render(context: Context) -> None:
    add_styles("figures.css")
    page_header("Export", "Take your labels and released answers with you.")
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
        filters = filter_bar(filter_choices(context.database))
        unlabelled = st.checkbox("Include traces that nobody has labelled", disabled=format == "released")
    _offer(format, ExportFilter.parse(filters.model_dump() | {"unlabelled": unlabelled}))


@st.fragment(run_every=3)
def _offer(format: ExportFormat, wanted: ExportFilter) -> None:
    """Counted again and again, since colleagues go on deciding and undo windows pass."""
    with friendly_errors():
        context = current_context()
        settled = wanted.narrowed(undo_window_seconds=context.settings.undo_window_seconds)
        count = count_traces(context.database, context.actor, format, settled)
        if not count:
            nothing = "released answer" if format == "released" else "trace" if wanted.unlabelled else "labelled trace"
            notice(f"No {nothing} matches. Decisions and labels from the Review page appear here at once.")
            return
        address, name = page_url(EXPORT_PATH, format=format, **wanted.as_query()), FILES[format][0]
        with st.container(horizontal=True, vertical_alignment="center"):
            st.html(f'<a href="{escape(address)}" download class="sd-download">Download {name}</a>', width="content")
            show_text(f"{counted(count, 'trace')}. {_small_print(context, format)}", "muted")


def _small_print(context: Context, format: ExportFormat) -> str:
    blind = "" if context.actor.has("admin") else " Answers that await your blind review are left out too."
    if format == "released":
        return f"A release that can still be undone is left out.{blind}"
    return f"Undone labels are left out, and inferred ones are marked.{blind}"
