"""What admins are told above every page, after an upgrade has changed how answers are decided."""

import streamlit as st

from sourcedesk.dashboard.context import Context
from sourcedesk.dashboard.links import go_to
from sourcedesk.dashboard.text import friendly_errors, notice
from sourcedesk.db.calibrations.candidates import saved_candidates
from sourcedesk.db.calibrations.learning import learning_status, start_learning
from sourcedesk.db.calibrations.upgrades import dismiss_upgrade, standing_upgrade


def upgrade_notice(context: Context) -> None:
    admin = context.database, context.actor, context.settings
    if not context.actor.has("admin") or not (upgrade := standing_upgrade(context.database, context.settings)):
        return
    learning = learning_status(context.database, context.actor)
    newest = saved_candidates(context.database, context.actor, limit=1)
    is_fitted = upgrade.is_retirement and not newest[0].is_retired
    is_fit_due = upgrade.is_retirement and not is_fitted and not learning.is_running
    with st.container(key="upgrade"), friendly_errors():
        with st.container(horizontal=True, vertical_alignment="center"):
            notice(
                f"{upgrade} A new candidate waits on the Calibration page." if is_fitted else str(upgrade), "warning"
            )
            is_fit_asked = is_fit_due and st.button("Fit again from your labels", type="primary")
            is_dismissed = st.button("Dismiss")
        if is_fit_asked:
            start_learning(*admin, may_train=upgrade.had_adapter)
            go_to("calibration")
        if is_dismissed:
            dismiss_upgrade(*admin)
            st.rerun()
