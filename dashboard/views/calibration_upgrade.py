"""What admins are told above every page, after an upgrade has changed how answers are decided."""

import streamlit as st

from sourcedesk.dashboard.context import Context
from sourcedesk.dashboard.text import friendly_errors, notice
from sourcedesk.db.calibrations.upgrades import dismiss_upgrade, standing_upgrade


def upgrade_notice(context: Context) -> None:
    if not context.actor.has("admin") or not (upgrade := standing_upgrade(context.database, context.settings)):
        return
    with st.container(horizontal=True, vertical_alignment="center", key="upgrade"), friendly_errors():
        notice(f"{upgrade} {upgrade.command_advice}" if upgrade.is_retirement else str(upgrade), "warning")
        if st.button("Dismiss"):
            dismiss_upgrade(context.database, context.actor, context.settings)
            st.rerun()
