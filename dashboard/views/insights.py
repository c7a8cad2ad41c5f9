"""Insights: what the verifier and the reviewers have been doing. Every chart leads to the answers behind it."""

from collections.abc import Callable
from datetime import date, timedelta

import streamlit as st

from sourcedesk.dashboard.cards import card, card_title
from sourcedesk.dashboard.charts import show_chart
from sourcedesk.dashboard.context import Context
from sourcedesk.dashboard.links import queue_url
from sourcedesk.dashboard.static import add_styles
from sourcedesk.dashboard.text import Link, empty_state, page_header
from sourcedesk.dashboard.views import insights_reviews, insights_verdicts
from sourcedesk.dashboard.views.insights_panel import Panel
from sourcedesk.db.insights import misses, reviews, verdicts
from sourcedesk.db.tables.base import now

_PERIODS = {"7 days": 7, "30 days": 30, "90 days": 90, "All time": None}


def render(context: Context) -> None:
    add_styles("figures.css")
    title, choice = st.columns([3, 2], vertical_alignment="center")
    with title:
        page_header("Insights", "Click a bar or a cell to open its answers in the queue.")
    with choice, st.container(horizontal_alignment="right"):
        period = st.segmented_control(
            "Traces received in", list(_PERIODS), default="30 days", required=True, label_visibility="collapsed"
        )
    days = _PERIODS[period]
    since = now().date() - timedelta(days=days - 1) if days else None
    asked = (context.database, context.actor, since)

    decisions = verdicts.decisions_by_day(*asked)
    if not decisions:
        empty_state("Nothing to show yet", "No trace that was received in this period has been verified.")
        return
    # Each is queried as it is drawn, so that the first charts do not wait for the last.
    panels: list[Callable[[], Panel]] = [
        lambda: insights_verdicts.decisions(decisions),
        lambda: insights_reviews.misses(misses.estimated_misses(*asked)),
        lambda: insights_verdicts.tools(verdicts.verdicts_by_tool(*asked)),
        lambda: insights_verdicts.confusion(verdicts.confused_tools(*asked)),
        lambda: insights_reviews.overrides(reviews.overrides(*asked)),
        lambda: insights_reviews.repairs(reviews.repair_outcomes(*asked)),
        lambda: insights_reviews.times(reviews.waiting_times(*asked), reviews.reading_times(*asked)),
        lambda: insights_reviews.agreement(reviews.agreement(*asked)),
    ]
    for start in range(0, len(panels), 2):
        for position, column in enumerate(st.columns(2), start):
            with card(str(position), column):
                _show(panels[position](), since)


def _show(panel: Panel, since: date | None) -> None:
    base = {"state": "all", "since": since}
    link = Link("Open in the queue", queue_url(**base | panel.filters))
    card_title(panel.title, panel.summary, link if panel.chart else None)
    if panel.chart:
        show_chart(panel.chart, panel.title, lambda mark: base | panel.marks[mark])
