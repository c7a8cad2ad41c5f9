"""Forms whose action happens once, however often their button is pressed, and which keep their values if refused."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

import streamlit as st

Outcome = Callable[[], None]
"""Draws what an action came to."""

_FORMS = "forms"
# The second click of a double click may land on whatever the first one put there, such as "Roll back".
_SINGLE_CLICKS = """<script>
window.sourcedeskSingleClicks ??= (event) => {
  if (event.detail < 2 || !event.target.closest('button[kind^="primary"], button[kind^="secondary"]')) return;
  event.preventDefault();
  event.stopPropagation();
};
addEventListener("click", window.sourcedeskSingleClicks, { capture: true });
</script>"""


@dataclass
class _Record:
    """A plain object, since Streamlit may end a run at any of its own calls, and two runs may overlap."""

    done: int = 0
    outcome: Outcome | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)


class Form:
    """Use `with Form(name) as form:`, draw the fields, then call `submit`. It comes back empty once it has acted."""

    def __init__(self, name: str) -> None:
        self._record: _Record = st.session_state.setdefault(_FORMS, {}).setdefault(name, _Record())
        self._number = self._record.done
        self._form = st.form(f"{name}-{self._number}", border=False)

    def __enter__(self) -> "Form":
        self._form.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._form.__exit__(None, None, None)

    def submit(self, label: str, action: Callable[[], Outcome]) -> None:
        """The action refuses by raising. Its outcome stays on show until the page or the tab is left."""
        record, pressed = self._record, st.form_submit_button(label, type="primary")
        if record.outcome:
            record.outcome()
        if not pressed:
            return
        with record.lock:
            if record.done == self._number:
                record.outcome = action()
                record.done += 1
        st.rerun()


def forget_outcomes() -> None:
    """One may be a secret."""
    for record in st.session_state.get(_FORMS, {}).values():
        record.outcome = None


def ignore_double_clicks() -> None:
    st.html(_SINGLE_CLICKS, unsafe_allow_javascript=True, width="content")
