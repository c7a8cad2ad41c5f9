"""Which policy is on, and what it was measured to miss and to hold."""

from typing import get_args

import streamlit as st

from sourcedesk.core.calibration.model import OperatingPoint, shipped_calibration
from sourcedesk.core.calibration.summary import known_rates, measured_rates
from sourcedesk.core.errors import SourcedeskError
from sourcedesk.core.report import Policy
from sourcedesk.dashboard.context import Context
from sourcedesk.dashboard.links import page_url
from sourcedesk.dashboard.text import escape
from sourcedesk.db.calibrations.activation import InForce, in_force

_NOT_MEASURED = "rates not measured"


def is_calibrated(context: Context, force: InForce) -> bool:
    return force.calibration.suits(force.models(context.settings))


def where_measured(force: InForce) -> str:
    if force.calibration.id == shipped_calibration().id:
        return "Its rates come from Sourcedesk's held-out answers, and may differ on your answers."
    return "Its rates come from the labels that it was calibrated with."


def show_policies(context: Context, force: InForce) -> None:
    tiles = []
    for policy in get_args(Policy):
        rates = _rates(context, force, policy)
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
        text, rates = _badge_text(context, force), _rates(context, force, force.policy)
        hint = f"Calibration {force.calibration.id}. {rates}. {where_measured(force)}"
    except SourcedeskError as error:
        text, hint = "The calibration cannot be used", str(error)
    link = f'href="{escape(page_url("calibration"))}"' if context.actor.has("reviewer") else ""
    st.html(f'<a class="sd-policy" {link} title="{escape(hint)}">{text}</a>', width="content")


def _rates(context: Context, force: InForce, policy: Policy) -> str:
    measured = measured_rates(force.calibration.policies[policy]) if is_calibrated(context, force) else []
    return "; ".join(measured or [_NOT_MEASURED]).capitalize()


def _badge_text(context: Context, force: InForce) -> str:
    """Claims on the first line, and whole answers on the second."""
    point = force.point if is_calibrated(context, force) else OperatingPoint(threshold=force.point.threshold)
    claims = known_rates([("misses {}", point.miss_rate), ("false holds {}", point.false_hold_rate)], ", ")
    answers = known_rates(
        [("allows {} of clean answers", point.clean_answers_allowed), ("stops {} of bad", point.bad_answers_stopped)],
        ", ",
    )
    second_line = f"<small>{answers.capitalize()}</small>" if answers else ""
    return f"{force.policy.capitalize()} policy<span><i>: </i>{claims or _NOT_MEASURED}</span>{second_line}"
