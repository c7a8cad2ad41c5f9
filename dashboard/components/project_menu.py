"""The project that a page is in, and the way to the others. With only the default one, nothing is drawn."""

from urllib.parse import urlencode

import streamlit as st

from sourcedesk.dashboard.context import Context
from sourcedesk.dashboard.links import PROJECT
from sourcedesk.dashboard.text import escape


def project_menu(context: Context) -> None:
    if not context.shows_projects:
        return
    # Whole page loads, so that nothing that was open in one project is carried into another.
    links = "".join(
        f'<a href="./?{escape(urlencode({PROJECT: project.name}))}" '
        f'aria-current="{"true" if project == context.project else "false"}">{escape(project.name)}</a>'
        for project in context.projects
    )
    name = escape(context.project.name)
    st.html(
        f'<details class="sd-projects"><summary title="Project: {name}">{name}</summary>'
        f'<nav aria-label="Projects">{links}</nav></details>',
        width="content",
    )
