"""The queue's filters as widgets, for Insights and Export. As on the queue page, they live in the address."""

from collections.abc import Callable, Sequence
from typing import Any, get_args

import streamlit as st

from sourcedesk.core.errors import InputError
from sourcedesk.dashboard.links import address, set_address
from sourcedesk.dashboard.text import notice, printable
from sourcedesk.dashboard.theme import VERDICT_NAMES
from sourcedesk.db.reviews.filters import Listing, QueueFilter
from sourcedesk.db.reviews.listing import FilterChoices

_STATES = {"open": "Needs review", "blind": "Blind review", "queued": "Verifying"}
_WITH_A_FIELD = ("q", "state", "verdict", "tool", "upload", "reviewer", "meta", "since", "until")


def filter_bar(choices: FilterChoices) -> QueueFilter:
    """With no `state` in the address, it is every answer."""
    try:
        filters = QueueFilter.parse({"state": "all"} | address())
    except InputError as error:
        notice(str(error), "error")
        st.button("Clear the filters", on_click=set_address, args=({},))
        st.stop()
    uploads = dict(choices.uploads)
    with st.container(key="filter-bar", horizontal=True, vertical_alignment="bottom"):
        st.text_input("Search", placeholder="Words or an id", autocomplete="off", **_bound("q", filters.q or ""))
        states = [state for state in get_args(Listing) if state != "all"]
        state = None if filters.state == "all" else filters.state
        _choice("state", state, states, lambda state: _STATES.get(state, state.capitalize()))
        _choice("verdict", filters.verdict, list(VERDICT_NAMES), VERDICT_NAMES.__getitem__)
        _choice("tool", filters.tool, choices.tools)
        _choice("upload", filters.upload, list(uploads), lambda id: printable(f"{id}: {uploads.get(id, '')}"))
        _choice("reviewer", filters.reviewer, choices.reviewers)
        st.multiselect(
            "Metadata",
            filters.meta,
            placeholder="key=value",
            accept_new_options=True,
            **_bound("meta", list(filters.meta)),
        )
        st.date_input("Received from", value=None, format="YYYY-MM-DD", **_bound("since", filters.since))
        st.date_input("Received until", value=None, format="YYYY-MM-DD", **_bound("until", filters.until))
    if others := {name: value for name, value in filters.as_query().items() if name not in _WITH_A_FIELD}:
        _show_others(others)
    return filters


def set_in_address(name: str, value: object) -> None:
    if value in (None, "", []):
        st.query_params.pop(name, None)
    else:
        st.query_params[name] = value if isinstance(value, list) else str(value)


def bound_widget(key: str, value: object, on_change: Callable[[Any], None]) -> dict[str, Any]:
    """The arguments of a widget that shows this value, and passes on a new one."""
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return {"key": key, "on_change": lambda: on_change(st.session_state[key])}


def _bound(name: str, value: object) -> dict[str, Any]:
    return bound_widget(f"filter-{name}", value, lambda new: set_in_address(name, new))


def _choice(name: str, value: object, options: Sequence[Any], title: Callable[[Any], str] = printable) -> None:
    offered = options if value is None or value in options else [*options, value]
    st.selectbox(name.capitalize(), offered, index=None, placeholder="Any", format_func=title, **_bound(name, value))


def _show_others(others: dict[str, str | list[str]]) -> None:
    """Filters that came from a chart, by way of the queue."""

    def clear() -> None:
        for name in others:
            set_in_address(name, None)

    named = (f"{name}: {value if isinstance(value, str) else ', '.join(value)}" for name, value in others.items())
    with st.container(horizontal=True, vertical_alignment="center"):
        notice(f"Also filtered by {'; '.join(named).replace('_', ' ')}")
        st.button("Remove", on_click=clear)
