"""The review page. It is drawn by assets/review, and its requests are answered by `ReviewDesk`."""

import streamlit as st

from sourcedesk.dashboard.components.channel import converse
from sourcedesk.dashboard.components.review_desk import ReviewDesk
from sourcedesk.dashboard.context import Context, current_context
from sourcedesk.dashboard.static import add_styles
from sourcedesk.dashboard.text import friendly_errors


def render(_context: Context) -> None:
    add_styles("shared/screen.css", "shared/answer.css", "review/layout.css", "review/claims.css", "review/sources.css")
    _desk()


@st.fragment
def _desk() -> None:
    with friendly_errors():
        desk = ReviewDesk(current_context())
        converse("review", desk.first_view, desk.answer)
