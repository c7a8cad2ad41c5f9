"""Calibration: what is in force, and a candidate to compare with it. Only an admin changes anything."""

from collections.abc import Callable
from typing import get_args

import streamlit as st

from sourcedesk.core.calibration import Calibration
from sourcedesk.core.errors import SourcedeskError
from sourcedesk.core.report import Policy
from sourcedesk.core.tuning.candidate import Candidate, promise_of
from sourcedesk.dashboard.context import Context, current_context
from sourcedesk.dashboard.text import empty_state, explain, notice, page_header, printable, show_text, table
from sourcedesk.dashboard.views.calibration_policy import is_calibrated, measured
from sourcedesk.dashboard.views.calibration_preview import show_preview
from sourcedesk.db import calibrations, candidates
from sourcedesk.db.calibrations import Change, InForce
from sourcedesk.db.redeciding import count_open_answers, decide_open_answers

_MESSAGE = "calibration_message"
_CHOSEN = "calibration_chosen"
_ACTIONS = {
    "calibration_activated": "Activated",
    "calibration_rolled_back": "Rolled back to",
    "policy_switched": "Switched policy",
}
_ORIGINS = {"labels": "fitted", "training": "trained", "file": "uploaded"}


def render(context: Context) -> None:
    page_header("Calibration", "Say how many bad claims may slip through, and see what that costs in reviews.")
    history = calibrations.changes(context.database, context.actor)
    # Always one element, so that what follows keeps its place when a message comes or goes.
    with st.container():
        if message := st.session_state.pop(_MESSAGE, None):
            notice(*message)
    with st.container(border=True):
        force = _show_in_force(context, history)
    if force:
        _show_candidates(context, force)
    if history:
        st.subheader("History", anchor=False)
        table(["When (UTC)", "Who", "What", "Calibration", "Policy"], map(_history_row, history))


def _act(action: Callable[[Context], str | None]) -> None:
    """A button's callback. It runs before the page is drawn, so the page shows the outcome."""
    try:
        if message := action(current_context()):
            st.session_state[_MESSAGE] = (message, "success")
    except Exception as error:
        st.session_state[_MESSAGE] = (explain(error), "error")


def _show_in_force(context: Context, history: list[Change]) -> InForce | None:
    description, actions = st.columns([5, 2], vertical_alignment="center")
    force = None
    with description:
        try:
            force = calibrations.in_force(context.database, context.settings)
            _describe(context, force)
        except SourcedeskError as error:
            notice(f"{error} Workers verify nothing until this is put right.", "error")
    if not context.actor.has("admin"):
        return force
    with actions:
        if force:
            other: Policy = "strict" if force.policy == "balanced" else "balanced"
            st.button(f"Switch to {other}", width="stretch", on_click=_act, args=(lambda c: _switch(c, other),))
            _offer_deciding_again(context)
        if history and history[0].can_be_rolled_back:
            st.button("Roll back", width="stretch", on_click=_act, args=(lambda c: _roll_back(c, history[0]),))
    return force


def _describe(context: Context, force: InForce) -> None:
    calibration = force.calibration
    promise = promise_of(calibration)
    show_text(f"In force: {calibration.id}" + (f", which promises {promise}" if promise else ""))
    if not is_calibrated(context, force):
        notice("It was fitted with other models than those in use, so its risks and rates do not apply.", "warning")
    rows = [
        (f"{name} (on)" if name == force.policy else name, f"{point.threshold:.4f}", measured(point))
        for name in get_args(Policy)
        for point in [calibration.policies[name]]
    ]
    table(["Policy", "Held from a risk of", "On held-out labels"], rows)


def _offer_deciding_again(context: Context) -> None:
    if count := count_open_answers(context.database, context.actor, context.settings):
        with st.popover("Decide open answers again", width="stretch"):
            show_text(
                f"{count:,} held {'answer was' if count == 1 else 'answers were'} decided under another calibration or "
                "policy. Those that pass now are released. Answers that a person has worked on stay as they are."
            )
            st.button(f"Decide {count:,} again", type="primary", on_click=_act, args=(_decide_again,))


def _show_candidates(context: Context, force: InForce) -> None:
    saved = {row.id: row for row in candidates.saved_candidates(context.database, context.actor)}
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Candidate", anchor=False, width="content")
        if saved:
            st.selectbox(
                "Candidate",
                list(saved),
                key=_CHOSEN,
                label_visibility="collapsed",
                format_func=lambda id: printable(
                    f"{saved[id].name}, {_ORIGINS[saved[id].origin]} by {saved[id].by} on {saved[id].at:%Y-%m-%d %H:%M}"
                ),
            )
        if context.actor.has("admin"):
            _offer_new_candidates(primary=not saved)
    if not saved:
        empty_state(
            "No candidate yet", "An admin can fit one on reviewers' labels. Nothing changes until it is activated."
        )
        return
    chosen = saved[st.session_state[_CHOSEN]]
    kept = candidates.load_candidate(context.database, context.actor, chosen.id)
    show_preview(context, force, kept, chosen, lambda shown: _act(lambda c: _activate(c, chosen, kept, shown)))


def _offer_new_candidates(primary: bool) -> None:
    st.button("Fit on current labels", type="primary" if primary else "secondary", on_click=_act, args=(_fit,))
    with st.popover("More"):
        st.checkbox("Fit on inferred labels too", key="calibration_inferred")
        st.file_uploader(
            "Preview a calibration file",
            type="json",
            key="calibration_file",
            max_upload_size=1,
            on_change=_act,
            args=(_preview_file,),
        )


def _fit(context: Context) -> str | None:
    with_inferred = st.session_state.get("calibration_inferred", False)
    fitted, unscored = candidates.fit_on_stored_scores(context.database, context.actor, context.settings, with_inferred)
    candidate, _ = fitted.with_default_promise()
    st.session_state[_CHOSEN] = candidates.save_candidate(context.database, context.actor, candidate, "labels")
    if unscored:
        st.session_state[_MESSAGE] = (candidates.describe_unscored(unscored), "warning")
    return None


def _preview_file(context: Context) -> None:
    if file := st.session_state["calibration_file"]:
        calibration = Calibration.from_json(file.getvalue(), origin=file.name)
        candidate = candidates.preview_on_stored_scores(context.database, context.actor, context.settings, calibration)
        st.session_state[_CHOSEN] = candidates.save_candidate(context.database, context.actor, candidate, "file")


def _activate(context: Context, saved: candidates.Saved, kept: Candidate, shown: Candidate) -> str:
    key = saved.id
    if shown is not kept:
        key = st.session_state[_CHOSEN] = candidates.save_candidate(
            context.database, context.actor, shown, saved.origin
        )
    calibrations.activate(context.database, context.actor, context.settings, key, shown.policy)
    return f"{shown.calibration.id} is in force. Workers use it from their next batch."


def _switch(context: Context, policy: Policy) -> str:
    calibrations.switch_policy(context.database, context.actor, context.settings, policy)
    return f"The {policy} policy is on. Workers use it from their next batch."


def _roll_back(context: Context, last: Change) -> str:
    calibrations.roll_back(context.database, context.actor, expected=last.id)
    return "Rolled back. Workers follow from their next batch."


def _decide_again(context: Context) -> str:
    return str(decide_open_answers(context.database, context.actor, context.settings))


def _history_row(change: Change) -> tuple[str, ...]:
    default = "from the settings"
    when = f"{change.at:%Y-%m-%d %H:%M}"
    return when, change.by, _ACTIONS[change.action], change.calibration or default, change.policy or default
