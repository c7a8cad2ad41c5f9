"""Addresses of pages. They are relative, so they hold behind a proxy that adds a path."""

from typing import NoReturn
from urllib.parse import quote, urlencode

import streamlit as st

PAGES_KEY = "pages"
"""Where the navigation leaves this run's pages, by name, in the session state."""


def _query(values: dict[str, object]) -> dict[str, str | list[str]]:
    given = {name: value for name, value in values.items() if value not in (None, "")}
    return {name: value if isinstance(value, list) else str(value) for name, value in given.items()}


def address() -> dict[str, list[str]]:
    """This page's parameters, each with all of its values."""
    return {name: st.query_params.get_all(name) for name in st.query_params}


def page_url(page: str, /, **query: object) -> str:
    return f"{page}?{urlencode(_query(query), doseq=True, errors='replace')}".rstrip("?")


def review_url(trace_name: str) -> str:
    return page_url("review", trace=trace_name)


def receipt_url(trace_name: str) -> str:
    return page_url(f"api/v1/receipts/{quote(trace_name, safe='', errors='replace')}", format="html")


def queue_url(**filters: object) -> str:
    return page_url("queue", **filters)


def go_to(page: str, /, **query: object) -> NoReturn:
    """Switch page without reloading the browser tab."""
    st.switch_page(st.session_state[PAGES_KEY][page], query_params=_query(query))


def link_to(page: str, label: str, /, *, disabled: bool = False, **query: object) -> None:
    """Looks like a primary button. On a page that polls, use this: the next poll can overtake `go_to` and blank it."""
    with st.container(key=f"link-{page}-{urlencode(_query(query))}", width="content"):
        target = st.session_state[PAGES_KEY][page]
        st.page_link(
            target, label=label, icon=":material/arrow_forward:", disabled=disabled, query_params=_query(query)
        )
