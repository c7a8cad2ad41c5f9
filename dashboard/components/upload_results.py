"""A card for each upload, newest first, kept up to date while its traces are stored and verified."""

import streamlit as st

from sourcedesk.dashboard.components import storing
from sourcedesk.dashboard.components.wording import counted
from sourcedesk.dashboard.components.workers import worker_status
from sourcedesk.dashboard.context import current_context
from sourcedesk.dashboard.links import link_to, queue_url
from sourcedesk.dashboard.text import escape, friendly_errors, notice
from sourcedesk.db.reviews.filters import Listing, QueueFilter
from sourcedesk.db.reviews.listing import count_waiting
from sourcedesk.db.reviews.uploads import UploadProgress, recent_uploads

_PAGE = 10
_OFFSET = "uploads_passed"
_SHOWN_REFUSALS = 20
_BADGES: dict[Listing, str] = {
    "held": "held",
    "rejected": "rejected",
    "released": "released",
    "blind": "for blind review",
    "failed": "failed",
}


@st.fragment(run_every=1)
def show_uploads() -> None:
    with friendly_errors():
        context, offset = current_context(), st.session_state.get(_OFFSET, 0)
        # Taken before the rows are read, or an upload that ends between the two would look interrupted.
        in_hand = set(storing.in_hand)
        uploads = recent_uploads(context.database, context.actor, _PAGE + 1, _SHOWN_REFUSALS, offset)
        if not uploads:
            return
        waiting = count_waiting(context.database, context.actor, QueueFilter())
        with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
            st.html(f'<h2 class="sd-section">{"Earlier" if offset else "Recent"} uploads</h2>')
            link_to("review", "Start reviewing", disabled=not waiting)
        worker = worker_status(context.database)
        with st.container():
            if worker.kind != "success" and any(progress.counts["queued"] for progress in uploads):
                notice(f"{worker.title}. {worker.advice}", worker.kind)
        st.html("".join(upload_card(progress, progress.upload.id in in_hand) for progress in uploads[:_PAGE]))
        if offset or len(uploads) > _PAGE:
            with st.container(horizontal=True):
                st.button("Newer", type="tertiary", disabled=not offset, on_click=_turn, args=(offset - _PAGE,))
                is_last = len(uploads) <= _PAGE
                st.button("Older", type="tertiary", disabled=is_last, on_click=_turn, args=(offset + _PAGE,))


def show_newest_uploads() -> None:
    _turn(0)


def _turn(offset: int) -> None:
    st.session_state[_OFFSET] = max(0, offset)


def upload_card(progress: UploadProgress, is_in_hand: bool) -> str:
    upload, counts = progress.upload, progress.counts
    total, failure = counts["all"], storing.failures.get(upload.id)
    is_interrupted = failure is not None or (progress.has_stopped and not is_in_hand)
    headline = _headline(progress, is_interrupted)
    facts = [headline]
    facts += [f"{upload.duplicates:,} already stored"] * bool(upload.duplicates)
    facts += [f"{upload.refused:,} refused"] * bool(upload.refused)
    shown = [state for state in _BADGES if counts[state]]
    badges = "".join(
        f'<a class="sd-badge sd-{state}" href="{escape(queue_url(upload=upload.id, state=state))}">'
        f"{counts[state]:,} {_BADGES[state]}</a>"
        for state in shown
    )
    bar = "".join(f'<span class="sd-{state}" style="width:{counts[state] / total:.2%}"></span>' for state in shown)
    problems = [f"{', '.join(filter(None, (row.file, row.location)))}: {row.cause}" for row in progress.refusals]
    if upload.refused > len(problems):
        problems.append(f"and {upload.refused - len(problems):,} more")
    if is_interrupted:
        advice = "Not all of this file was stored. Upload it again: what is already stored is not stored twice."
        problems.insert(0, f"{advice} {failure or ''}".strip())
    return (
        f'<section class="sd-card sd-upload"><header><b>{escape(upload.name or "Erased")}</b>'
        f'<span class="sd-muted">{" · ".join(facts)}</span><span class="sd-badges">{badges}</span></header>'
        + (f'<div class="sd-bar" role="img" aria-label="{headline}">{bar}</div>' if total else "")
        + (f'<div class="sd-notice sd-error">{escape(chr(10).join(problems))}</div>' if problems else "")
        + "</section>"
    )


def _headline(progress: UploadProgress, is_interrupted: bool) -> str:
    total, queued = progress.counts["all"], progress.counts["queued"]
    if is_interrupted:
        return f"Interrupted after {counted(total, 'answer')}"
    if progress.upload.finished_at is None:
        return f"Storing: {counted(total, 'answer')} so far. You can leave this page"
    if queued:
        return f"Verifying: {total - queued:,} of {total:,}"
    return f"{counted(total - progress.counts['failed'], 'answer')} verified" if total else "Nothing new stored"
