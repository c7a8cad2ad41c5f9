"""Insights: what the verifier and the reviewers have been doing. Every chart leads to the answers behind it."""

from collections.abc import Iterator
from datetime import date, timedelta

import streamlit as st

from sourcedesk.dashboard.cards import card, card_title
from sourcedesk.dashboard.charts import show_chart
from sourcedesk.dashboard.components.filter_bar import bound_widget, filter_bar, set_in_address
from sourcedesk.dashboard.context import Context
from sourcedesk.dashboard.links import address, queue_url, set_address
from sourcedesk.dashboard.static import add_styles
from sourcedesk.dashboard.text import Link, empty_state, page_header
from sourcedesk.dashboard.views import insights_reviews, insights_verdicts
from sourcedesk.dashboard.views.insights_comparison import show_comparison
from sourcedesk.dashboard.views.insights_panel import Panel
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.insights import misses, reviews, verdicts
from sourcedesk.db.insights.scope import verified
from sourcedesk.db.reviews.filters import QueueFilter
from sourcedesk.db.reviews.listing import count_waiting, filter_choices
from sourcedesk.db.tables.base import now

_PERIODS = {"7 days": 7, "30 days": 30, "90 days": 90, "All time": None}
_FIRST_PERIOD = "30 days"


def render(context: Context) -> None:
    add_styles("figures.css")
    if not address():
        set_address({"state": "all", "since": str(_start_of(_FIRST_PERIOD))})
    title, period = st.columns([3, 2], vertical_alignment="center")
    with title:
        page_header("Insights", "Click a bar or a cell to open its answers in the queue.")
    choices = filter_choices(context.database)
    filters = verified(filter_bar(choices))
    with period, st.container(horizontal_alignment="right"):
        _choose_period(filters)

    if not count_waiting(context.database, context.actor, filters):
        empty_state("Nothing to show yet", "No verified answer matches these filters.")
        return
    if choices.metadata_keys:
        with card("comparison"):
            show_comparison(context, filters, choices.metadata_keys)
    places = (column for _ in range(4) for column in st.columns(2))
    for panel, column in zip(panels(context.database, context.actor, filters), places, strict=True):
        with card(panel.title, column):
            _show(panel, filters)


def panels(database: Database, actor: Actor, filters: QueueFilter) -> Iterator[Panel]:
    """Each is queried as it is drawn, so that the first charts do not wait for the last."""
    asked = (database, actor, filters)
    yield insights_verdicts.decisions(verdicts.decisions_by_day(*asked))
    yield insights_reviews.misses(misses.estimated_misses(*asked))
    yield insights_verdicts.tools(verdicts.verdicts_by_tool(*asked))
    yield insights_verdicts.confusion(verdicts.confused_tools(*asked))
    yield insights_reviews.overrides(reviews.overrides(*asked))
    yield insights_reviews.repairs(reviews.repair_outcomes(*asked))
    yield insights_reviews.times(reviews.waiting_times(*asked), reviews.reading_times(*asked))
    yield insights_reviews.agreement(reviews.agreement(*asked))


def _start_of(period: str) -> date | None:
    days = _PERIODS[period]
    return now().date() - timedelta(days=days - 1) if days else None


def _choose_period(filters: QueueFilter) -> None:
    def choose(period: str | None) -> None:
        # With a state the address is not empty, which would mean the first period.
        set_in_address("state", filters.state)
        set_in_address("since", period and _start_of(period))
        set_in_address("until", None)

    shown = next((name for name in _PERIODS if (_start_of(name), None) == (filters.since, filters.until)), None)
    st.segmented_control(
        "Traces received in", list(_PERIODS), label_visibility="collapsed", **bound_widget("period", shown, choose)
    )


def _show(panel: Panel, filters: QueueFilter) -> None:
    link = Link("Open in the queue", queue_url(**filters.narrowed(**panel.filters).as_query()))
    card_title(panel.title, panel.summary, link if panel.chart else None)
    if panel.chart:
        show_chart(panel.chart, panel.title, lambda mark: filters.narrowed(**panel.marks[mark].filters).as_query())
