"""Addresses of pages. They are relative, so they hold behind a proxy that adds a path."""

from collections.abc import Mapping
from typing import NoReturn
from urllib.parse import quote, urlencode

import streamlit as st

from sourcedesk.db.projects.project import DEFAULT_PROJECT, Project

PAGES_KEY = "pages"
"""Where the navigation leaves this run's pages, by name, in the session state."""
PROJECT = "project"
"""The parameter that names a page's project, and its key in the session state."""


def _query(values: Mapping[str, object]) -> dict[str, str | list[str]]:
    """With this tab's project, so that a link opens in it in a new tab too."""
    given = {name: value for name, value in {**values, PROJECT: _project_to_name()}.items() if value not in (None, "")}
    return {name: value if isinstance(value, list) else str(value) for name, value in given.items()}


def _project_to_name() -> str | None:
    name: str | None = st.session_state.get(PROJECT)
    return None if name == DEFAULT_PROJECT.name else name


def asked_project() -> str | None:
    """Streamlit's own navigation drops the parameter, so the tab remembers it."""
    return st.query_params.get(PROJECT) or st.session_state.get(PROJECT)


def stay_in(project: Project) -> None:
    """Keep this tab, and its address, in the project. Nothing that it held of another one stays."""
    if st.session_state.get(PROJECT, project.name) != project.name:
        st.session_state.clear()
    st.session_state[PROJECT] = project.name
    if (name := _project_to_name()) and st.query_params.get(PROJECT) != name:
        st.query_params[PROJECT] = name


def address() -> dict[str, list[str]]:
    """This page's own parameters, each with all of its values."""
    return {name: st.query_params.get_all(name) for name in st.query_params if name != PROJECT}


def set_address(query: Mapping[str, object]) -> None:
    """Put these in place of the page's own parameters."""
    wanted = _query(query)
    if {
        name: value if isinstance(value, list) else [value] for name, value in wanted.items() if name != PROJECT
    } != address():
        st.query_params.from_dict(wanted)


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
