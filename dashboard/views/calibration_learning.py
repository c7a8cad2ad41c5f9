"""Learning from reviews: when it is worth a try, how it is getting on, and what came of it."""

from collections.abc import Callable

import streamlit as st

from sourcedesk.dashboard.cards import card_title
from sourcedesk.dashboard.components.workers import worker_status
from sourcedesk.dashboard.context import Context, current_context
from sourcedesk.dashboard.text import friendly_errors, notice, show_text
from sourcedesk.db.calibrations.learning import Learning, learning_status

_RUNNING = "It runs in the background and goes on after a restart. Nothing changes until its candidate is activated."


def show_learning(context: Context, learning: Learning, start: Callable[[], None], stop: Callable[[int], None]) -> None:
    job, is_admin = learning.job, context.actor.has("admin")
    with st.container(horizontal=True, vertical_alignment="center"):
        card_title("Learning", _RUNNING if learning.is_running else _advice(learning))
        if is_admin and job and learning.is_running:
            st.button("Stop learning", key=f"stop-{job.id}", on_click=stop, args=(job.id,))
        elif is_admin:
            st.button("Learn from reviews", type="primary" if learning.is_worth_a_try else "secondary", on_click=start)
    if learning.is_running:
        _show_progress()
    elif job and job.status == "failed":
        notice(f"Learning failed, and nothing was changed. {job.error}", "error")
    elif job and job.result:
        show_text(" ".join([f"Last finished on {job.finished_at:%Y-%m-%d %H:%M} UTC.", *job.result["notes"]]), "muted")


def _advice(learning: Learning) -> str:
    count = f"{learning.new_labels:,} {'label' if learning.new_labels == 1 else 'labels'}"
    have = f"{count} since the last run" if learning.has_learned else f"{count} so far"
    goal = "try again" if learning.has_learned else "learn from"
    if learning.is_worth_a_try:
        return f"{have}: enough to {goal}."
    return f"{have}. About {learning.labels_wanted - learning.new_labels:,} more will be enough to {goal}."


@st.fragment(run_every=2)
def _show_progress() -> None:
    with friendly_errors():
        context = current_context()
        learning = learning_status(context.database, context.actor)
        if learning.job is None or not learning.is_running:
            st.rerun()
        progress, worker = learning.job.progress or 0.0, worker_status(context.database)
        st.progress(progress, f"{progress:.0%}" if learning.job.status == "running" else "Waiting for a worker")
        if worker.kind in ("warning", "error"):
            notice(f"{worker.title}. Learning waits until one is ready.", worker.kind)
