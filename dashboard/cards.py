"""The bordered cards of the pages that show figures. Their look is in figures.css."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from sourcedesk.dashboard.text import Link, escape


def card(name: str, column: DeltaGenerator | None = None) -> DeltaGenerator:
    """In a column, it is as tall as its neighbours."""
    if column is None:
        return st.container(border=True, key=f"card-{name}")
    return column.container(border=True, key=f"card-{name}", height="stretch")


def card_title(title: str, summary: str = "", link: Link | None = None) -> None:
    anchor = f'<a href="{escape(link.href)}">{escape(link.text)}</a>' if link else ""
    below = f"<p>{escape(summary)}</p>" if summary else ""
    st.html(f'<div class="sd-title"><h2>{escape(title)}</h2>{anchor}</div>{below}')
