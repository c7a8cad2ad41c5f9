"""Admin: who gets in, who is told, what happened, and erasure."""

from collections.abc import Callable

import streamlit as st

from sourcedesk.dashboard.components.connecting import show_span_advice
from sourcedesk.dashboard.components.forms import forget_outcomes
from sourcedesk.dashboard.context import Context
from sourcedesk.dashboard.text import page_header
from sourcedesk.dashboard.views import admin_accounts, admin_integrations, admin_projects, admin_records


def _sections(context: Context) -> dict[str, Callable[[Context], None]]:
    runs_desk = context.actor.is_desk_admin
    return {
        **({"Accounts": admin_accounts.accounts} if runs_desk else {}),
        **({"Members": admin_projects.members} if context.shows_projects or not runs_desk else {}),
        "API tokens": admin_integrations.api_tokens,
        "Webhooks": admin_integrations.webhooks,
        "Tools": admin_projects.tools,
        "Event log": admin_records.event_log,
        "Erasure": admin_records.erasure,
        **({"Projects": admin_projects.projects} if context.shows_projects and runs_desk else {}),
    }


def render(context: Context) -> None:
    context.actor.require("admin")
    page_header("Admin", "Who gets in, who is told, and what is kept.")
    show_span_advice(context)
    sections = _sections(context)
    tabs = st.tabs(list(sections), key="section", on_change=forget_outcomes)
    for tab, section in zip(tabs, sections.values(), strict=True):
        if tab.open:
            with tab:
                section(context)
