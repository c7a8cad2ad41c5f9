"""The current calibration against a candidate, with the slider that moves the candidate's threshold."""

from collections.abc import Callable

import streamlit as st

from sourcedesk.core.calibration import summary
from sourcedesk.core.calibration.candidate import DEFAULT_PROMISE, Candidate
from sourcedesk.core.calibration.gain import advise
from sourcedesk.core.calibration.held_out import Change, ScoredSpan
from sourcedesk.core.calibration.promise import Promise, UnsupportedRateError
from sourcedesk.dashboard.cards import card, card_title
from sourcedesk.dashboard.charts import show_chart
from sourcedesk.dashboard.context import Context
from sourcedesk.dashboard.links import review_url
from sourcedesk.dashboard.text import Link, notice, show_text, table
from sourcedesk.dashboard.theme import VERDICT_NAMES
from sourcedesk.dashboard.views.calibration_charts import load_curve, reliability_diagram
from sourcedesk.db.calibrations.activation import InForce
from sourcedesk.db.calibrations.candidates import Saved, answers_by_fingerprint

_RATES = (0.005, 0.01, 0.02, 0.03, 0.04, 0.05, 0.075, 0.1, 0.125, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5)
_CHANGES: dict[Change, str] = {
    "missed": "New misses",
    "falsely_held": "New false holds",
    "caught": "New catches",
    "freed": "False holds lifted",
}
_MOST_CHANGES = 100
_MOST_CHARACTERS = 240


def show_preview(
    context: Context, force: InForce, kept: Candidate, saved: Saved, activate: Callable[[Candidate], None]
) -> None:
    held_out = kept.held_out
    is_outdated = (held_out.current_id, held_out.current_policy) != (force.calibration.id, force.policy)
    left, right = st.columns(2)
    with card("comparison", left):
        shown = _with_chosen_promise(kept, saved)
        if shown:
            current = "Current at the time" if is_outdated else "Current"
            table(["With 95% intervals", current, "Candidate"], summary.comparison_rows(shown))
            # A file may have been fitted on these labels, and an old comparison says nothing about today's choice.
            advice = None if saved.origin == "file" or saved.is_retired or is_outdated else advise(shown)
            if advice:
                notice(str(advice), "success" if advice.is_recommended else "info")
            _show_actions(context, force, shown, activate, is_urged=advice is None or advice.is_recommended)
    with card("load", right):
        card_title("Misses against review load")
        if caveat := summary.caveat(kept):
            notice(caveat, "warning")
        else:
            show_chart(load_curve(held_out, shown.threshold if shown else None), "load_curve")

    notes = [summary.basis(kept)]
    if saved.origin == "file":
        notes.append("If the file was fitted on these same labels, they flatter it.")
    else:
        notes.append("Each is scored by weights that were fitted without its answer.")
    if is_outdated:
        notes.append(f"“Current” is {held_out.current_id} ({held_out.current_policy}), which was in force at the time.")
    show_text(" ".join([*notes, summary.ASSUMPTIONS] if shown and shown.promise else notes), "muted")

    if held_out.spans:
        left, right = st.columns([2, 3])
        with card("reliability", left):
            card_title("Reliability", "On the dotted line, a risk of 30% means three bad claims in ten.")
            show_chart(reliability_diagram(held_out), "reliability")
        with card("changes", right):
            card_title("Claims whose verdict would change")
            if shown:
                _show_changes(context, shown)


def _with_chosen_promise(kept: Candidate, saved: Saved) -> Candidate | None:
    """None where the labels cannot support what is chosen."""
    if saved.is_retired:
        notice(summary.RETIRED)
        return kept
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


def _show_actions(
    context: Context, force: InForce, shown: Candidate, activate: Callable[[Candidate], None], *, is_urged: bool
) -> None:
    calibration = shown.calibration
    with st.container(horizontal=True):
        if context.actor.has("admin") and not calibration.is_retired:
            is_on = (calibration.id, shown.policy) == (force.calibration.id, force.policy)
            label = "In force" if is_on else "Activate"
            st.button(
                label, type="primary" if is_urged else "secondary", disabled=is_on, on_click=activate, args=(shown,)
            )
        st.download_button("Download", calibration.to_json(), "calibration.json", "application/json", on_click="ignore")


def _show_changes(context: Context, shown: Candidate) -> None:
    changes = shown.held_out.changes(shown.threshold)
    if not changes:
        show_text("None of the labelled claims.", "muted")
        return
    names = {f"{_CHANGES[change]}: {len(spans):,}": change for change, spans in changes.items()}
    chosen = st.segmented_control(
        "Change", list(names), default=next(iter(names)), required=True, label_visibility="collapsed"
    )
    spans = changes[names[chosen]]
    keys = [shown.held_out.answers[span.answer].key for span in spans[:_MOST_CHANGES]]
    answers = answers_by_fingerprint(context.database, context.actor, keys)
    rows = [_change_row(span, answers.get(key)) for span, key in zip(spans, keys, strict=False)]
    with st.container(height=270, border=False, key="changes"):
        table(["Claim", "Label", "Risk"], rows)
        if len(spans) > len(rows):
            show_text(f"And {len(spans) - len(rows):,} more.", "muted")


def _change_row(span: ScoredSpan, answer: tuple[str, str] | None) -> tuple[object, ...]:
    claim: Link | str = "Not shown: erased, never stored here, or awaiting your blind review"
    if answer:
        name, text = answer[0], answer[1][span.start : span.end]
        claim = Link(text if len(text) <= _MOST_CHARACTERS else text[:_MOST_CHARACTERS] + "…", review_url(name))
    return claim, VERDICT_NAMES[span.label], f"{span.current_risk:.2f} → {span.candidate_risk:.2f}"
