"""The buttons and forms of the Repairs page.

A click only records what was asked, with the version that was on the screen. The next run does it, as whoever is
signed in by then, so a click is never applied to text that its reviewer did not see.
"""

import re
from collections.abc import Callable
from typing import Any

import streamlit as st

from sourcedesk.dashboard.context import Context
from sourcedesk.dashboard.text import explain, printable
from sourcedesk.db.repairs.deciding import approve_repair, reject_repair, undo_repair_decision
from sourcedesk.db.repairs.reading import OpenedRepair, Version
from sourcedesk.db.repairs.revising import edit_by_hand
from sourcedesk.db.repairs.rows import REPAIRABLE
from sourcedesk.db.repairs.starting import retry_repair
from sourcedesk.db.tables.repairs import OPEN_STATUSES
from sourcedesk.db.tables.reviews import OVERRIDE_REASONS

_PENDING, _FORM = "repair_pending", "repair_form"


def ask(action: Callable[..., None], *arguments: Any, **keywords: Any) -> None:
    st.session_state[_PENDING] = action, arguments, keywords


def run_pending(context: Context) -> str | None:
    """Returns what went wrong, if anything did. Then an open form stays open, so nothing typed is lost."""
    if _PENDING not in st.session_state:
        return None
    action, arguments, keywords = st.session_state.pop(_PENDING)
    try:
        action(context.database, context.actor, *arguments, **keywords)
    except Exception as error:
        return explain(error)
    _open_form(None)
    return None


def may_change(context: Context, opened: OpenedRepair) -> bool:
    return context.actor.has("reviewer") and opened.repair.status in OPEN_STATUSES and not _form(opened)


def buttons(context: Context, opened: OpenedRepair, version: Version | None) -> None:
    repair = opened.repair
    if opened.released:
        name = re.sub(r"[^\w.-]", "_", opened.trace.name, flags=re.ASCII)[:100]
        text = opened.released.text.encode(errors="replace")
        st.download_button("Download released text", text, f"{name}-{opened.released.kind}.txt", "text/plain")
    if repair.decided_by == context.actor.name and context.actor.has("reviewer"):
        undoing = (undo_repair_decision, repair.id, context.settings.undo_window_seconds)
        st.button("Undo", shortcut="U", on_click=ask, args=undoing)
    if not may_change(context, opened):
        return
    decision = version.report.decision if version and version.report and repair.status == "ready" else None
    if repair.status == "failed" or decision == "unavailable":
        st.button("Try again", on_click=ask, args=(retry_repair, repair.id))
    if version:
        st.button("Edit", shortcut="E", on_click=_open_form, args=(("edit", repair.id),))
    st.button("Reject", shortcut="X", on_click=ask, args=(reject_repair, repair.id, version.id if version else None))
    can_release = decision is not None and opened.trace.state in REPAIRABLE
    if version and can_release and decision != "allow":
        st.button("Override", shortcut="O", on_click=_open_form, args=(("override", repair.id),))
    else:
        # The key differs for each version, or a click on the last one's button would approve this one.
        approving = (approve_repair, repair.id, version.id if version else None)
        key = f"approve_{repair.id}_{version.id if version else 0}"
        st.button("Approve", key, on_click=ask, args=approving, type="primary", disabled=not can_release, shortcut="A")


def forms(context: Context, opened: OpenedRepair, version: Version | None) -> None:
    form = _form(opened)
    if version is None or form is None or not context.actor.has("reviewer"):
        return
    with st.form(f"{form}_{opened.repair.id}", enter_to_submit=False):
        submit = (_edit_fields if form == "edit" else _override_fields)(opened.repair.id, version)
        with st.container(horizontal=True):
            label = "Save and verify" if form == "edit" else "Release although held"
            st.form_submit_button(label, type="primary", on_click=submit)
            st.form_submit_button("Cancel", on_click=_open_form, args=(None,))


def _edit_fields(repair_id: int, version: Version) -> Callable[[], None]:
    key = f"repair_text_{repair_id}"
    st.text_area("Answer", _as_editable(version.text), key=key, height="content")
    return lambda: ask(edit_by_hand, repair_id, version.id, st.session_state[key], shown_as=_as_editable)


def _override_fields(repair_id: int, version: Version) -> Callable[[], None]:
    reason, note = f"repair_reason_{repair_id}", f"repair_note_{repair_id}"
    question = "This text is still held. Why release it?"
    st.radio(question, list(OVERRIDE_REASONS), index=None, format_func=OVERRIDE_REASONS.__getitem__, key=reason)
    st.text_input("Note", key=note)
    state = st.session_state
    return lambda: ask(approve_repair, repair_id, version.id, reason=state[reason], note=state[note])


def _as_editable(text: str) -> str:
    """A browser's text area has one kind of line break."""
    return re.sub(r"\r\n?", "\n", printable(text))


def _open_form(form: tuple[str, int] | None) -> None:
    st.session_state[_FORM] = form


def _form(opened: OpenedRepair) -> str | None:
    form, repair_id = st.session_state.get(_FORM) or (None, None)
    return form if repair_id == opened.repair.id and opened.repair.status in OPEN_STATUSES else None
