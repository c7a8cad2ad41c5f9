"""Which policy is on, and what it was measured to miss and to hold."""

from typing import get_args

import streamlit as st

from sourcedesk.core.calibration.model import shipped_calibration
from sourcedesk.core.errors import SourcedeskError
from sourcedesk.core.report import Policy
from sourcedesk.dashboard.context import Context
from sourcedesk.dashboard.text import escape
from sourcedesk.db.calibrations.activation import InForce, in_force


def is_calibrated(context: Context, force: InForce) -> bool:
    return force.calibration.suits(force.models(context.settings))


def where_measured(force: InForce) -> str:
    if force.calibration.id == shipped_calibration().id:
        return "Its rates come from Sourcedesk's held-out cases, and may differ on your answers."
    return "Its rates come from the labels that it was calibrated with."


def show_policies(context: Context, force: InForce) -> None:
    tiles = []
    for policy in get_args(Policy):
        rates = _measured(context, force, policy, "Misses {} of bad claims and holds {} of good ones")
        threshold = f"held from a risk of {force.calibration.policies[policy].threshold:.3g}"
        name = f"<strong>{policy.capitalize()}</strong>"
        if policy == force.policy:
            tiles.append(
                f'<div aria-current="true">{name}<span class="sd-badge sd-info">On</span>{rates}; {threshold}</div>'
            )
        else:
            tiles.append(f"<div>{name}{rates}; {threshold}</div>")
    st.html(f'<div class="sd-policies">{"".join(tiles)}</div>')


def policy_badge(context: Context) -> None:
    """For the header of every page."""
    try:
        force = in_force(context.database, context.settings)
        rates = _measured(context, force, force.policy, "misses {}, false holds {}").lower()
        text = f"{force.policy.capitalize()} policy<span><i>: </i>{rates}</span>"
        hint = f"Calibration {force.calibration.id}. {where_measured(force)}"
    except SourcedeskError as error:
        text, hint = "The calibration cannot be used", str(error)
    link = 'href="calibration"' if context.actor.has("reviewer") else ""
    st.html(f'<a class="sd-policy" {link} title="{escape(hint)}">{text}</a>', width="content")


def _measured(context: Context, force: InForce, policy: Policy, wording: str) -> str:
    point = force.calibration.policies[policy]
    if point.miss_rate is None or point.false_hold_rate is None or not is_calibrated(context, force):
        return "Rates not measured"
    return wording.format(_percent(point.miss_rate), _percent(point.false_hold_rate))


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.1 else f"{share:.1%}"
