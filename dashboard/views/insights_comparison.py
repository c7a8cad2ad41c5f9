"""The card of the Insights page that sets versions, models or agents side by side."""

import streamlit as st

from sourcedesk.dashboard.cards import card_title
from sourcedesk.dashboard.components.filter_bar import bound_widget, set_in_address
from sourcedesk.dashboard.context import Context
from sourcedesk.dashboard.links import queue_url
from sourcedesk.dashboard.text import escape, printable, show_text
from sourcedesk.db.insights.comparison import Comparison, Group, compare
from sourcedesk.db.reviews.facts import Fact
from sourcedesk.db.reviews.filters import QueueFilter

_COUNTS: dict[Fact, str] = {"report": "Answers", "review": "Reviewed"}
_SHARES: dict[Fact, tuple[str, str]] = {
    "hold": ("Held by the verifier", "held"),
    "fault": ("Fault confirmed by a reviewer", "rejected"),
    "wrong_source": ("With a wrong source", "wrong_source"),
}
"""Each with its title and its colour."""


def show_comparison(context: Context, filters: QueueFilter, keys: list[str]) -> None:
    key = st.query_params.get("by")
    with st.container(horizontal=True, vertical_alignment="center"):
        card_title("Compare versions", "Split the answers by a key of their metadata, such as the prompt or the model.")
        st.selectbox(
            "Split by",
            keys if key is None or key in keys else [*keys, key],
            index=None,
            placeholder="Split by",
            format_func=printable,
            accept_new_options=True,
            label_visibility="collapsed",
            width=260,
            **bound_widget("split-by", key, lambda new: set_in_address("by", new)),
        )
    if not key:
        return
    comparison = compare(context.database, context.actor, key, filters)
    if not comparison.groups:
        show_text(f"None of these answers has {key} in its metadata.", "muted")
        return
    st.html(_table(comparison, filters))
    shown = len(comparison.groups)
    rest = f" The {shown} commonest of {comparison.values:,} values are shown." if comparison.values > shown else ""
    show_text(
        "Shares are of each row's answers, with 95% intervals. Faults are confirmed only as answers are reviewed, so "
        f"compare them once each row's holds have been worked through.{rest}",
        "muted",
    )


def _table(comparison: Comparison, filters: QueueFilter) -> str:
    titles = [comparison.key, *_COUNTS.values(), *(title for title, _ in _SHARES.values())]
    widest = {fact: max(group.share(fact).high for group in comparison.groups) for fact in _SHARES}
    rows = []
    for group in comparison.groups:
        own = filters.narrowed(meta=f"{comparison.key}={group.value}")
        cells = [escape(group.value), *(_link(group, fact, own) for fact in _COUNTS)]
        cells += [_share(group, fact, own, widest[fact]) for fact in _SHARES]
        rows.append(f"<tr>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>")
    head = "".join(f"<th>{escape(title)}</th>" for title in titles)
    return f'<table class="sd-table sd-comparison"><thead><tr>{head}</tr></thead><tbody>{"".join(rows)}</tbody></table>'


def _link(group: Group, fact: Fact, filters: QueueFilter) -> str:
    return f'<a href="{escape(queue_url(**filters.narrowed(has=fact).as_query()))}">{group.answers[fact]:,}</a>'


def _share(group: Group, fact: Fact, filters: QueueFilter, widest: float) -> str:
    """The intervals of a column are drawn to one scale, so that overlaps can be seen."""
    share = group.share(fact)
    places = ";".join(f"--{name}:{value / widest:.1%}" for name, value in share._asdict().items())
    interval = f'<div class="sd-interval sd-{_SHARES[fact][1]}" style="{places}"></div>'
    return f'{_link(group, fact, filters)}<span class="sd-muted"> · {share}</span>{interval}'
