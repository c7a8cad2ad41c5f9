"""The queue page. It is drawn by assets/queue, and its requests are answered by `QueueDesk`."""

import streamlit as st

from sourcedesk.dashboard.components.channel import converse
from sourcedesk.dashboard.components.connecting import show_how_to_connect
from sourcedesk.dashboard.components.examples import offer_examples
from sourcedesk.dashboard.components.queue_desk import QueueDesk
from sourcedesk.dashboard.context import Context, current_context
from sourcedesk.dashboard.static import add_styles
from sourcedesk.dashboard.text import empty_state, friendly_errors, page_header
from sourcedesk.db.reviews.listing import has_traces


def render(context: Context) -> None:
    if has_traces(context.database):
        add_styles("shared/screen.css", "queue/queue.css")
        _queue()
        return
    page_header("Queue")
    empty_state("No traces yet", "Answers that the verifier holds wait here for review, riskiest first.")
    if context.actor.has("reviewer"):
        offer_examples(context, with_upload_link=True)
        show_how_to_connect(context)
    _reload_once_there_are_traces()


@st.fragment
def _queue() -> None:
    with friendly_errors():
        desk = QueueDesk(current_context())
        converse("queue", desk.first_view, desk.answer)


@st.fragment(run_every=3)
def _reload_once_there_are_traces() -> None:
    with friendly_errors():
        if has_traces(current_context().database):
            st.rerun()
