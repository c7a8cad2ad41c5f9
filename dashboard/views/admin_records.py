"""The Event log and Erasure sections of the Admin page."""

import streamlit as st

from sourcedesk.core.errors import InputError
from sourcedesk.dashboard.components.forms import Form, Outcome
from sourcedesk.dashboard.context import Context
from sourcedesk.dashboard.links import page_url, review_url
from sourcedesk.dashboard.text import Link, empty_state, notice, show_text, table
from sourcedesk.dashboard.views.admin_layout import panel
from sourcedesk.db.calibrations.learning_files import delete_stale_files
from sourcedesk.db.events.audit import LoggedEvent, check_events, event_kinds, list_events
from sourcedesk.db.events.seals import SEAL
from sourcedesk.db.projects.settings import set_retention
from sourcedesk.db.traces.by_metadata import parse_metadata
from sourcedesk.db.traces.erasure import erase, erase_by_metadata, erase_upload

_PAGE = 50
_CONFIRMATION = "erase"
_BY_ID, _BY_METADATA, _BY_UPLOAD = "Ids", "Metadata", "Upload"


def event_log(context: Context) -> None:
    admin = context.database, context.actor
    with st.container(horizontal=True, vertical_alignment="bottom"):
        trace = st.text_input("Trace id", placeholder="Any").strip()
        kind = st.selectbox("Kind", event_kinds(*admin), index=None, placeholder="Any")
        by = st.text_input("By", placeholder="Anyone").strip()
        check = context.actor.is_desk_admin and st.button("Check the chain", icon=":material/verified:")
        st.link_button("Export", page_url("api/v1/events"), icon=":material/download:")
    if check:
        with st.spinner("Checking every hash"):
            chain = check_events(*admin)
        whole = f"All {chain.events:,} events are as they were written, releases too. Last hash: {chain.head}."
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
    details = ", ".join(f"{key}: {value}" for key, value in event.details.items() if key not in ("by_person", SEAL))
    return event.id, f"{event.at:%Y-%m-%d %H:%M:%S}", event.actor, event.kind, trace, states, details


def erasure(context: Context) -> None:
    by_hand, by_age = st.columns([3, 2], gap="medium")
    hint = "Their text goes from every table and from later turns, for good. States and the fact of each decision stay."
    with by_hand, panel("Erase traces", hint):
        _erase_form(context)
    days = context.settings.retention_days
    with by_age, panel("Retention"):
        show_text(f"Workers erase traces after {days:g} days." if days else "Traces are kept until they are erased.")
        show_text("Backups and exports made earlier are not reached.", "muted")
        _retention_form(context)


def _retention_form(context: Context) -> None:
    with Form("retention") as form:
        days = st.number_input(
            "Days to keep them", min_value=1, value=None, placeholder="As SOURCEDESK_RETENTION_DAYS says"
        )
        is_meant = st.checkbox("Erase what is older than that, for good")

        def save() -> Outcome:
            if not is_meant:
                raise InputError("Nothing was changed. Tick the box to confirm.")
            set_retention(context.database, context.actor, days)
            return lambda: notice("Saved. Workers apply it within ten minutes.", "success")

        form.submit("Set retention", save)


def _erase_form(context: Context) -> None:
    """A refused form keeps its values. One that was carried out is drawn anew, under the next key."""
    way = st.radio("Choose them by", (_BY_ID, _BY_METADATA, _BY_UPLOAD), horizontal=True)
    number = st.session_state.setdefault("erasures", 0)
    with st.form(f"erase {number}", border=False):
        if way == _BY_ID:
            given = st.text_area("Trace ids, one on each line")
        elif way == _BY_METADATA:
            given = st.text_area("Metadata that a trace must have, one on each line", placeholder="customer=C-1042")
        else:
            given = st.text_input("The upload's file name")
        with_ids = way == _BY_METADATA or st.checkbox("Erase their ids too, even if they do not look personal")
        confirmation = st.text_input(f"Type “{_CONFIRMATION}” to confirm", autocomplete="off")
        is_sent = st.form_submit_button("Erase", type="primary")
    if (erased := st.session_state.pop("erased", None)) is not None:
        notice(f"Erased {erased:,} {'trace' if erased == 1 else 'traces'}.", "success")
    if not is_sent:
        return
    lines = [line.strip() for line in given.splitlines() if line.strip()]
    if not lines or confirmation.strip().lower() != _CONFIRMATION:
        notice("Nothing was erased. Say what to erase, and type the word to confirm.", "warning")
        return
    admin = context.database, context.actor
    if way == _BY_ID:
        erased = erase(*admin, lines, with_ids=with_ids)
    elif way == _BY_UPLOAD:
        erased = erase_upload(*admin, lines[0], with_ids=with_ids)
    elif not (erased := erase_by_metadata(*admin, parse_metadata(lines))):
        notice("No trace has exactly that metadata. Case counts, and nested keys are joined with dots.", "warning")
        return
    delete_stale_files(context.database, context.settings.home)
    st.session_state.update(erasures=number + 1, erased=erased)
    st.rerun()
