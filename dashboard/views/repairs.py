"""The Repairs page: read what a repair changed, revise it, and approve or reject it."""

import streamlit as st

from sourcedesk.dashboard.components.workers import worker_status
from sourcedesk.dashboard.context import Context
from sourcedesk.dashboard.links import review_url
from sourcedesk.dashboard.static import add_styles
from sourcedesk.dashboard.text import empty_state, escape, notice, page_header, printable
from sourcedesk.dashboard.views import repairs_actions as actions
from sourcedesk.dashboard.views import repairs_markup as markup
from sourcedesk.db.engine.failures import NotFoundError
from sourcedesk.db.repairs.reading import (
    OpenedRepair,
    RepairLine,
    Shelf,
    Version,
    latest_repair_id,
    list_repairs,
    open_repair,
    repair_status,
)
from sourcedesk.db.repairs.revising import restore_version, revert_edit
from sourcedesk.db.tables.repairs import RepairStatus

_LISTED = 200
_POLL_SECONDS = 1
_SHELVES: dict[Shelf, str] = {"waiting": "Waiting", "closed": "Closed"}


def render(context: Context) -> None:
    add_styles("repairs.css")
    page_header("Repairs", "A repaired answer is verified again, and released only when a person approves it.")
    problem = actions.run_pending(context)
    repair_id = _choose(context)
    # A place of its own, so that what follows keeps its state whether or not there is a message.
    with st.container():
        if problem:
            notice(problem, "error")
    if repair_id is not None:
        _show(context, open_repair(context.database, context.actor, repair_id))


def _asked_for(context: Context) -> int | None:
    if name := st.query_params.pop("trace", None):
        return latest_repair_id(context.database, name)
    asked = st.query_params.get("repair")
    if asked and not (asked.isascii() and asked.isdigit() and len(asked) < 19):
        raise NotFoundError(f"There is no repair number {asked}.")
    return int(asked) if asked else None


def _choose(context: Context) -> int | None:
    """The open repair is kept in the address, and stays open after its decision until the reviewer moves on."""
    with st.container(horizontal=True, vertical_alignment="center"):
        shelf: Shelf = st.segmented_control(
            "Show",
            list(_SHELVES),
            format_func=_SHELVES.__getitem__,
            default="waiting",
            required=True,
            label_visibility="collapsed",
            on_change=st.query_params.clear,
        )
        lines, total = list_repairs(context.database, context.actor, shelf, _LISTED)
        listed = {line.id: line for line in lines}
        current = _asked_for(context) or next(iter(listed), None)
        if current is not None:
            st.query_params["repair"] = str(current)
            _picker(listed, current, total, shelf)
    if current is None and shelf == "waiting":
        empty_state("No repair is waiting", "Press R on a held answer in Review, and its repair will appear here.")
        _refresh_when_listed(context)
    elif current is None:
        empty_state("No closed repairs", "Approved and rejected repairs are kept here, with every version.")
    return current


def _picker(listed: dict[int, RepairLine], current: int, total: int, shelf: Shelf) -> None:
    def go_to(repair_id: int | None) -> None:
        st.query_params["repair"] = str(repair_id or current)

    ids = list(listed)
    # The box goes on showing its first label until its key changes.
    key = f"picked_{current}_{shelf}_{listed[current].status if current in listed else ''}"
    st.selectbox(
        "Repair",
        ids,
        index=ids.index(current) if current in listed else None,
        format_func=lambda repair_id: printable(markup.list_entry(listed[repair_id])),
        placeholder="Choose another repair",
        label_visibility="collapsed",
        key=key,
        on_change=lambda: go_to(st.session_state[key]),
    )
    count = f"{total:,} {shelf}" + (f", the first {_LISTED} listed" if total > _LISTED else "")
    st.html(f'<span class="sd-muted">{count}</span>', width="content")
    later = [i for i in ids if i != current and (i > current) == (shelf == "waiting")]
    earlier = [i for i in ids if i != current and i not in later]
    around = later + earlier
    for label, shortcut, targets in (("Previous", "K", around[-1:]), ("Next", "J", around[:1])):
        st.button(label, shortcut=shortcut, disabled=not targets, on_click=go_to, args=tuple(targets))


def _show(context: Context, opened: OpenedRepair) -> None:
    repair, name = opened.repair, opened.trace.name
    version = opened.versions[-1] if opened.versions and repair.status != "queued" else None
    with st.container(horizontal=True, vertical_alignment="center", key="repair_bar"):
        link = f'<a href="{escape(review_url(name))}" title="Open the original in Review">{escape(name)}</a>'
        st.html(f'<div class="sd-repair-title">{link}{markup.badges(repair, version)}</div>')
        actions.buttons(context, opened, version)
    with st.container(key="repair_notices"):
        st.html(markup.notices(opened, version))
        if repair.status in ("queued", "verifying"):
            _refresh_when_done(context, repair.id, repair.status)
    text, edits = st.columns((3, 2), gap="medium")
    with text:
        actions.forms(context, opened, version)
        st.html(markup.answer(opened, version))
        if version and version.report:
            st.html(markup.verdicts(version.report))
    if version:
        with edits:
            _edits(context, opened, version)
            _versions(context, opened, version)


def _edits(context: Context, opened: OpenedRepair, version: Version) -> None:
    st.html(markup.section("Edits", len(version.edits)))
    for position, edit in enumerate(version.edits):
        with st.container(border=True, horizontal=True, key=f"repair_edit_{position}"):
            st.html(markup.edit_card(opened, position, edit))
            if actions.may_change(context, opened):
                reverting = (revert_edit, opened.repair.id, version.id, position)
                st.button("Revert", key=f"revert_{version.id}_{position}", on_click=actions.ask, args=reverting)


def _versions(context: Context, opened: OpenedRepair, latest: Version) -> None:
    with st.expander(f"Versions ({len(opened.versions)})"):
        for number, version in reversed(list(enumerate(opened.versions, start=1))):
            with st.container(horizontal=True):
                st.html(markup.version_entry(number, version))
                if version is not latest and actions.may_change(context, opened):
                    restoring = (restore_version, opened.repair.id, latest.id, version.id)
                    st.button("Restore", key=f"restore_{latest.id}_{version.id}", on_click=actions.ask, args=restoring)


@st.fragment(run_every=_POLL_SECONDS)
def _refresh_when_done(context: Context, repair_id: int, status: RepairStatus) -> None:
    if repair_status(context.database, repair_id) != status:
        st.rerun()
    worker = worker_status(context.database)
    if worker.kind != "success":
        notice(f"{worker.title}. {worker.advice}", worker.kind)


@st.fragment(run_every=3 * _POLL_SECONDS)
def _refresh_when_listed(context: Context) -> None:
    if list_repairs(context.database, context.actor, "waiting", 1)[0]:
        st.rerun()
