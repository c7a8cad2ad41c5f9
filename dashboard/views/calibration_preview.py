"""The current calibration against a candidate, with the slider that moves the candidate's threshold."""

from collections.abc import Callable

import streamlit as st

from sourcedesk.core.trace import MUST_HOLD
from sourcedesk.core.tuning import summary
from sourcedesk.core.tuning.candidate import DEFAULT_PROMISE, Candidate
from sourcedesk.core.tuning.promise import Promise, UnsupportedRateError
from sourcedesk.dashboard.charts import show_chart
from sourcedesk.dashboard.context import Context
from sourcedesk.dashboard.links import review_url
from sourcedesk.dashboard.text import Link, notice, show_text, table
from sourcedesk.dashboard.theme import VERDICT_NAMES
from sourcedesk.dashboard.views.calibration_charts import load_curve, reliability_diagram
from sourcedesk.db.calibrations import InForce
from sourcedesk.db.candidates import Saved, answers_by_fingerprint

_RATES = (0.005, 0.01, 0.02, 0.03, 0.04, 0.05, 0.075, 0.1, 0.125, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5)
_MOST_CHANGES = 50
_MOST_CHARACTERS = 240


def show_preview(
    context: Context, force: InForce, kept: Candidate, saved: Saved, activate: Callable[[Candidate], None]
) -> None:
    held_out = kept.held_out
    left, right = st.columns(2, gap="medium")
    with left.container(border=True, height="stretch"):
        shown = _with_chosen_promise(kept, saved)
        if shown:
            table(["With 95% intervals", "Current", "Candidate"], summary.comparison_rows(shown))
            _show_actions(context, force, shown, activate)
    with right.container(border=True, height="stretch"):
        st.markdown("**Misses against review load**")
        if caveat := summary.caveat(kept):
            notice(caveat, "warning")
        else:
            show_chart(load_curve(held_out, shown.threshold if shown else None), "load_curve")

    notes = [summary.basis(kept)]
    if saved.origin == "file":
        notes.append("If the file was fitted on these same labels, they flatter it.")
    else:
        notes.append("Each is scored by weights that were fitted without its answer.")
    if (held_out.current_id, held_out.current_policy) != (force.calibration.id, force.policy):
        notes.append(f"“Current” is {held_out.current_id} ({held_out.current_policy}), which was in force at the time.")
    show_text(" ".join([*notes, summary.ASSUMPTIONS] if shown and shown.promise else notes), "muted")

    if held_out.spans:
        left, right = st.columns([2, 3], gap="medium")
        with left.container(border=True, height="stretch"):
            st.markdown("**Reliability**")
            show_chart(reliability_diagram(held_out), "reliability")
        with right.container(border=True, height="stretch"):
            st.markdown("**Claims whose verdict would change**")
            if shown:
                _show_changes(context, shown)


def _with_chosen_promise(kept: Candidate, saved: Saved) -> Candidate | None:
    """None where the labels cannot support what is chosen."""
    if saved.origin == "file" or kept.held_out.why_no_miss_rate:
        show_text(f"Promises {kept.promise}." if kept.promise else "No miss rate is promised.")
        return kept
    start = kept.promise or DEFAULT_PROMISE
    methods: dict[str, float | None] = {"On average": None, "No promise": None}
    methods |= {f"{100 * level:g}% sure": level for level in sorted({0.9, 0.95, start.confidence or 0.9})}
    order = ["On average", *list(methods)[2:], "No promise"]
    first = next(name for name in order if methods[name] == start.confidence) if kept.promise else "No promise"
    method = st.segmented_control(
        "The promise holds", order, default=first, required=True, key=f"method_{saved.id}", width="stretch"
    )
    rate = st.select_slider(
        "Bad claims that may slip through",
        sorted({*_RATES, start.max_miss_rate}),
        value=start.max_miss_rate,
        format_func=lambda share: f"{100 * share:g}%",
        disabled=method == "No promise",
        key=f"rate_{saved.id}",
    )
    promise = None if method == "No promise" else Promise(max_miss_rate=rate, confidence=methods[method])
    try:
        return kept if promise == kept.promise else kept.promising(promise)
    except UnsupportedRateError as error:
        notice(str(error), "warning")
        return None


def _show_actions(context: Context, force: InForce, shown: Candidate, activate: Callable[[Candidate], None]) -> None:
    calibration = shown.calibration
    with st.container(horizontal=True):
        if context.actor.has("admin"):
            is_on = (calibration.id, shown.policy) == (force.calibration.id, force.policy)
            label = "In force" if is_on else "Activate"
            st.button(label, type="primary", disabled=is_on, on_click=activate, args=(shown,))
        st.download_button("Download", calibration.to_json(), "calibration.json", "application/json", on_click="ignore")


def _show_changes(context: Context, shown: Candidate) -> None:
    held_out = shown.held_out
    changed = held_out.changed(shown.threshold)
    if not changed:
        show_text("None of the labelled claims.", "muted")
        return
    listed = changed[:_MOST_CHANGES]
    answers = answers_by_fingerprint(context.database, context.actor, (held_out.answers[s.answer].key for s in listed))
    rows = []
    for span in listed:
        name, answer = answers.get(held_out.answers[span.answer].key, (None, ""))
        text = answer[span.start : span.end]
        text = text if len(text) <= _MOST_CHARACTERS else text[:_MOST_CHARACTERS] + "…"
        held, bad = span.candidate >= shown.threshold, span.label in MUST_HOLD
        change = ("Caught" if bad else "Falsely held") if held else ("Missed" if bad else "Rightly passed")
        claim = Link(text, review_url(name)) if name else "Not stored here"
        rows.append(
            (change, claim, VERDICT_NAMES[span.label], f"{span.current_risk:.2f}\xa0→\xa0{span.candidate_risk:.2f}")
        )
    worse = sum((span.candidate >= shown.threshold) != (span.label in MUST_HOLD) for span in changed)
    more = f" The first {_MOST_CHANGES} are listed." if len(changed) > _MOST_CHANGES else ""
    show_text(f"{len(changed) - worse:,} for the better and {worse:,} for the worse.{more}", "muted")
    with st.container(height=260, border=False):
        table(["Would be", "Claim", "Label", "Risk"], rows)
