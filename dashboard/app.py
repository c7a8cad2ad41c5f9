"""The script that Streamlit runs for every page: sign-in, navigation, and errors as plain sentences."""

from collections.abc import Callable
from importlib import import_module

import streamlit as st

from sourcedesk.dashboard import ASSETS
from sourcedesk.dashboard.components.forms import forget_outcomes, ignore_double_clicks
from sourcedesk.dashboard.components.project_menu import project_menu
from sourcedesk.dashboard.context import Context, current_context
from sourcedesk.dashboard.links import PAGES_KEY, asked_project, go_to
from sourcedesk.dashboard.sign_in import show_account
from sourcedesk.dashboard.static import add_styles
from sourcedesk.dashboard.text import friendly_errors, notice
from sourcedesk.dashboard.views.calibration_policy import policy_badge
from sourcedesk.dashboard.views.calibration_upgrade import upgrade_notice
from sourcedesk.db.access.actors import NotAllowedError, Role
from sourcedesk.db.reviews.entries import leave_desk
from sourcedesk.db.reviews.listing import has_traces

PAGES: dict[str, Role] = {
    "upload": "reviewer",
    "queue": "viewer",
    "review": "viewer",
    "repairs": "viewer",
    "adjudication": "admin",
    "knowledge": "viewer",
    "export": "reviewer",
    "calibration": "reviewer",
    "insights": "viewer",
    "admin": "admin",
}
"""Each is a module of `views`, with the least role that may open it."""


def _view(context: Context, name: str) -> Callable[[], None]:
    def run() -> None:
        context.actor.require(PAGES[name])
        import_module(f"sourcedesk.dashboard.views.{name}").render(context)

    return run


def _navigate(context: Context) -> None:
    def home() -> None:
        go_to("queue" if has_traces(context.database) or not context.actor.has("reviewer") else "upload")

    pages = {
        name: st.Page(
            _view(context, name),
            title=name.capitalize(),
            url_path=name,
            visibility="visible" if context.actor.has(role) else "hidden",
        )
        for name, role in PAGES.items()
    }
    st.session_state[PAGES_KEY] = pages
    start = st.Page(home, title="Sourcedesk", default=True, visibility="hidden")
    page = st.navigation([start, *pages.values()], position="top")
    st.set_page_config(page_title=f"{page.title} · Sourcedesk")
    if st.session_state.get("last_page") == "review" and page.url_path != "review":
        leave_desk(context.database, context.actor)
    if st.session_state.get("last_page") != page.url_path:
        forget_outcomes()
    st.session_state["last_page"] = page.url_path
    with st.container(key="account", horizontal=True, vertical_alignment="center", width="content", wrap=False):
        ignore_double_clicks()
        policy_badge(context)
        project_menu(context)
        with st.popover("Account", icon=":material/account_circle:", type="tertiary"):
            show_account(context.database, context.settings, context.actor)
    upgrade_notice(context)
    page.run()


def _context() -> Context:
    """A link may name a project that has been renamed or removed, and without a project there is no menu."""
    try:
        return current_context()
    except NotAllowedError as error:
        notice(str(error), "error")
        if asked_project():
            st.html('<a href="./">Open the desk</a>')
        st.stop()


st.set_page_config(page_title="Sourcedesk", page_icon=ASSETS / "logo.svg", layout="wide")
st.logo(ASSETS / "logo.svg", size="medium")
add_styles("base.css")
with friendly_errors():
    _navigate(_context())
