"""Calibration: what is in force, and a candidate to compare with it. Only an admin changes anything."""

from collections.abc import Callable

import streamlit as st

from sourcedesk.core.calibration.candidate import Candidate, promise_of
from sourcedesk.core.calibration.model import Calibration
from sourcedesk.core.errors import SourcedeskError
from sourcedesk.core.report import Policy
from sourcedesk.dashboard.cards import card, card_title
from sourcedesk.dashboard.context import Context, current_context
from sourcedesk.dashboard.static import add_styles
from sourcedesk.dashboard.text import empty_state, explain, notice, page_header, printable, show_text, table
from sourcedesk.dashboard.views.calibration_learning import show_learning
from sourcedesk.dashboard.views.calibration_policy import is_calibrated, show_policies, where_measured
from sourcedesk.dashboard.views.calibration_preview import show_preview
from sourcedesk.db.calibrations import activation, candidates
from sourcedesk.db.calibrations.activation import Change, InForce
from sourcedesk.db.calibrations.adapters import count_erased_traces
from sourcedesk.db.calibrations.learning import Learning, learning_status, start_learning, stop_learning
from sourcedesk.db.calibrations.redeciding import count_open_answers, decide_open_answers
from sourcedesk.db.tables.calibrations import Origin

_MESSAGE = "calibration_message"
_CHOSEN = "calibration_chosen"
_JUST_SAVED = "calibration_just_saved"
_LEARNED = "calibration_learned"
_ACTIONS = {
    "calibration_activated": "Activated",
    "calibration_rolled_back": "Rolled back to",
    "policy_switched": "Switched policy",
    "calibration_retired": "Upgrade: went to",
}
_ORIGINS = {"labels": "fitted", "training": "trained", "file": "uploaded"}


def render(context: Context) -> None:
    add_styles("figures.css")
    page_header("Calibration", "Say how many bad claims may slip through, and see what that costs in reviews.")
    history = activation.changes(context.database, context.actor)
    # Always one element, so that what follows keeps its place when a message comes or goes.
    with st.container():
        if message := st.session_state.pop(_MESSAGE, None):
            notice(*message)
    with card("in-force"):
        force = _show_in_force(context, history)
    if force:
        learning = learning_status(context.database, context.actor)
        with card("learning"):
            show_learning(context, learning, lambda: _act(_learn), lambda job: _act(lambda c: _stop(c, job)))
        _choose_new_result(learning)
        _show_candidates(context, force)
    if history:
        with card("history"):
            card_title("History")
            table(["When (UTC)", "Who", "What", "Calibration", "Policy"], map(_history_row, history))


def _act(action: Callable[[Context], str | None]) -> None:
    """Leaves the outcome for the next drawing of the page, which for a button's callback is this one."""
    try:
        if message := action(current_context()):
            st.session_state[_MESSAGE] = (message, "success")
    except Exception as error:
        st.session_state[_MESSAGE] = (explain(error), "error")


def _show_in_force(context: Context, history: list[Change]) -> InForce | None:
    heading = st.container(horizontal=True, vertical_alignment="center")
    try:
        force = activation.in_force(context.database, context.settings)
        show_policies(context, force)
        if not is_calibrated(context, force):
            notice("It was fitted with other models than those in use, so its risks are only rough.", "warning")
        if erased := count_erased_traces(context.database, force.adapter):
            notice(
                f"Its adapter was trained on {erased:,} erased {'answer' if erased == 1 else 'answers'}. Learn from "
                "reviews again, activate the result, and delete this one with sourcedesk calibrations delete-adapter.",
                "warning",
            )
    except SourcedeskError as error:
        force = None
        notice(f"{error} Workers verify nothing until this is put right.", "error")
    with heading:
        card_title(f"In force: {force.calibration.id}" if force else "In force", _describe(force) if force else "")
        if not context.actor.has("admin"):
            return force
        if force:
            _offer_deciding_again(context)
            other: Policy = "strict" if force.policy == "balanced" else "balanced"
            st.button(f"Switch to {other}", on_click=_act, args=(lambda c: _switch(c, other),))
        if history and history[0].can_be_rolled_back:
            # The key names the change, so that a late click cannot roll back the one before it.
            st.button(
                "Roll back", key=f"back-{history[0].id}", on_click=_act, args=(lambda c: _roll_back(c, history[0]),)
            )
    return force


def _describe(force: InForce) -> str:
    promise = promise_of(force.calibration)
    return f"Promises {promise}." if promise else where_measured(force)


def _offer_deciding_again(context: Context) -> None:
    if count := count_open_answers(context.database, context.actor, context.settings):
        with st.popover("Decide open answers again"):
            show_text(
                f"{count:,} held {'answer was' if count == 1 else 'answers were'} decided under another calibration or "
                "policy. Those that pass now are released. Answers that a person has worked on stay as they are."
            )
            if st.button(f"Decide {count:,} again", type="primary", key="decide_again"):
                bar = st.progress(0.0)
                _act(lambda c: _decide_again(c, lambda done: bar.progress(min(done / count, 1.0))))
                st.rerun()


def _choose_new_result(learning: Learning) -> None:
    """Once, when it arrives on an open page. After that the choice is the reader's."""
    result = learning.job.result if learning.job else None
    key = result["calibration"] if result else None
    if st.session_state.setdefault(_LEARNED, key) != key:
        st.session_state[_LEARNED] = key
        if key:
            st.session_state[_JUST_SAVED] = key


def _show_candidates(context: Context, force: InForce) -> None:
    saved = {row.id: row for row in candidates.saved_candidates(context.database, context.actor)}
    if _JUST_SAVED in st.session_state:
        st.session_state[_CHOSEN] = st.session_state.pop(_JUST_SAVED)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Candidate", anchor=False, width="content")
        if saved:
            st.selectbox(
                "Candidate",
                list(saved),
                key=_CHOSEN,
                label_visibility="collapsed",
                format_func=lambda id: _candidate_name(saved[id]),
            )
        if context.actor.has("admin"):
            _offer_new_candidates()
    if not saved:
        empty_state(
            "No candidate yet", "An admin can have one learned from the reviews. Nothing changes until it is activated."
        )
        return
    chosen = saved[st.session_state[_CHOSEN]]
    kept = candidates.load_candidate(context.database, context.actor, chosen.id)
    show_preview(context, force, kept, chosen, lambda shown: _act(lambda c: _activate(c, chosen, kept, shown)))


def _candidate_name(saved: candidates.Saved) -> str:
    name = f"{saved.name} (retired)" if saved.is_retired else saved.name
    return printable(f"{name}, {_ORIGINS[saved.origin]} by {saved.by} on {saved.at:%Y-%m-%d %H:%M}")


def _offer_new_candidates() -> None:
    is_fit_asked = st.button("Fit on current labels")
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
    if is_fit_asked:
        with st.spinner("Fitting"):
            _act(_fit)
        st.rerun()


def _fit(context: Context) -> None:
    with_inferred = st.session_state.get("calibration_inferred", False)
    fitted, unscored = candidates.fit_on_stored_scores(context.database, context.actor, context.settings, with_inferred)
    candidate, why_no_promise = fitted.with_default_promise()
    _save(context, candidate, "labels")
    warnings = [candidates.describe_unscored(unscored)] if unscored else []
    # A lack of spot checks is explained beside the preview.
    if why_no_promise and not candidate.held_out.why_no_miss_rate:
        warnings.append(why_no_promise)
    if warnings:
        st.session_state[_MESSAGE] = (" ".join(warnings), "warning")


def _learn(context: Context) -> None:
    with_inferred = st.session_state.get("calibration_inferred", False)
    start_learning(context.database, context.actor, context.settings, include_inferred=with_inferred)


def _stop(context: Context, job_id: int) -> None:
    stop_learning(context.database, context.actor, job_id)


def _save(context: Context, candidate: Candidate, origin: Origin) -> int:
    key = st.session_state[_JUST_SAVED] = candidates.save_candidate(context.database, context.actor, candidate, origin)
    return key


def _preview_file(context: Context) -> None:
    if file := st.session_state["calibration_file"]:
        calibration = Calibration.from_json(file.getvalue(), origin=file.name)
        candidate = candidates.preview_on_stored_scores(context.database, context.actor, context.settings, calibration)
        _save(context, candidate, "file")


def _activate(context: Context, saved: candidates.Saved, kept: Candidate, shown: Candidate) -> str:
    key = saved.id if shown is kept else _save(context, shown, saved.origin)
    activation.activate(context.database, context.actor, context.settings, key, shown.policy)
    return f"{shown.calibration.id} is in force. Workers use it from their next batch."


def _switch(context: Context, policy: Policy) -> str:
    activation.switch_policy(context.database, context.actor, context.settings, policy)
    return f"The {policy} policy is on. Workers use it from their next batch."


def _roll_back(context: Context, last: Change) -> str:
    activation.roll_back(context.database, context.actor, expected=last.id)
    return "Rolled back. Workers follow from their next batch."


def _decide_again(context: Context, on_progress: Callable[[int], object]) -> str:
    return str(decide_open_answers(context.database, context.actor, context.settings, on_progress))


def _history_row(change: Change) -> tuple[str, ...]:
    default = "from the settings"
    when = f"{change.at:%Y-%m-%d %H:%M}"
    return when, change.by, _ACTIONS[change.action], change.calibration or default, change.policy or default
