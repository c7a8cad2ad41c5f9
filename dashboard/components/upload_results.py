"""A card for each recent upload, kept up to date while its traces are verified."""

import streamlit as st

from sourcedesk.dashboard.components.wording import counted
from sourcedesk.dashboard.components.workers import worker_status
from sourcedesk.dashboard.context import current_context
from sourcedesk.dashboard.links import link_to, queue_url
from sourcedesk.dashboard.text import escape, friendly_errors, notice
from sourcedesk.db.reviews.filters import QueueFilter
from sourcedesk.db.reviews.listing import count_waiting
from sourcedesk.db.reviews.uploads import UploadProgress, recent_uploads
from sourcedesk.db.tables.traces import State

_SHOWN_UPLOADS = 10
_SHOWN_REFUSALS = 20
_FINISHED: tuple[State, ...] = ("held", "rejected", "released", "failed")


@st.fragment(run_every=1)
def show_uploads(at_least: int) -> None:
    with friendly_errors():
        context = current_context()
        uploads = recent_uploads(context.database, context.actor, max(at_least, _SHOWN_UPLOADS), _SHOWN_REFUSALS)
        if not uploads:
            return
        waiting = count_waiting(context.database, context.actor, QueueFilter())
        with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
            st.html('<h2 class="sd-section">Recent uploads</h2>')
            link_to("review", "Start reviewing", disabled=not waiting)
        worker = worker_status(context.database)
        if worker.kind != "success" and any(progress.states["queued"] for progress in uploads):
            notice(f"{worker.title}. {worker.advice}", worker.kind)
        st.html("".join(map(_card, uploads)))


def _card(progress: UploadProgress) -> str:
    upload, states = progress.upload, progress.states
    total, queued = states.total(), states["queued"]
    headline = (
        f"Verifying: {total - queued:,} of {total:,}"
        if queued
        else f"{counted(total - states['failed'], 'answer')} verified"
    )
    facts = [headline if total else "Nothing new stored"]
    facts += [f"{upload.duplicates:,} already stored"] * bool(upload.duplicates)
    facts += [f"{upload.refused:,} refused"] * bool(upload.refused)
    badges = "".join(
        f'<a class="sd-badge sd-{state}" href="{escape(queue_url(upload=upload.id, state=state))}">'
        f"{states[state]:,} {state}</a>"
        for state in _FINISHED
        if states[state]
    )
    bar = "".join(
        f'<span class="sd-{state}" style="width:{states[state] / total:.2%}"></span>'
        for state in _FINISHED
        if states[state]
    )
    refusals = [f"{', '.join(filter(None, (row.file, row.location)))}: {row.cause}" for row in progress.refusals]
    if upload.refused > len(refusals):
        refusals.append(f"and {upload.refused - len(refusals):,} more")
    return (
        f'<section class="sd-card sd-upload"><header><b>{escape(upload.name or "Erased")}</b>'
        f'<span class="sd-muted">{" · ".join(facts)}</span><span class="sd-badges">{badges}</span></header>'
        + (f'<div class="sd-bar" role="img" aria-label="{headline}">{bar}</div>' if total else "")
        + (f'<div class="sd-notice sd-error">{escape(chr(10).join(refusals))}</div>' if refusals else "")
        + "</section>"
    )
