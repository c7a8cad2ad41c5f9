"""What the sections of the Admin page share."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

import streamlit as st

from sourcedesk.dashboard.components.forms import Outcome
from sourcedesk.dashboard.text import friendly_errors, show_text


@contextmanager
def panel(title: str, hint: str = "") -> Iterator[None]:
    """A box for one action. An error in it shows there, and leaves the rest of the page standing."""
    with st.container(border=True), friendly_errors():
        st.subheader(title, anchor=False)
        if hint:
            show_text(hint, "muted")
        yield


def secret_outcome(secret: str, what: str) -> Outcome:
    def show() -> None:
        show_text(f"Copy this {what} now. It will not be shown again.")
        st.code(secret, language=None, wrap_lines=True)

    return show


def when(time: datetime | None, otherwise: str = "never") -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC" if time else otherwise
