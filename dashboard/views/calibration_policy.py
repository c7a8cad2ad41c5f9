"""Which policy is on, and what it was measured to miss and to hold."""

import streamlit as st

from sourcedesk.core.calibration import OperatingPoint
from sourcedesk.core.errors import SourcedeskError
from sourcedesk.dashboard.context import Context
from sourcedesk.dashboard.text import escape
from sourcedesk.db.calibrations import InForce, in_force


def measured(point: OperatingPoint) -> str:
    if point.miss_rate is None or point.false_hold_rate is None:
        return "misses and false holds not measured"
    return f"misses {_percent(point.miss_rate)} of bad claims, holds {_percent(point.false_hold_rate)} of good ones"


def is_calibrated(context: Context, force: InForce) -> bool:
    return force.calibration.suits(force.models(context.settings))


def policy_badge(context: Context) -> None:
    try:
        force = in_force(context.database, context.settings)
        rates = measured(force.point) if is_calibrated(context, force) else "not calibrated for the models in use"
        text = f"{force.policy.capitalize()} policy: {rates}"
    except SourcedeskError:
        text = "The calibration or a model in force cannot be used"
    st.html(f'<a class="sd-muted" style="font-size:.85rem;text-decoration:none" href="calibration">{escape(text)}</a>')


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.1 else f"{share:.1%}"
