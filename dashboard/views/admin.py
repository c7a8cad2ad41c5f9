"""Admin: who gets in, who is told, what happened, and erasure."""

import streamlit as st

from sourcedesk.dashboard.components.connecting import show_span_advice
from sourcedesk.dashboard.components.forms import forget_outcomes
from sourcedesk.dashboard.context import Context
from sourcedesk.dashboard.text import page_header
from sourcedesk.dashboard.views import admin_accounts, admin_integrations, admin_records

_SECTIONS = {
    "Accounts": admin_accounts.accounts,
    "API tokens": admin_integrations.api_tokens,
    "Webhooks": admin_integrations.webhooks,
    "Event log": admin_records.event_log,
    "Erasure": admin_records.erasure,
}


def render(context: Context) -> None:
    context.actor.require("admin")
    page_header("Admin", "Who gets in, who is told, and what is kept.")
    show_span_advice(context)
    tabs = st.tabs(list(_SECTIONS), key="section", on_change=forget_outcomes)
    for tab, section in zip(tabs, _SECTIONS.values(), strict=True):
        if tab.open:
            with tab:
                section(context)
