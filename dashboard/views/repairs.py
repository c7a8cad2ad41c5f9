"""The Repairs page. It is drawn by assets/repairs, and its requests are answered by `RepairsDesk`."""

import streamlit as st

from sourcedesk.dashboard.components.channel import converse
from sourcedesk.dashboard.components.repairs_desk import RepairsDesk
from sourcedesk.dashboard.context import Context, current_context
from sourcedesk.dashboard.static import add_styles
from sourcedesk.dashboard.text import friendly_errors


def render(_context: Context) -> None:
    add_styles("shared/screen.css", "shared/answer.css", "repairs/repairs.css")
    _desk()


@st.fragment
def _desk() -> None:
    with friendly_errors():
        desk = RepairsDesk(current_context())
        converse("repairs", desk.first_view, desk.answer)
