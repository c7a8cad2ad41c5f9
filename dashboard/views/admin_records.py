"""The Event log and Erasure sections of the Admin page."""

import streamlit as st

from sourcedesk.dashboard.context import Context
from sourcedesk.dashboard.links import review_url
from sourcedesk.dashboard.text import Link, empty_state, notice, show_text, table
from sourcedesk.dashboard.views.admin_layout import panel
from sourcedesk.db.events.audit import LoggedEvent, check_events, event_kinds, list_events
from sourcedesk.db.traces.erasure import erase

_PAGE = 50
_CONFIRMATION = "erase"


def event_log(context: Context) -> None:
    admin = context.database, context.actor
    with st.container(horizontal=True, vertical_alignment="bottom"):
        trace = st.text_input("Trace id", placeholder="Any").strip()
        kind = st.selectbox("Kind", event_kinds(*admin), index=None, placeholder="Any")
        by = st.text_input("By", placeholder="Anyone").strip()
        check = st.button("Check the chain", icon=":material/verified:")
        st.link_button("Export", "api/v1/events", icon=":material/download:")
    if check:
        with st.spinner("Checking every hash"):
            chain = check_events(*admin)
        whole = f"All {chain.events:,} events are as they were written. The last hash is {chain.head}."
        notice(chain.problem or whole, "error" if chain.problem else "success")

    page_starts: list[int | None] = st.session_state.setdefault(f"event pages {trace!r} {kind} {by!r}", [None])
    events = list_events(*admin, trace=trace, kind=kind, by=by, before_id=page_starts[-1], limit=_PAGE + 1)
    if not events:
        empty_state("No events", "Nothing in the log matches.")
        return
    shown = events[:_PAGE]
    table(("No.", "Time (UTC)", "By", "Kind", "Trace", "State", "Details"), map(_row, shown))
    with st.container(horizontal=True):
        st.button("Newer", disabled=len(page_starts) == 1, on_click=page_starts.__delitem__, args=(-1,))
        st.button("Older", disabled=len(events) <= _PAGE, on_click=page_starts.append, args=(shown[-1].id,))


def _row(event: LoggedEvent) -> tuple[object, ...]:
    trace = Link(event.trace_name, review_url(event.trace_name)) if event.trace_name else None
    states = " → ".join(dict.fromkeys(filter(None, (event.state_before, event.state_after))))
    details = ", ".join(f"{key}: {value}" for key, value in event.details.items() if key != "by_person")
    return event.id, f"{event.at:%Y-%m-%d %H:%M:%S}", event.actor, event.kind, trace, states, details


def erasure(context: Context) -> None:
    by_hand, by_age = st.columns([3, 2], gap="medium")
    hint = (
        "Their text goes from every table and cannot be brought back. Ids, states and the fact of each decision stay."
    )
    with by_hand, panel("Erase traces", hint), st.form("erase", border=False, clear_on_submit=True):
        ids = st.text_area("Trace ids, one on each line")
        confirmation = st.text_input(f"Type “{_CONFIRMATION}” to confirm", autocomplete="off")
        if st.form_submit_button("Erase", type="primary"):
            names = [line.strip() for line in ids.splitlines() if line.strip()]
            if not names or confirmation.strip().lower() != _CONFIRMATION:
                notice("Nothing was erased. Give at least one id, and type the word to confirm.", "warning")
            else:
                erased = erase(context.database, context.actor, names)
                notice(f"Erased {erased:,} {'trace' if erased == 1 else 'traces'}.", "success")
    days = context.settings.retention_days
    with by_age, panel("Retention"):
        show_text(f"Workers erase traces after {days:g} days." if days else "Traces are kept until they are erased.")
        show_text("Set by SOURCEDESK_RETENTION_DAYS. Backups and exports made earlier are not reached.", "muted")
