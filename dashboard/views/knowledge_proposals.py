"""The proposals of the Knowledge page: an admin words each, sees what it would release, and decides."""

from collections.abc import Sequence

import streamlit as st

from sourcedesk.core.knowledge import source_id_of
from sourcedesk.dashboard.components.wording import counted
from sourcedesk.dashboard.context import Context, current_context
from sourcedesk.dashboard.links import review_url
from sourcedesk.dashboard.text import Link, empty_state, friendly_errors, notice, printable, show_text, table
from sourcedesk.dashboard.views.admin_layout import when
from sourcedesk.dashboard.views.knowledge_documents import ask_last_day
from sourcedesk.db.knowledge import proposals as stored
from sourcedesk.db.knowledge.proposals import Preview, Proposal
from sourcedesk.db.queue.jobs import OPEN, get_job
from sourcedesk.db.tables.traces import TraceRow

_SHOWN = 10
_DECIDED = "proposal_decided"


def proposals(context: Context) -> None:
    if decided := st.session_state.pop(_DECIDED, None):
        notice(decided, "success")
    waiting = stored.list_proposals(context.database, context.actor)
    if not waiting:
        empty_state("No proposals", "In a review, Y proposes the selected held claim as always true in this project.")
    for row in waiting[:_SHOWN]:
        with st.container(border=True, key=f"proposal-{row.id}"), friendly_errors():
            _proposal(context, stored.open_proposal(context.database, context.actor, row.id))
    if len(waiting) > _SHOWN:
        show_text(f"{counted(len(waiting) - _SHOWN, 'later proposal')} will show as these are decided.", "muted")


def _proposal(context: Context, proposal: Proposal) -> None:
    admin, row, preview = (context.database, context.actor), proposal.row, proposal.preview
    # A click reaches only the wording and the preview that were on screen, since another's have other keys.
    key = f"{row.created_at.timestamp()}-{row.preview_job_id}"
    wording_column, effect_column = st.columns([3, 2], gap="medium")
    with wording_column:
        source = Link(proposal.trace_name, review_url(proposal.trace_name))
        table(("From", "Proposed by", "On"), [(source, row.created_by, when(row.created_at))])
        wording = st.text_area("Wording, true for every customer", printable(row.text), key=f"wording-{key}")
        is_no_ones_data = _ask_about(proposal.customers_values, key)
        with st.container(horizontal=True):
            is_tried = preview is not None and preview.job.status == "done"
            if st.button("See what it would release", key=f"try-{key}", type="secondary" if is_tried else "primary"):
                stored.start_preview(*admin, row.id, wording)
                st.rerun()
            if st.button("Reject", key=f"reject-{key}"):
                stored.reject(*admin, proposal)
                _leave("Rejected.")
    with effect_column:
        if preview is None:
            show_text("Nothing changes until you have seen what it would release, and approved it.", "muted")
        elif preview.job.status in OPEN:
            _progress(preview.job.id)
        elif not is_tried:
            notice(f"It could not be tried. {preview.job.error or ''}", "error")
        elif wording.split() != row.text.split():
            notice("The wording has changed, so see again what it would release.")
        else:
            _effect(preview)
            last_day = ask_last_day(key=f"last-day-{key}")
            if st.button("Approve", key=f"approve-{key}", type="primary"):
                fact = stored.approve(*admin, proposal, last_day=last_day, is_no_ones_data=is_no_ones_data)
                _leave(f"Approved as {source_id_of(fact.name)}.")


def _ask_about(values: Sequence[str], key: str) -> bool:
    if not values:
        return False
    notice(f"A fact outlives its trace. These also stand in the trace's own data: {', '.join(values)}.", "warning")
    return st.checkbox("None of that is about one customer", key=f"no-ones-data-{key}")


@st.fragment(run_every=1)
def _progress(job_id: int) -> None:
    with friendly_errors():
        job = get_job(current_context().database, job_id)
        if job.status not in OPEN:
            st.rerun()
        st.progress(job.progress or 0.0, "Waiting for a worker" if job.status == "queued" else "Trying it")


def _effect(preview: Preview) -> None:
    notice(f"It would release {counted(len(preview.released), 'waiting answer')}.")
    _answers(preview.released)
    if preview.in_hand:
        show_text(
            f"{len(preview.in_hand):,} more would pass, but a person has to release what a person has worked on.",
            "muted",
        )
    if preview.still_held:
        show_text(f"{preview.still_held:,} with a claim like it would still be held.", "muted")
    if preview.untried:
        show_text(f"{preview.untried:,} more were not tried, and are left as they are.", "muted")


def _answers(traces: Sequence[TraceRow]) -> None:
    if traces:
        with st.container(height="content" if len(traces) < 6 else 240, border=False):
            table(("Answer", "Received"), ((Link(t.name, review_url(t.name)), when(t.created_at)) for t in traces))


def _leave(message: str) -> None:
    st.session_state[_DECIDED] = message
    st.rerun()
